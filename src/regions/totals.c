#include "regions/totals.h"

#include "measure/results.h"
#include <math.h>
#include <string.h>

#define NO_PARENT UINT32_MAX

void region_totals_free(struct pmukit_regions_totals *totals)
{
	vector_for_each(sum, &totals->sums) {
		vector_free(&(*sum)->threads);
		vector_free(&(*sum)->children);
	}
	vector_free(&totals->sums);
	vector_free(&totals->ordered);
	intern_table_free(&totals->places);
	intern_table_free(&totals->strings);
	arena_free(&totals->arena);
}

static struct pmukit_error *new_total(struct arena *arena, size_t counters,
                                      struct region_total **total)
{
	TRY_ALLOC(*total = ARENA_NEW(arena, struct region_total, 1));
	TRY_ALLOC((*total)->counts = ARENA_NEW(arena, struct count, counters));
	TRY_ALLOC((*total)->obstacles = ARENA_NEW(arena, const char *, counters));
	return NULL;
}

static struct pmukit_error *find_sum(struct pmukit_regions_totals *totals, size_t counters,
                                     const struct region *region, uint32_t parent_id, uint32_t *id)
{
	struct region_total *parent = parent_id == NO_PARENT ? NULL : totals->sums.items[parent_id];
	struct region_total *sum;
	AUTO_TEXT struct text key = { 0 };

	text_add_bytes(&key, &parent_id, sizeof(parent_id));
	text_add(&key, region->name);
	TRY(text_check(&key));
	TRY(intern_add(&totals->places, key.data, key.length, id));
	if (*id < totals->sums.count)
		return NULL;
	TRY(new_total(&totals->arena, counters, &sum));
	TRY(vector_push(&totals->sums, sum));
	sum->shown.depth = region->depth - 1;
	sum->shown.name = sum->shown.path =
		totals->places.keys.items[*id].bytes + sizeof(parent_id);
	if (!parent)
		return NULL;
	TRY_ALLOC(sum->shown.path =
	                  arena_printf(&totals->arena, "%s/%s", parent->shown.path, region->name));
	return vector_push(&parent->children, sum);
}

/* Other threads may be copying the plan's counters meanwhile, so those stay as they are. */
static struct pmukit_error *make_view(struct pmukit_regions_totals *totals,
                                      const struct region_plan *plan)
{
	struct counter_set *set = &totals->view.counters;

	totals->view = plan->model;
	TRY_ALLOC(set->counters.items = arena_copy(&totals->arena, set->counters.items,
	                                           set->counters.count * sizeof(struct counter)));
	vector_for_each(counter, &set->counters) {
		counter->slots.count = MIN(counter->slots.count, 1);
		TRY_ALLOC(counter->slots.items =
		                  arena_copy(&totals->arena, counter->slots.items,
		                             counter->slots.count * sizeof(struct counter_slot)));
	}
	return NULL;
}

static void show_obstacles(struct pass *view, const struct region_plan *plan,
                           const struct region_total *total)
{
	for (size_t i = 0; i < view->counters.counters.count; i++)
		view->counters.counters.items[i].obstacle =
			plan->model.counters.counters.items[i].obstacle ?: total->obstacles[i];
}

/* The threads' sums stand in for the kernel's readings. */
static void scale_part(struct pass *view, const struct reading *sums, struct region_total *part)
{
	struct counter *counters = view->counters.counters.items;

	for (size_t i = 0; i < view->counters.counters.count; i++)
		vector_for_each(slot, &counters[i].slots)
			slot->latest = sums[i];
	counter_set_scale(&view->counters);
	for (size_t i = 0; i < view->counters.counters.count; i++) {
		part->counts[i] = counters[i].slots.count ? counters[i].slots.items->count
		                                          : count_from_reading(sums[i]);
		/* The calls were shorter than a tick of the clock. */
		if (part->shown.calls && !sums[i].enabled && !counters[i].obstacle)
			part->counts[i].status = COUNT_MEASURED;
	}
}

