#include "check.h"

#include "regions/report.h"
#include "regions/totals.h"
#include <dirent.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define PAGES 200
#define THREADS 4
#define CALLS 2000
#define NAMES 50

/* A sanitizer's allocator can be copied into the child with one of its locks held. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define FORKS_AMONG_THREADS false
#else
#define FORKS_AMONG_THREADS true
#endif

static _Thread_local size_t allocations;

// NOLINTBEGIN: the names are the sanitizer's and the C library's.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
void __sanitizer_malloc_hook(const volatile void *pointer, size_t size);
void __sanitizer_malloc_hook(const volatile void *pointer, size_t size)
{
	(void)pointer;
	(void)size;
	allocations++;
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *pointer, size_t size);

void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	allocations++;
	return __libc_calloc(count, size);
}

void *realloc(void *pointer, size_t size)
{
	allocations++;
	return __libc_realloc(pointer, size);
}
#endif
// NOLINTEND

static struct pmukit_regions *open_regions(const char *events)
{
	struct pmukit_regions_options options = { .size = sizeof(options), .events = events };
	struct pmukit_regions *regions;

	assert_null(pmukit_regions_open(&options, &regions));
	return regions;
}

static struct pmukit_regions_totals *read_totals(struct pmukit_regions *regions)
{
	struct pmukit_regions_totals *totals;

	assert_null(pmukit_regions_read(regions, &totals));
	return totals;
}

static void expect_error(struct pmukit_error *error, enum pmukit_cause cause, const char *words)
{
	assert_non_null(error);
	assert_int_equal(pmukit_error_cause(error), cause);
	assert_non_null(strstr(pmukit_error_message(error), words));
	pmukit_error_free(error);
}

/* Returns NULL on success, as a thread's result. */
__attribute__((no_sanitize("address", "thread"))) static void *touch_in_region(void *regions)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory =
		mmap(NULL, PAGES * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, PAGES * page, MADV_NOHUGEPAGE);
	TRY(pmukit_region_begin(regions, "touch"));
	for (size_t i = 0; i < PAGES; i++)
		memory[i * page] = 1;
	TRY(pmukit_region_end(regions, "touch"));
	munmap((void *)memory, PAGES * page);
	return NULL;
}

static bool has_faults_of(const struct pmukit_region_total *total, uint64_t calls)
{
	const struct pmukit_region_value *faults = pmukit_region_event(total, 0);

	return total->calls == calls && faults->status == PMUKIT_REGION_MEASURED &&
	       faults->count >= calls * PAGES && faults->count < calls * PAGES + PAGES / 2;
}

static size_t open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	size_t count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

TEST(regions_nest_and_unavailable_events_stop_no_other)
{
	struct pmukit_regions *regions =
		open_regions("page-faults,user_time,task-clock,duration_time");

	assert_null(pmukit_region_begin(regions, "outer"));
	assert_null(touch_in_region(regions));
	assert_null(touch_in_region(regions));
	assert_null(pmukit_region_end(regions, "outer"));
	assert_null(touch_in_region(regions));
	assert_null(pmukit_region_begin(regions, "open"));

	struct pmukit_regions_totals *totals = read_totals(regions);

	pmukit_regions_free(regions);

	const struct pmukit_region_total *inner = pmukit_regions_total(totals, 1);

	assert_string_equal(inner->path, "outer/touch");
	assert_int_equal(inner->depth, 1);
	assert_true(has_faults_of(inner, 2));
	assert_true(has_faults_of(pmukit_regions_total(totals, 2), 1));
	assert_int_equal(pmukit_region_event(inner, 1)->status, PMUKIT_REGION_UNAVAILABLE);
	assert_true(isnan(pmukit_region_event(inner, 1)->value));
	assert_string_equal(pmukit_region_event(inner, 2)->unit, "ns");
	for (size_t i = 2; i < 4; i++)
		assert_in_range(pmukit_region_event(inner, i)->count, 1000,
		                pmukit_region_event(pmukit_regions_total(totals, 0), i)->count);
	assert_int_equal(pmukit_region_event(pmukit_regions_total(totals, 3), 0)->status,
	                 PMUKIT_REGION_NEVER_RAN);
	assert_null(pmukit_regions_total(totals, 4));
	pmukit_regions_totals_free(totals);
}

