// Counts the page faults of four worker threads, with a class that owns the counters.
#include <iostream>
#include <memory>
#include <pmukit/pmukit.h>
#include <stdexcept>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>
#include <vector>

static_assert(PMUKIT_VERSION_NUMBER >= PMUKIT_MAKE_VERSION(0, 2, 0), "counter sets are too new");

static void check(pmukit_error *error)
{
	std::unique_ptr<pmukit_error, decltype(&pmukit_error_free)> owner(error, pmukit_error_free);

	if (error)
		throw std::runtime_error(pmukit_error_message(error));
}

class Counters
{
      public:
	Counters(const char *events, uint64_t flags)
	{
		pmukit_counters_options options{};
		pmukit_counters *opened;

		options.size = sizeof(options);
		options.events = events;
		options.flags = flags;
		check(pmukit_counters_open(&options, &opened));
		set.reset(opened);
	}

	template <class Work> std::vector<pmukit_count> count(Work work)
	{
		std::vector<pmukit_count> counts(pmukit_counters_event_count(set.get()));

		check(pmukit_counters_reset(set.get()));
		check(pmukit_counters_start(set.get()));
		work();
		check(pmukit_counters_stop(set.get()));
		check(pmukit_counters_read(set.get(), counts.data(), counts.size()));
		return counts;
	}

      private:
	std::unique_ptr<pmukit_counters, decltype(&pmukit_counters_free)> set{
		nullptr, pmukit_counters_free
	};
};

static void touch_pages()
{
	const size_t page = getpagesize(), size = 1000 * page;
	void *memory = mmap(nullptr, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		throw std::bad_alloc();
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += page)
		static_cast<volatile char *>(memory)[offset] = 1;
	munmap(memory, size);
}

int main()
try {
	Counters counters("page-faults,task-clock", PMUKIT_COUNTERS_INHERIT);
	auto counts = counters.count([] {
		std::thread workers[4];

		for (auto &worker : workers)
			worker = std::thread(touch_pages);
		for (auto &worker : workers)
			worker.join();
	});

	std::cout << counts[0].value << " page faults in " << counts[1].value << " ns\n";
} catch (const std::exception &fault) {
	std::cerr << fault.what() << '\n';
	return 2;
}
