#include "count/region_thread.h"

#include "base/clock.h"
#include "base/intern.h"
#include "count/region_page.h"
#include "count/region_report.h"
#include "count/syscall.h"
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>

/* The words of a group read. */
enum {
	GROUP_SIZE,
	GROUP_ENABLED,
	GROUP_RUNNING,
	GROUP_VALUES
};

static size_t counter_count(const struct region_thread *thread)
{
	return thread->plan->set.counters.count;
}

static void close_counter(struct thread_counter *counter)
{
	if (counter->page)
		munmap(counter->page, (size_t)getpagesize());
	close_at(&counter->fd);
	counter->page = NULL;
	counter->fd = -1;
}

/* Returns 0 or an errno. */
static int start_group(struct region_thread *thread, const struct region_group *group)
{
	int leader = -1;

	vector_for_each(index, &group->counters) {
		const struct counter *model = &thread->plan->set.counters.items[*index];
		struct perf_event_attr attr = model->attr;

		attr.read_format |= PERF_FORMAT_GROUP;
		attr.disabled = leader < 0;
		if (leader >= 0)
			attr.pinned = attr.exclusive = 0;

		int fd = perf_open(&attr, model->event->config3, 0, -1, leader, 0);

		if (fd < 0)
			return -fd;
		if (leader < 0)
			leader = fd;

		/* Past the limit on locked memory there is no page, and read() serves. */
		void *page = group->is_direct ? mmap(NULL, (size_t)getpagesize(), PROT_READ,
		                                     MAP_SHARED, fd, 0)
		                              : MAP_FAILED;

		thread->counters[*index] =
			(struct thread_counter){ fd, 0, page == MAP_FAILED ? NULL : page };
	}
	return leader >= 0 && ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) < 0 ? errno : 0;
}

static void open_group(struct region_thread *thread, const struct region_group *group)
{
	int number = start_group(thread, group);

	if (!number)
		return;
	vector_for_each(index, &group->counters) {
		close_counter(&thread->counters[*index]);
		thread->counters[*index].refusal = number;
	}
}

/* One allocation holds the region, its sums, its start and its name. */
static struct region *region_new(size_t counters, const char *name)
{
	size_t size = sizeof(struct region) +
	              counters * (sizeof(struct region_sum) + sizeof(struct reading));
	struct region *region = calloc(1, size + strlen(name) + 1);

	if (!region)
		return NULL;
	region->start = (struct reading *)(region->sums + counters);
	region->name = memcpy((char *)region + size, name, strlen(name) + 1);
	return region;
}

struct pmukit_error *region_thread_open(struct region_thread *thread,
                                        const struct region_plan *plan)
{
	size_t count = plan->set.counters.count;

	*thread = (struct region_thread){ .plan = plan, .id = gettid() };
	TRY_ALLOC(thread->root = thread->innermost = thread->newest = region_new(0, ""));
	TRY_ALLOC(thread->buckets = calloc(REGION_BUCKETS, sizeof(struct region *)));
	TRY_ALLOC(thread->now = calloc(count, sizeof(*thread->now)));
	TRY_ALLOC(thread->buffer = calloc(GROUP_VALUES + count, sizeof(*thread->buffer)));
	TRY_ALLOC(thread->counters = calloc(count, sizeof(*thread->counters)));
	for (size_t i = 0; i < count; i++)
		thread->counters[i].fd = -1;
	open_group(thread, &plan->software);
	vector_for_each(group, &plan->hardware)
		open_group(thread, group);
	return NULL;
}

void region_thread_close(struct region_thread *thread)
{
	for (size_t i = thread->counters ? counter_count(thread) : 0; i-- > 0;)
		close_counter(&thread->counters[i]);
	free(TAKE(thread->buckets));
}

void region_thread_free(struct region_thread *thread)
{
	region_thread_close(thread);
	for (struct region *region = thread->root, *next; region; region = next) {
		next = region->next;
		free(region);
	}
	free(thread->counters);
	free(thread->buffer);
	free(thread->now);
}

static struct pmukit_error *read_group(struct region_thread *thread,
                                       const struct region_group *group, struct reading *readings)
{
	const size_t *members = group->counters.items;
	size_t count = group->counters.count, size = (GROUP_VALUES + count) * sizeof(uint64_t);
	uint64_t *words = thread->buffer;

	if (!count || thread->counters[members[0]].fd < 0)
		return NULL;

	ssize_t length = read(thread->counters[members[0]].fd, words, size);

	if (!length)
		return error_new(
			PMUKIT_UNSUPPORTED,
			"cannot read %s: it is pinned, and no counter was free for it; drop :D",
			thread->plan->set.counters.items[members[0]].event->name);
	if (length != (ssize_t)size)
		return error_system(length < 0 ? errno : EIO, "cannot read %s",
		                    thread->plan->set.counters.items[members[0]].event->name);
	for (size_t i = 0; i < count; i++)
		readings[members[i]] =
			(struct reading){ words[GROUP_VALUES + i], words[GROUP_ENABLED],
			                  words[GROUP_RUNNING] };
	return NULL;
}

static bool read_pages(const struct region_thread *thread, const struct region_group *group,
                       struct reading *readings)
{
	vector_for_each(index, &group->counters) {
		const struct perf_event_mmap_page *page = thread->counters[*index].page;

		if (!page || !counter_page_read(page, &readings[*index]))
			return false;
	}
	return true;
}