TEST(misuse_is_an_error_and_changes_nothing)
{
	struct pmukit_regions *regions = open_regions("page-faults"), *other;
	struct pmukit_regions_options options = { sizeof(options), "no-such-event", NULL, 0 };

	expect_error(pmukit_regions_open(&options, &other), PMUKIT_NOT_FOUND, "no-such-event");
	options.flags = 2;
	expect_error(pmukit_regions_open(&options, &other), PMUKIT_UNSUPPORTED, "flag");
	expect_error(pmukit_region_end(regions, "a"), PMUKIT_INVALID, "none open");
	expect_error(pmukit_region_begin(regions, ""), PMUKIT_INVALID, "no name");
	for (int i = 0; i < MAX_REGION_DEPTH; i++)
		assert_null(pmukit_region_begin(regions, "a"));
	expect_error(pmukit_region_begin(regions, "a"), PMUKIT_LIMIT, "end missing");
	expect_error(pmukit_region_end(regions, "b"), PMUKIT_INVALID, "is 'a'");
	for (int i = 0; i < MAX_REGION_DEPTH; i++)
		assert_null(pmukit_region_end(regions, "a"));
	expect_error(pmukit_region_end(regions, "a"), PMUKIT_INVALID, "none open");
	pmukit_regions_free(regions);
}

static struct pmukit_error *call_numbered(struct pmukit_regions *regions, int number)
{
	char name[16];

	snprintf(name, sizeof(name), "%d", number);
	TRY(pmukit_region_begin(regions, name));
	return pmukit_region_end(regions, name);
}

TEST(a_thread_finds_each_of_its_regions_again_up_to_the_limits)
{
	struct pmukit_regions *regions = open_regions("duration_time");
	char name[MAX_REGION_PATH + 1] = "";

	memset(name, 'x', MAX_REGION_PATH);
	assert_ok(pmukit_region_begin(regions, name));
	expect_error(pmukit_region_begin(regions, "y"), PMUKIT_LIMIT, "4096 bytes");
	assert_ok(pmukit_region_end(regions, name));
	for (int i = 0; i < 2 * (MAX_REGIONS - 1); i++)
		assert_ok(call_numbered(regions, i % (MAX_REGIONS - 1)));
	expect_error(pmukit_region_begin(regions, "y"), PMUKIT_LIMIT, "only 4096");

	struct pmukit_regions_totals *totals = read_totals(regions);

	for (size_t i = 1; i < MAX_REGIONS; i++)
		assert_int_equal(pmukit_regions_total(totals, i)->calls, 2);
	pmukit_regions_totals_free(totals);
	pmukit_regions_free(regions);
}

TEST(only_the_first_use_allocates)
{
	struct pmukit_regions *regions = open_regions("page-faults,cycles,duration_time");
	size_t before = allocations;

	assert_null(touch_in_region(regions));
	assert_true(allocations > before);
	before = allocations;
	for (int i = 0; i < 20; i++)
		assert_null(touch_in_region(regions));
	assert_int_equal(allocations, before);
	pmukit_regions_free(regions);
}

TEST(threads_count_apart_and_leave_totals_but_no_descriptors)
{
	struct pmukit_regions *regions = open_regions("page-faults");
	size_t descriptors = open_descriptors();
	pthread_t threads[THREADS];
	void *error;

	array_for_each(thread, threads) {
		assert_int_equal(pthread_create(thread, NULL, touch_in_region, regions), 0);
		pmukit_regions_totals_free(read_totals(regions));
	}
	array_for_each(thread, threads) {
		pthread_join(*thread, &error);
		assert_null(error);
	}
	assert_int_equal(open_descriptors(), descriptors);

	struct pmukit_regions_totals *totals = read_totals(regions);
	const struct pmukit_region_total *sum = pmukit_regions_total(totals, 0);

	assert_true(has_faults_of(sum, THREADS));
	for (size_t i = 0; i < THREADS; i++) {
		assert_true(pmukit_region_thread(sum, i)->thread > 0);
		assert_true(has_faults_of(pmukit_region_thread(sum, i), 1));
	}
	assert_null(pmukit_region_thread(sum, THREADS));
	pmukit_regions_totals_free(totals);
	pmukit_regions_free(regions);
}

