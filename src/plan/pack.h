/* Packs bundles of demands into the fewest groups that fit. Pure, like the solver under it. */
#pragma once

#include "plan/fit.h"

struct index_vector VECTOR_OF(size_t);

static inline bool index_vector_has(const struct index_vector *indexes, size_t index)
{
	vector_for_each(held, indexes)
		if (*held == index)
			return true;
	return false;
}

/* Demands that must share a group. Bundles may overlap: a group counts a demand once. */
struct bundle {
	struct index_vector items; /* Indexes of demands. It fits alone. */
	size_t group;              /* The result. */
};

struct packing {
	const struct demand *demands;
	size_t demand_count;
	const struct index_vector *reserved; /* Demands that hold counters beside every group. */
	struct bundle *bundles;
	size_t bundle_count;

	/* The results. */
	VECTOR(struct index_vector) groups; /* Each in an order that opens. */
	size_t lower_bound; /* Equal to the number of groups if that is proven least. */
};

MUST_CHECK struct pmukit_error *pack(struct packing *packing);
void packing_free(struct packing *packing);

/* Lists the reserved demands, then `items`. Returns false if they are too many for one group. */
bool members_gather(const struct demand *demands, const struct index_vector *reserved,
                    const struct index_vector *items, struct members *members);

/*
 * No packing has fewer groups than this. Also gives each demand its pressure: the number of groups
 * that the scarcest thing it competes for would need by itself.
 */
MUST_CHECK struct pmukit_error *packing_lower_bound(const struct packing *packing, double *pressure,
                                                    size_t *bound);
