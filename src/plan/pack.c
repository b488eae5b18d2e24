#include "plan/pack.h"

#include <string.h>

/* Effort is counted in trials, not time, so that a plan is the same on every host. */
#define TRIALS_TO_IMPROVE 60000
#define TRIALS_TO_PROVE 120000
#define MOST_BUNDLES_TO_PROVE 96
/* Looking at every group for every bundle takes quadratic time: past this, only the newest. */
#define LOOKS_AT_ALL_GROUPS 1000000
#define NEWEST_GROUPS 32

struct ranked_bundle {
	struct bundle *bundle;
	size_t group;
	size_t size;
	double pressure;
	int choices;
};

struct packer {
	struct packing *packing;
	VECTOR(struct ranked_bundle) order;
	struct index_vector
		*groups; /* As many as there are bundles; the first `group_count` are in use. */
	size_t group_count;
	size_t best_count;
	size_t trials;
	size_t looks;
};

static void packer_free(struct packer *packer)
{
	for (size_t i = 0; packer->groups && i < packer->packing->bundle_count; i++)
		vector_free(&packer->groups[i]);
	free(packer->groups);
	vector_free(&packer->order);
}

void packing_free(struct packing *packing)
{
	vector_for_each(group, &packing->groups)
		vector_free(group);
	vector_free(&packing->groups);
}

bool members_gather(const struct demand *demands, const struct index_vector *reserved,
                    const struct index_vector *items, struct members *members)
{
	members->count = 0;
	members->reserved = reserved->count;
	if (reserved->count + items->count > MAX_GROUP_SIZE)
		return false;
	vector_for_each(index, reserved)
		members->demands[members->count++] = &demands[*index];
	vector_for_each(index, items)
		members->demands[members->count++] = &demands[*index];
	return true;
}

static size_t count_missing(const struct index_vector *group, const struct bundle *bundle)
{
	size_t missing = 0;

	vector_for_each(item, &bundle->items)
		missing += !index_vector_has(group, *item);
	return missing;
}

/* Two events that each must lead cannot share a group. */
static bool has_one_leader(const struct members *members)
{
	size_t leaders = 0;

	for (size_t i = members->reserved; i < members->count; i++)
		leaders += members->demands[i]->alternatives->gives &&
		           members->demands[i]->alternatives->gives->from_leader;
	return leaders <= 1;
}

/* Adds the bundle's items at the end of the group, or leaves it as it was if they do not fit. */
static struct pmukit_error *try_adding(struct packer *packer, struct index_vector *group,
                                       const struct bundle *bundle, bool *added)
{
	const struct packing *packing = packer->packing;
	size_t before = group->count;
	struct members members;

	vector_for_each(item, &bundle->items)
		if (!index_vector_has(group, *item))
			TRY(vector_push(group, *item));
	packer->trials++;
	*added = !before || group->count == before ||
	         (members_gather(packing->demands, packing->reserved, group, &members) &&
	          fit_has_room(members.demands, members.count, NULL) && has_one_leader(&members));
	if (!*added)
		group->count = before;
	return NULL;
}

/* Into the group that it adds least to, else the first with room, else a new one. */
static struct pmukit_error *place_greedily(struct packer *packer, struct ranked_bundle *ranked)
{
	size_t fewest_missing = SIZE_MAX;
	size_t least_possible = ranked->size > 1 ? 0 : 1;
	size_t first = packer->looks < LOOKS_AT_ALL_GROUPS
	                       ? 0
	                       : packer->group_count - MIN(packer->group_count, NEWEST_GROUPS);
	bool added;

	ranked->group = packer->group_count;
	for (size_t i = first; i < packer->group_count && fewest_missing > least_possible; i++) {
		struct index_vector *group = &packer->groups[i];
		size_t missing = count_missing(group, ranked->bundle);
		size_t before = group->count;

		packer->looks++;
		if (missing >= fewest_missing)
			continue;
		TRY(try_adding(packer, group, ranked->bundle, &added));
		group->count = before;
		if (added) {
			fewest_missing = missing;
			ranked->group = i;
		}
	}
	if (ranked->group == packer->group_count)
		packer->groups[packer->group_count++].count = 0;
	return try_adding(packer, &packer->groups[ranked->group], ranked->bundle, &added);
}

static void keep_if_best(struct packer *packer)
{
	if (packer->group_count >= packer->best_count)
		return;
	packer->best_count = packer->group_count;
	vector_for_each(ranked, &packer->order)
		ranked->bundle->group = ranked->group;
}

static struct pmukit_error *pack_greedily(struct packer *packer)
{
	packer->group_count = 0;
	vector_for_each(ranked, &packer->order)
		TRY(place_greedily(packer, ranked));
	keep_if_best(packer);
	return NULL;
}

static int hardest_first(const void *a, const void *b)
{
	const struct ranked_bundle *left = a, *right = b;

	return COMPARE(right->size, left->size)
	               ?: COMPARE(right->pressure, left->pressure)
	               ?: COMPARE(left->choices, right->choices)
	               ?: COMPARE(left->bundle, right->bundle);
}

