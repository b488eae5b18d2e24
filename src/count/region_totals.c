#include "count/region_totals.h"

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
	TRY_ALLOC((*total)->refusals = ARENA_NEW(arena, int, counters));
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

static struct pmukit_error *add_part(struct arena *arena, struct region_total *sum,
                                     const struct region_thread *thread,
                                     const struct region *region)
{
	const struct counter_set *set = &thread->plan->set;
	AUTO_FREE struct reading *readings = calloc(set->counters.count, sizeof(*readings));
	struct region_total *part;

	TRY_ALLOC(readings);
	TRY(new_total(arena, set->counters.count, &part));

	struct region_calls calls = region_copy_sums(region, readings, set->counters.count);

	part->shown = sum->shown;
	part->shown.thread = thread->id;
	part->shown.calls = calls.all;
	part->shown.direct_calls = calls.direct;
	sum->shown.calls += calls.all;
	sum->shown.direct_calls += calls.direct;
	for (size_t i = 0; i < set->counters.count; i++) {
		int refusal = calls.all ? thread->counters[i].refusal : 0;

		if (refusal)
			sum->refusals[i] = part->refusals[i] = refusal;
		if (refusal || set->counters.items[i].obstacle)
			part->counts[i].status = COUNT_UNAVAILABLE;
		else if (calls.all)
			part->counts[i] = region_count(set, readings, i);
		count_add(&sum->counts[i], &part->counts[i]);
	}
	return vector_push(&sum->threads, part);
}

struct pmukit_error *region_totals_add(struct pmukit_regions_totals *totals,
                                       const struct region_thread *thread)
{
	AUTO_VECTOR VECTOR(uint32_t) ids = { 0 }; /* By the regions' numbers. */

	TRY(vector_push(&ids, NO_PARENT));
	for (const struct region *region = thread->root->next; region; region = region->next) {
		uint32_t id;

		TRY(find_sum(totals, thread->plan->set.counters.count, region,
		             ids.items[region->parent->number], &id));
		TRY(vector_push(&ids, id));
		TRY(add_part(&totals->arena, totals->sums.items[id], thread, region));
	}
	return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_REGION_DEPTH deep.
static struct pmukit_error *finish_tree(struct pmukit_regions_totals *totals,
                                        const struct region_plan *plan, struct region_total *sum)
{
	TRY(vector_push(&totals->ordered, sum));
	TRY(region_total_evaluate(sum, plan, totals));
	vector_for_each(part, &sum->threads)
		TRY(region_total_evaluate(*part, plan, totals));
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