static struct pmukit_error *read_hardware(struct region_thread *thread, struct reading *readings,
                                          bool *directly)
{
	*directly = thread->plan->hardware.count;
	vector_for_each(group, &thread->plan->hardware) {
		if (read_pages(thread, group, readings))
			continue;
		*directly = false;
		TRY(read_group(thread, group, readings));
	}
	return NULL;
}

static void read_wall_clocks(const struct region_thread *thread, struct reading *readings)
{
	vector_for_each(index, &thread->plan->wall_clocks) {
		uint64_t now = monotonic_time();

		readings[*index] = (struct reading){ now, now, now };
	}
}

static struct pmukit_error *add_region(struct region_thread *thread, const char *name,
                                       struct region **added)
{
	struct region *parent = thread->innermost, *region;
	size_t path_length = parent->path_length + (parent->depth > 0) + strlen(name);

	if (path_length > MAX_REGION_PATH)
		return error_new(PMUKIT_LIMIT,
		                 "cannot begin region '%.40s': with the names around it, it passes "
		                 "the limit of %d bytes",
		                 name, MAX_REGION_PATH);
	if (parent->depth == MAX_REGION_DEPTH)
		return error_new(
			PMUKIT_LIMIT,
			"cannot begin region '%s': %d are open already; is an end missing?", name,
			MAX_REGION_DEPTH);
	if (thread->newest->number == MAX_REGIONS)
		return error_new(PMUKIT_LIMIT,
		                 "cannot begin region '%s': a thread may have only %d", name,
		                 MAX_REGIONS);
	TRY_ALLOC(region = region_new(counter_count(thread), name));
	region->parent = parent;
	region->depth = parent->depth + 1;
	region->number = thread->newest->number + 1;
	region->path_length = path_length;
	atomic_store_explicit(&thread->newest->next, region, memory_order_release);
	*added = thread->newest = region;
	return NULL;
}

static struct pmukit_error *find_region(struct region_thread *thread, const char *name,
                                        struct region **found)
{
	const struct region *parent = thread->innermost;
	struct region **bucket =
		&thread->buckets[(hash_bytes(name, strlen(name)) + parent->number) %
	                         REGION_BUCKETS];

	for (*found = *bucket; *found; *found = (*found)->next_in_bucket)
		if ((*found)->parent == parent && strcmp((*found)->name, name) == 0)
			return NULL;
	TRY(add_region(thread, name, found));
	(*found)->next_in_bucket = *bucket;
	*bucket = *found;
	return NULL;
}

/* The hardware is read last here and first at the end, so that it sees the least of this code. */
struct pmukit_error *region_thread_begin(struct region_thread *thread, const char *name)
{
	struct region *region = thread->innermost->latest_child;

	if (!region || strcmp(region->name, name) != 0)
		TRY(find_region(thread, name, &region));
	thread->innermost->latest_child = region;
	read_wall_clocks(thread, region->start);
	TRY(read_group(thread, &thread->plan->software, region->start));
	TRY(read_hardware(thread, region->start, &region->started_directly));
	thread->innermost = region;
	return NULL;
}

/*
 * There is one writer, so a load and a store do, without a locked instruction. Release: whoever
 * sees the new sum also sees the odd sequence number.
 */
static void increase(_Atomic uint64_t *sum, uint64_t amount)
{
	atomic_store_explicit(sum, atomic_load_explicit(sum, memory_order_relaxed) + amount,
	                      memory_order_release);
}

/* A time from the page and one from read() are rounded apart, so a short stretch can be negative.
 */
static uint64_t at_least_zero(uint64_t difference)
{
	return (int64_t)difference < 0 ? 0 : difference;
}

static void add_call(struct region *region, const struct reading *now, size_t count, bool directly)
{
	unsigned sequence = atomic_load_explicit(&region->sequence, memory_order_relaxed);

	atomic_store_explicit(&region->sequence, sequence + 1, memory_order_relaxed);
	increase(&region->calls, 1);
	increase(&region->direct_calls, directly);
	for (size_t i = 0; i < count; i++) {
		struct reading stretch = reading_since(now[i], region->start[i]);

		increase(&region->sums[i].value, stretch.value);
		increase(&region->sums[i].enabled, at_least_zero(stretch.enabled));
		increase(&region->sums[i].running, at_least_zero(stretch.running));
	}
	atomic_store_explicit(&region->sequence, sequence + 2, memory_order_release);
}

struct pmukit_error *region_thread_end(struct region_thread *thread, const char *name)
{
	struct region *region = thread->innermost;
	bool directly;

	TRY(read_hardware(thread, thread->now, &directly));
	TRY(read_group(thread, &thread->plan->software, thread->now));
	read_wall_clocks(thread, thread->now);
	if (strcmp(region->name, name) != 0)
		return error_new(PMUKIT_INVALID,
		                 "cannot end region '%s': the innermost open region is '%s'", name,
		                 region->name);
	add_call(region, thread->now, counter_count(thread), directly && region->started_directly);
	thread->innermost = region->parent;
	return NULL;
}

struct region_calls region_copy_sums(const struct region *region, struct reading *sums,
                                     size_t count)
{
	for (;; sched_yield()) {
		unsigned sequence = region->sequence;
		struct region_calls calls = { region->calls, region->direct_calls };

		for (size_t i = 0; i < count; i++)
			sums[i] = (struct reading){ region->sums[i].value, region->sums[i].enabled,
				                    region->sums[i].running };
		if (sequence % 2 == 0 && sequence == region->sequence)
			return calls;
	}
}