static int last_group_first(const void *a, const void *b)
{
	const struct ranked_bundle *left = a, *right = b;

	return COMPARE(right->group, left->group) ?: hardest_first(a, b);
}

/* Packing again a group at a time, the leftovers first, often finds room that the last round
 * missed. */
static struct pmukit_error *improve(struct packer *packer)
{
	for (int round = 0; round < 8 && packer->trials < TRIALS_TO_IMPROVE &&
	                    packer->best_count > packer->packing->lower_bound;
	     round++) {
		vector_sort(&packer->order, last_group_first);
		TRY(pack_greedily(packer));
	}
	return NULL;
}

/* Tries every placement of the bundles from `next` on that could beat the best so far. */
static struct pmukit_error *search_all(struct packer *packer, size_t next)
{
	size_t group_count = packer->group_count;

	if (next == packer->order.count) {
		keep_if_best(packer);
		return NULL;
	}

	struct ranked_bundle *ranked = &packer->order.items[next];

	for (size_t i = 0; i <= group_count; i++) {
		struct index_vector *group = &packer->groups[i];
		size_t before = group->count = i < group_count ? group->count : 0;
		bool added;

		packer->group_count = MAX(group_count, i + 1);
		if (packer->group_count >= packer->best_count ||
		    packer->trials >= TRIALS_TO_PROVE ||
		    packer->best_count == packer->packing->lower_bound)
			break;
		TRY(try_adding(packer, group, ranked->bundle, &added));
		if (!added)
			continue;
		ranked->group = i;
		TRY(search_all(packer, next + 1));
		/* A place that costs nothing is as good as any other. */
		if (group->count == before)
			break;
		group->count = before;
	}
	packer->group_count = group_count;
	return NULL;
}

static struct pmukit_error *prove(struct packer *packer)
{
	if (packer->best_count == packer->packing->lower_bound ||
	    packer->order.count > MOST_BUNDLES_TO_PROVE)
		return NULL;
	vector_sort(&packer->order, hardest_first);
	packer->trials = 0;
	packer->group_count = 0;
	TRY(search_all(packer, 0));
	if (packer->trials < TRIALS_TO_PROVE)
		packer->packing->lower_bound = packer->best_count;
	return NULL;
}

static struct pmukit_error *rank_bundles(struct packer *packer)
{
	struct packing *packing = packer->packing;
	AUTO_FREE double *pressure = calloc(packing->demand_count + 1, sizeof(*pressure));

	TRY_ALLOC(pressure);
	TRY(packing_lower_bound(packing, pressure, &packing->lower_bound));
	for (size_t i = 0; i < packing->bundle_count; i++) {
		struct ranked_bundle ranked = { .bundle = &packing->bundles[i] };

		vector_for_each(item, &ranked.bundle->items) {
			const struct demand *demand = &packing->demands[*item];

			ranked.size++;
			ranked.pressure += pressure[*item];
			for (size_t alternative = 0; alternative < demand->alternative_count;
			     alternative++)
				ranked.choices += __builtin_popcountll(
					demand->alternatives[alternative].counters);
		}
		TRY(vector_push(&packer->order, ranked));
	}
	vector_sort(&packer->order, hardest_first);
	return NULL;
}

static int opening_rank(const struct demand *demand)
{
	return !demand->alternatives->gives ? 2 : demand->alternatives->gives->from_leader ? 0 : 1;
}

/* Numbers the groups, and orders their members, as the bundles came; those that serve go first. */
static struct pmukit_error *collect_groups(struct packer *packer)
{
	struct packing *packing = packer->packing;
	AUTO_FREE size_t *numbers = calloc(packer->best_count + 1, sizeof(*numbers));

	TRY_ALLOC(numbers);
	for (size_t i = 0; i < packing->bundle_count; i++) {
		size_t *number = &numbers[packing->bundles[i].group];

		if (!*number) {
			TRY(vector_push(&packing->groups, (struct index_vector){ 0 }));
			*number = packing->groups.count;
		}
		packing->bundles[i].group = *number - 1;
	}
	for (int rank = 0; rank <= 2; rank++) {
		for (size_t i = 0; i < packing->bundle_count; i++) {
			struct index_vector *group =
				&packing->groups.items[packing->bundles[i].group];

			vector_for_each(item, &packing->bundles[i].items)
				if (opening_rank(&packing->demands[*item]) == rank &&
				    !index_vector_has(group, *item))
					TRY(vector_push(group, *item));
		}
	}
	return NULL;
}

struct pmukit_error *pack(struct packing *packing)
{
	AUTO(packer_free) struct packer packer = { .packing = packing, .best_count = SIZE_MAX };

	TRY_ALLOC(packer.groups = calloc(packing->bundle_count + 1, sizeof(*packer.groups)));
	TRY(rank_bundles(&packer));
	TRY(pack_greedily(&packer));
	TRY(improve(&packer));
	TRY(prove(&packer));
	return collect_groups(&packer);
}
