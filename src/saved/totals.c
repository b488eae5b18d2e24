/* Adds up a run's intervals and places, and an event's PMUs. */
#include "saved/totals.h"

#include "base/scan.h"
#include "saved/line.h"
#include <math.h>

/* Where the counts of one event go, or of one of its repeats within a part. */
struct sum {
	size_t index;    /* In its total's counts. */
	size_t total;    /* In the run's totals. */
	size_t interval; /* The last that had it, from 1. It stays behind once one lacks it. */
	/* Of an event's first sum: the last part that had the event, and how often. */
	const struct saved_part *part;
	size_t repeats;
};

struct summation {
	struct saved_run *run;
	size_t interval;
	struct intern_table cgroups; /* An id is an index in the run's totals. */
	struct intern_table keys;    /* An id is an index in `sums`. */
	VECTOR(struct sum) sums;
};

static void summation_free(struct summation *summation)
{
	intern_table_free(&summation->cgroups);
	intern_table_free(&summation->keys);
	vector_free(&summation->sums);
}

bool count_is_duration(const struct saved_count *count)
{
	return skip_prefix(count->event, "duration_time");
}

/* It is <not counted> only because its task did not run: there is no time to extrapolate to. */
static bool is_idle(const struct saved_count *count)
{
	return count->status == SAVED_NOT_COUNTED && count->coverage == 1;
}

static bool has_same_unit(const struct saved_count *a, const struct saved_count *b)
{
	return a->status || b->status || name_equal(a->unit, b->unit);
}

static void add_count(struct saved_count *sum, const struct saved_count *count)
{
	if (is_idle(count))
		return;
	if (is_idle(sum) || (count->status && !sum->status)) {
		*sum = *count;
	} else {
		sum->value += count->value;
		sum->coverage = MIN(sum->coverage, count->coverage);
		sum->is_scaled |= count->is_scaled;
	}
	sum->spread = NAN;
}

/* A new sum has no index yet: it is SIZE_MAX. */
static struct pmukit_error *find_sum(struct summation *summation, size_t total, const char *event,
                                     size_t repeat, struct sum **sum)
{
	const uintptr_t key[] = { total, (uintptr_t)event, repeat };
	uint32_t id;

	TRY(intern_add(&summation->keys, key, sizeof(key), &id));
	if (id >= summation->sums.count)
		TRY(vector_push(&summation->sums,
		                (struct sum){ .index = SIZE_MAX, .total = total }));
	*sum = &summation->sums.items[id];
	return NULL;
}

/* The file does not say which CPUs share a core, so no sum can be made of such rows. */
static bool repeats_core(const struct saved_part *part, const struct saved_count *count)
{
	const char *term = strstr(count->event, "percore");

	return term && term > count->event && strchr(",/", term[-1]) &&
	       !skip_prefix(term, "percore=0") && place_split(part->place) == SAVED_BY_CPU;
}

static struct pmukit_error *add_to_sum(struct summation *summation, const struct saved_part *part,
                                       const struct saved_count *count, size_t which)
{
	struct saved_part *total = &summation->run->totals.items[which];
	struct sum *sum;

	TRY(find_sum(summation, which, count->event, 0, &sum));
	sum->repeats = sum->part == part ? sum->repeats + 1 : 0;
	sum->part = part;
	if (sum->repeats)
		TRY(find_sum(summation, which, count->event, sum->repeats, &sum));
	if (sum->index == SIZE_MAX) {
		sum->index = total->counts.count;
		TRY(vector_push(&total->counts, *count));
	} else if (!has_same_unit(count, &total->counts.items[sum->index])) {
		return error_new(PMUKIT_INVALID, "%s changes its unit in line %zu", count->event,
		                 count->line);
	} else if (sum->interval != summation->interval || !count_is_duration(count)) {
		add_count(&total->counts.items[sum->index], count);
	}
	if (repeats_core(part, count)) {
		struct saved_count *repeated = &total->counts.items[sum->index];

		repeated->status = SAVED_NOT_SUPPORTED;
		repeated->value = NAN;
		repeated->is_repeated = true;
	}
	if (sum->interval + 1 == summation->interval)
		sum->interval++;
	return NULL;
}

