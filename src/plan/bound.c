/* Lower bounds on the number of groups, from counting what the demands compete for. */
#include "base/intern.h"
#include "plan/pack.h"

struct counter_set {
	uint64_t counters;
	size_t demand_count;
};

struct resource_use {
	const struct resource *resource;
	size_t value_count;
};

struct tally {
	VECTOR(struct counter_set) sets;
	VECTOR(struct resource_use) resources;
	struct intern_table claims;
};

static void tally_free(struct tally *tally)
{
	vector_free(&tally->sets);
	vector_free(&tally->resources);
	intern_table_free(&tally->claims);
}

/* 0 if some alternative takes none. */
static uint64_t possible_counters(const struct demand *demand)
{
	uint64_t counters = 0;

	for (size_t i = 0; i < demand->alternative_count; i++) {
		if (!demand->alternatives[i].counters)
			return 0;
		counters |= demand->alternatives[i].counters;
	}
	return counters;
}

static bool is_unavoidable(const struct demand *demand, const struct claim *claim)
{
	size_t alternatives_with_it = 0;

	for (const struct alternative *alternative = demand->alternatives;
	     alternative < demand->alternatives + demand->alternative_count; alternative++)
		for (size_t i = 0; i < alternative->claim_count; i++)
			alternatives_with_it +=
				alternative->claims[i].resource == claim->resource &&
				alternative->claims[i].value == claim->value;
	return alternatives_with_it == demand->alternative_count &&
	       !claim->resource->only_in_search;
}

static struct pmukit_error *tally_counters(struct tally *tally, uint64_t counters, size_t demands)
{
	vector_for_each(set, &tally->sets) {
		if (set->counters == counters) {
			set->demand_count += demands;
			return NULL;
		}
	}
	return vector_push(&tally->sets, (struct counter_set){ counters, demands });
}

static struct pmukit_error *tally_claim(struct tally *tally, const struct claim *claim)
{
	uint64_t key[] = { (uintptr_t)claim->resource, claim->value };
	size_t known = tally->claims.keys.count;
	uint32_t id;

	TRY(intern_add(&tally->claims, key, sizeof(key), &id));
	if (id < known)
		return NULL;
	vector_for_each(use, &tally->resources) {
		if (use->resource == claim->resource) {
			use->value_count++;
			return NULL;
		}
	}
	return vector_push(&tally->resources, (struct resource_use){ claim->resource, 1 });
}

static struct pmukit_error *tally_demand(struct tally *tally, const struct demand *demand)
{
	const struct alternative *given = demand->alternatives;

	for (size_t i = 0; i < given->claim_count; i++)
		if (is_unavoidable(demand, &given->claims[i]))
			TRY(tally_claim(tally, &given->claims[i]));
	return possible_counters(demand) ? tally_counters(tally, possible_counters(demand), 1)
	                                 : NULL;
}

/* The groups needed by the demands that can use no counter outside these. */
static double load_on(const struct packing *packing, const struct tally *tally, uint64_t counters)
{
	size_t confined = 0;
	int room = __builtin_popcountll(counters);

	vector_for_each(set, &tally->sets)
		confined += set->counters & ~counters ? 0 : set->demand_count;
	vector_for_each(index, packing->reserved) {
		uint64_t possible = possible_counters(&packing->demands[*index]);

		room -= possible && !(possible & ~counters);
	}
	return (double)confined / MAX(room, 1);
}

static double pressure_on(const struct packing *packing, const struct tally *tally,
                          const struct demand *demand)
{
	double pressure = load_on(packing, tally, possible_counters(demand));

	for (size_t i = 0; i < demand->alternatives->claim_count; i++)
		vector_for_each(use, &tally->resources)
			if (use->resource == demand->alternatives->claims[i].resource)
				pressure = MAX(pressure,
				               (double)use->value_count / use->resource->capacity);
	return pressure;
}

struct pmukit_error *packing_lower_bound(const struct packing *packing, double *pressure,
                                         size_t *bound)
{
	AUTO(tally_free) struct tally tally = { 0 };
	AUTO_FREE bool *is_packed = calloc(packing->demand_count + 1, sizeof(*is_packed));
	double most = packing->bundle_count > 0;
	uint64_t all_counters = 0;

	TRY_ALLOC(is_packed);
	for (size_t i = 0; i < packing->bundle_count; i++)
		vector_for_each(index, &packing->bundles[i].items)
			is_packed[*index] = true;
	for (size_t i = 0; i < packing->demand_count; i++)
		if (is_packed[i])
			TRY(tally_demand(&tally, &packing->demands[i]));
	for (size_t i = 0; i < packing->demand_count; i++) {
		pressure[i] = is_packed[i] ? pressure_on(packing, &tally, &packing->demands[i]) : 0;
		most = MAX(most, pressure[i]);
	}
	vector_for_each(set, &tally.sets) {
		all_counters |= set->counters;
		vector_for_each(other, &tally.sets)
			most = MAX(most, load_on(packing, &tally, set->counters | other->counters));
	}
	most = MAX(most, load_on(packing, &tally, all_counters));
	*bound = (size_t)most + (most > (double)(size_t)most);
	return NULL;
}