static bool starts_afresh(struct pmukit_regions *regions)
{
	struct pmukit_regions_totals *totals;
	bool afresh = pmukit_region_end(regions, "parent") && !touch_in_region(regions) &&
	              !pmukit_regions_read(regions, &totals) && !pmukit_regions_total(totals, 1) &&
	              has_faults_of(pmukit_regions_total(totals, 0), 1);

	pmukit_regions_free(regions);
	return afresh;
}

TEST(a_forked_child_starts_afresh)
{
	struct pmukit_regions *regions = open_regions("page-faults");
	int status;

	assert_null(touch_in_region(regions));
	assert_null(pmukit_region_begin(regions, "parent"));

	pid_t child = fork();

	if (!child)
		_exit(!starts_afresh(regions));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_null(pmukit_region_end(regions, "parent"));
	assert_null(touch_in_region(regions));

	struct pmukit_regions_totals *totals = read_totals(regions);

	assert_true(has_faults_of(pmukit_regions_total(totals, 0), 2));
	pmukit_regions_totals_free(totals);
	pmukit_regions_free(regions);
}

static atomic_bool may_stop;

/* Relaxed, so that the flag orders nothing that the library should order itself. */
static void *call_until_told(void *regions)
{
	for (int i = 0; i < CALLS || !atomic_load_explicit(&may_stop, memory_order_relaxed); i++)
		TRY(call_numbered(regions, i % NAMES));
	return NULL;
}

static void *read_until_told(void *regions)
{
	struct pmukit_regions_totals *totals;

	while (!atomic_load_explicit(&may_stop, memory_order_relaxed)) {
		TRY(pmukit_regions_read(regions, &totals));
		pmukit_regions_totals_free(totals);
		usleep(100);
	}
	return NULL;
}

/* A duration's value and its two times are one number, so a copy from mid-call would differ. */
static uint64_t count_whole_calls(struct pmukit_regions *regions)
{
	struct pmukit_regions_totals *totals = read_totals(regions);
	const struct pmukit_region_total *total;
	uint64_t calls = 0;

	for (size_t i = 0; (total = pmukit_regions_total(totals, i)); i++) {
		const struct count *duration = ((const struct region_total *)total)->counts;

		assert_int_equal(duration->value, duration->enabled);
		assert_int_equal(duration->value, duration->running);
		calls += total->calls;
	}
	pmukit_regions_totals_free(totals);
	return calls;
}

