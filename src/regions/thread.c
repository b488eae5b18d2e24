#include "regions/thread.h"

#include "base/clock.h"
#include "base/intern.h"
#include "count/task.h"
#include "regions/report.h"
#include <sched.h>
#include <string.h>

static size_t counter_count(const struct region_thread *thread)
{
	return thread->counters.counters.count;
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

static struct pmukit_error *start_counters(struct region_thread *thread)
{
	const struct region_plan *plan = thread->plan;
	AUTO_VECTOR struct place_vector places = { 0 };
	AUTO_VECTOR struct task_ids tids = { 0 };

	TRY(plan->options.inherit ? task_list_threads(getpid(), &tids) : vector_push(&tids, 0));
	if (!tids.count)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "cannot list this process's threads; mount /proc");
	vector_for_each(tid, &tids)
		TRY(vector_push(&places, (struct counter_place){ *tid, -1, false }));
	TRY(counter_set_open_like(&thread->counters, &plan->model.counters, &places,
	                          plan->maps_pages));
	for (size_t i = 0; i < counter_count(thread); i++)
		thread->obstacles[i] = thread->counters.counters.items[i].obstacle;
	return counter_set_start(&thread->counters);
}

struct pmukit_error *region_thread_open(struct region_thread *thread,
                                        const struct region_plan *plan)
{
	size_t count = plan->model.counters.counters.count;

	*thread = (struct region_thread){ .plan = plan, .id = gettid() };
	TRY_ALLOC(thread->root = thread->innermost = thread->newest = region_new(0, ""));
	TRY_ALLOC(thread->buckets = calloc(REGION_BUCKETS, sizeof(struct region *)));
	TRY_ALLOC(thread->now = calloc(count, sizeof(*thread->now)));
	TRY_ALLOC(thread->obstacles = calloc(count, sizeof(*thread->obstacles)));
	return start_counters(thread);
}

void region_thread_close(struct region_thread *thread)
{
	counter_set_free(&thread->counters);
	free(TAKE(thread->buckets));
}

void region_thread_free(struct region_thread *thread)
{
	region_thread_close(thread);
	for (struct region *region = thread->root, *next; region; region = next) {
		next = region->next;
		free(region);
	}
	free(thread->obstacles);
	free(thread->now);
}

/* Hardware is read last at a begin and first at an end, so that it sees the least of this code. */
static struct pmukit_error *read_counters(struct region_thread *thread, bool is_begin,
                                          bool *directly)
{
	struct counter_set *set = &thread->counters;
	bool has_hardware = false, ignored;

	*directly = true;
	for (size_t i = 0; i < set->groups.count; i++) {
		const struct counter_group *group =
			&set->groups.items[is_begin ? i : set->groups.count - 1 - i];
		bool is_hardware = group->leader->event->source;

		has_hardware |= is_hardware;
		TRY(counter_group_fetch(set, group, true, is_hardware ? directly : &ignored));
		if (group->leader->lost_pin)
			return error_new(PMUKIT_UNSUPPORTED, "cannot read %s: %s",
			                 group->leader->event->name, group->leader->obstacle);
	}
	*directly &= has_hardware;
	return NULL;
}

/* Adds up each counter's threads. */
static void copy_readings(const struct region_thread *thread, uint64_t now,
                          struct reading *readings)
{
	vector_for_each(counter, &thread->counters.counters) {
		struct reading sum = { 0 };

		vector_for_each(slot, &counter->slots)
			sum = (struct reading){ sum.value + slot->latest.value,
				                sum.enabled + slot->latest.enabled,
				                sum.running + slot->latest.running };
		readings[counter - thread->counters.counters.items] = sum;
	}
	vector_for_each(index, &thread->plan->wall_clocks)
		readings[*index] = (struct reading){ now, now, now };
}

static uint64_t wall_clock(const struct region_thread *thread)
{
	return thread->plan->wall_clocks.count ? monotonic_time() : 0;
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

struct pmukit_error *region_thread_begin(struct region_thread *thread, const char *name)
{
	struct region *region = thread->innermost->latest_child;

	if (!region || strcmp(region->name, name) != 0)
		TRY(find_region(thread, name, &region));
	thread->innermost->latest_child = region;

	uint64_t now = wall_clock(thread);

	TRY(read_counters(thread, true, &region->started_directly));
	copy_readings(thread, now, region->start);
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

static void add_call(struct region *region, const struct reading *now, size_t count, bool directly)
{
	unsigned sequence = atomic_load_explicit(&region->sequence, memory_order_relaxed);

	atomic_store_explicit(&region->sequence, sequence + 1, memory_order_relaxed);
	increase(&region->calls, 1);
	increase(&region->direct_calls, directly);
	for (size_t i = 0; i < count; i++) {
		struct reading stretch = reading_since(now[i], region->start[i]);

		increase(&region->sums[i].value, stretch.value);
		increase(&region->sums[i].enabled, stretch.enabled);
		increase(&region->sums[i].running, stretch.running);
	}
	atomic_store_explicit(&region->sequence, sequence + 2, memory_order_release);
}

struct pmukit_error *region_thread_end(struct region_thread *thread, const char *name)
{
	struct region *region = thread->innermost;
	bool directly;

	TRY(read_counters(thread, false, &directly));
	copy_readings(thread, wall_clock(thread), thread->now);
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