static struct pmukit_error *add_part(struct pmukit_regions_totals *totals, struct region_total *sum,
                                     const struct region_thread *thread,
                                     const struct region *region)
{
	size_t count = totals->view.counters.counters.count;
	AUTO_FREE struct reading *readings = calloc(count, sizeof(*readings));
	struct region_total *part;

	TRY_ALLOC(readings);
	TRY(new_total(&totals->arena, count, &part));

	struct region_calls calls = region_copy_sums(region, readings, count);

	part->shown = sum->shown;
	part->shown.thread = thread->id;
	part->shown.calls = calls.all;
	part->shown.direct_calls = calls.direct;
	sum->shown.calls += calls.all;
	sum->shown.direct_calls += calls.direct;
	for (size_t i = 0; calls.all && i < count; i++)
		if (thread->obstacles[i])
			sum->obstacles[i] = part->obstacles[i] = thread->obstacles[i];
	show_obstacles(&totals->view, thread->plan, part);
	scale_part(&totals->view, readings, part);
	for (size_t i = 0; i < count; i++)
		count_add(&sum->counts[i], &part->counts[i]);
	return vector_push(&sum->threads, part);
}

struct pmukit_error *region_totals_add(struct pmukit_regions_totals *totals,
                                       const struct region_thread *thread)
{
	AUTO_VECTOR VECTOR(uint32_t) ids = { 0 }; /* By the regions' numbers. */

	if (!totals->view.backend)
		TRY(make_view(totals, thread->plan));
	TRY(vector_push(&ids, NO_PARENT));
	for (const struct region *region = thread->root->next; region; region = region->next) {
		uint32_t id;

		TRY(find_sum(totals, totals->view.counters.counters.count, region,
		             ids.items[region->parent->number], &id));
		TRY(vector_push(&ids, id));
		TRY(add_part(totals, totals->sums.items[id], thread, region));
	}
	return NULL;
}

/* Replaces a string with a copy that the totals own. */
static struct pmukit_error *keep(struct pmukit_regions_totals *totals, const char **string)
{
	uint32_t id;

	if (!*string)
		return NULL;
	TRY(intern_add(&totals->strings, *string, strlen(*string), &id));
	*string = totals->strings.keys.items[id].bytes;
	return NULL;
}

static struct pmukit_error *add_value(struct pmukit_regions_totals *totals,
                                      struct region_total *total, const struct count_row *row)
{
	const struct pmukit_value *value = &row->value;
	struct pmukit_region_value *kept = row->metric ? &total->metrics[total->metric_count++]
	                                               : &total->events[total->event_count++];

	*kept = (struct pmukit_region_value){ value->name,  value->unit,  (int)value->status,
		                              value->value, value->count, value->coverage,
		                              value->reason };
	if (!row->metric && !total->shown.calls && value->status != PMUKIT_UNAVAILABLE)
		*kept = (struct pmukit_region_value){
			value->name, value->unit, PMUKIT_REGION_NEVER_RAN, NAN,
			.reason = "never ran: the region was begun and not ended"
		};
	return keep(totals, &kept->name) ?: keep(totals, &kept->unit) ?: keep(totals, &kept->reason);
}

static struct pmukit_error *evaluate(struct pmukit_regions_totals *totals,
                                     const struct region_plan *plan, struct region_total *total)
{
	const struct measurement *measurement = &plan->measurement;
	AUTO(results_free) struct results results = { 0 };
	struct pass *view = &totals->view;

	show_obstacles(view, plan, total);
	for (size_t i = 0; i < view->counters.counters.count; i++)
		vector_for_each(slot, &view->counters.counters.items[i].slots)
			slot->count = total->counts[i];
	vector_for_each(index, &plan->wall_clocks)
		view->elapsed = total->counts[*index].value;
	TRY(results_fill(&results, measurement, view));
	TRY(results_finish(&results, measurement));
	TRY_ALLOC(total->events = ARENA_NEW(&totals->arena, struct pmukit_region_value,
	                                    measurement->shown_count));
	TRY_ALLOC(total->metrics = ARENA_NEW(&totals->arena, struct pmukit_region_value,
	                                     measurement->metrics.metrics.count));
	vector_for_each(row, &results.rows)
		TRY(add_value(totals, total, row));
	return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_REGION_DEPTH deep.
static struct pmukit_error *finish_tree(struct pmukit_regions_totals *totals,
                                        const struct region_plan *plan, struct region_total *sum)
{
	TRY(vector_push(&totals->ordered, sum));
	TRY(evaluate(totals, plan, sum));
	vector_for_each(part, &sum->threads)
		TRY(evaluate(totals, plan, *part));
	vector_for_each(child, &sum->children)
		TRY(finish_tree(totals, plan, *child));
	return NULL;
}

struct pmukit_error *region_totals_finish(struct pmukit_regions_totals *totals,
                                          const struct region_plan *plan)
{
	vector_for_each(sum, &totals->sums)
		if (!(*sum)->shown.depth)
			TRY(finish_tree(totals, plan, *sum));
	return NULL;
}