/* The child has no other thread, and the parent's may have held the lock. */
static void fork_and_read(struct pmukit_regions *regions)
{
	struct pmukit_regions_totals *totals;
	int status;
	pid_t child = fork();

	if (!child)
		_exit(pmukit_regions_read(regions, &totals) || pmukit_regions_total(totals, 0));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

TEST(totals_are_whole_while_threads_count_read_and_fork)
{
	struct pmukit_regions *regions = open_regions("duration_time");
	pthread_t threads[THREADS];
	uint64_t seen = 0;
	void *error;

	for (size_t i = 0; i < THREADS; i++)
		assert_int_equal(pthread_create(&threads[i], NULL,
		                                i ? call_until_told : read_until_told, regions),
		                 0);
	for (int round = 0; round < 20 || seen < (uint64_t)(THREADS - 1) * CALLS; round++) {
		uint64_t calls = count_whole_calls(regions);

		assert_true(calls >= seen);
		seen = calls;
		if (FORKS_AMONG_THREADS && round < 3)
			fork_and_read(regions);
	}
	atomic_store_explicit(&may_stop, true, memory_order_relaxed);
	array_for_each(thread, threads) {
		pthread_join(*thread, &error);
		assert_null(error);
	}
	assert_true(count_whole_calls(regions) >= seen);
	pmukit_regions_free(regions);
}

static void *touch_when_told(void *barrier)
{
	struct pmukit_regions *own = open_regions("duration_time");

	pthread_barrier_wait(barrier);

	void *error = touch_in_region(own);

	pmukit_regions_free(own);
	return error;
}

/* Half of the workers are there before the region, as in a pool. */
static struct pmukit_region_value count_workers(const char *events, uint64_t flags)
{
	struct pmukit_regions_options options = { sizeof(options), events, NULL, flags };
	struct pmukit_regions *regions;
	pthread_t threads[THREADS];
	pthread_barrier_t barrier;
	void *error;

	pthread_barrier_init(&barrier, NULL, THREADS);
	assert_ok(pmukit_regions_open(&options, &regions));
	for (size_t i = 0; i < THREADS; i++) {
		if (i == THREADS / 2)
			assert_ok(pmukit_region_begin(regions, "workers"));
		assert_int_equal(pthread_create(&threads[i], NULL, touch_when_told, &barrier), 0);
	}
	array_for_each(thread, threads) {
		pthread_join(*thread, &error);
		assert_null(error);
	}
	assert_ok(pmukit_region_end(regions, "workers"));

	struct pmukit_regions_totals *totals = read_totals(regions);
	struct pmukit_region_value value = *pmukit_region_event(pmukit_regions_total(totals, 0), 0);

	pmukit_regions_totals_free(totals);
	pmukit_regions_free(regions);
	return value;
}

TEST(worker_threads_are_counted_on_request)
{
	struct pmukit_region_value all =
		count_workers("page-faults,task-clock", PMUKIT_REGIONS_ALL_THREADS);

	assert_int_equal(all.status, PMUKIT_REGION_MEASURED);
	assert_true(all.count >= THREADS * PAGES);
	assert_true(count_workers("page-faults", 0).count < all.count - (THREADS - 1) * PAGES);
	assert_int_equal(count_workers("page-faults/inherit/", 0).status,
	                 PMUKIT_REGION_UNAVAILABLE);
}

/* A pipe stands in for a group that was fully counted before the region, and half of it. */
TEST(scaling_uses_the_times_of_the_region)
{
	static const uint64_t reads[] = { 70, 1000, 1000, 570, 2000, 1500 };
	AUTO(region_plan_free) struct region_plan plan = { 0 };
	AUTO(region_thread_free) struct region_thread thread = { 0 };
	AUTO(region_totals_free) struct pmukit_regions_totals totals = { 0 };
	int ends[2];

	assert_null(region_plan_make(&plan, "page-faults", NULL, 0));
	assert_null(region_thread_open(&thread, &plan));
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], reads, sizeof(reads)), sizeof(reads));
	close(ends[1]);
	assert_true(dup2(ends[0], thread.counters.groups.items->slots[0]->fd) >= 0);
	close(ends[0]);
	assert_null(region_thread_begin(&thread, "half"));
	assert_null(region_thread_end(&thread, "half"));
	assert_null(region_totals_add(&totals, &thread));
	assert_null(region_totals_finish(&totals, &plan));

	const struct pmukit_region_value *value =
		pmukit_region_event(pmukit_regions_total(&totals, 0), 0);

	assert_int_equal(value->status, PMUKIT_REGION_SCALED);
	assert_int_equal(value->count, 1000);
	assert_true(value->coverage == 0.5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(regions_nest_and_unavailable_events_stop_no_other),
		cmocka_unit_test(misuse_is_an_error_and_changes_nothing),
		cmocka_unit_test(a_thread_finds_each_of_its_regions_again_up_to_the_limits),
		cmocka_unit_test(only_the_first_use_allocates),
		cmocka_unit_test(threads_count_apart_and_leave_totals_but_no_descriptors),
		cmocka_unit_test(a_forked_child_starts_afresh),
		cmocka_unit_test(totals_are_whole_while_threads_count_read_and_fork),
		cmocka_unit_test(worker_threads_are_counted_on_request),
		cmocka_unit_test(scaling_uses_the_times_of_the_region),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