static struct pmukit_error *add_total(struct saved_run *run, const char *cgroup)
{
	return vector_push(&run->totals,
	                   (struct saved_part){ .time = NAN, .place = "", .cgroup = cgroup });
}

static struct pmukit_error *add_part(struct summation *summation, const struct saved_part *part)
{
	uint32_t which;

	TRY(intern_add(&summation->cgroups, &part->cgroup, sizeof(part->cgroup), &which));
	if (which >= summation->run->totals.count)
		TRY(add_total(summation->run, part->cgroup));
	vector_for_each(count, &part->counts)
		TRY(add_to_sum(summation, part, count, which));
	return NULL;
}

/* A sum that lacks an interval, as in a file that was cut, would pass for the whole run's. */
static void drop_partial_sums(const struct summation *summation)
{
	vector_for_each(sum, &summation->sums) {
		struct saved_count *count =
			&summation->run->totals.items[sum->total].counts.items[sum->index];

		if (sum->interval == summation->interval || count->status)
			continue;
		count->status = SAVED_NOT_COUNTED;
		count->value = count->spread = NAN;
		count->coverage = 0;
	}
}

struct pmukit_error *run_add_totals(struct saved_run *run)
{
	AUTO(summation_free) struct summation summation = { .run = run };
	double time = -1;

	vector_for_each(part, &run->parts) {
		/* A summary alone is all that there is to add up. */
		if (part->is_summary && !run->parts.items->is_summary)
			continue;
		if (!summation.interval || part->time > time)
			summation.interval++;
		time = part->time;
		TRY(add_part(&summation, part));
	}
	/* perf leaves out the threads that counted nothing. */
	if (run->split != SAVED_BY_THREAD)
		drop_partial_sums(&summation);
	return run->totals.count ? NULL : add_total(run, "");
}

/* From an event and a number to a value, which starts as 0. */
struct pair_map {
	struct intern_table keys;
	VECTOR(size_t) values;
};

static void pair_map_free(struct pair_map *map)
{
	intern_table_free(&map->keys);
	vector_free(&map->values);
}

static struct pmukit_error *pair_map_find(struct pair_map *map, const char *event, size_t number,
                                          size_t **value)
{
	const uintptr_t key[] = { (uintptr_t)event, number };
	uint32_t id;

	TRY(intern_add(&map->keys, key, sizeof(key), &id));
	if (id == map->values.count)
		TRY(vector_push(&map->values, 0));
	*value = &map->values.items[id];
	return NULL;
}

struct pmukit_error *part_add_merged(struct saved_part *part, struct intern_table *strings)
{
	AUTO(pair_map_free) struct pair_map repeats = { 0 };
	AUTO(pair_map_free) struct pair_map sums = { 0 };

	for (size_t i = 0, count = part->counts.count; i < count; i++) {
		struct saved_count row = part->counts.items[i];
		const char *pmu = pmu_suffix(row.event);
		size_t *repeat, *sum;
		uint32_t id;

		if (!pmu)
			continue;
		/* An event that is counted in several groups has a sum for each. */
		TRY(pair_map_find(&repeats, row.event, 0, &repeat));
		TRY(intern_add(strings, row.event, pmu - row.event, &id));
		row.event = strings->keys.items[id].bytes;
		TRY(pair_map_find(&sums, row.event, (*repeat)++, &sum));
		if (*sum) {
			add_count(&part->counts.items[*sum], &row);
		} else {
			*sum = part->counts.count;
			TRY(vector_push(&part->counts, row));
		}
	}
	return NULL;
}

struct pmukit_error *saved_best_counts(const struct saved_part *part,
                                       struct saved_count_vector *best)
{
	AUTO(intern_table_free) struct intern_table names = { 0 };

	best->count = 0;
	vector_for_each(count, &part->counts) {
		uint32_t id;

		TRY(intern_add(&names, &count->event, sizeof(count->event), &id));
		if (id >= best->count)
			TRY(vector_push(best, count));
		else if (!count->status &&
		         (best->items[id]->status || count->coverage > best->items[id]->coverage))
			best->items[id] = count;
	}
	return NULL;
}
