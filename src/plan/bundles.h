/* One PMU's share of a plan, as bundles for the packer. */
#pragma once

#include "plan/planner.h"

/* What stands behind a demand. */
struct plan_item {
	size_t event; /* Index in the list; NO_GROUP for the watchdog. */
	const char *added_for;
	bool is_bundled;
};

struct bundle_vector VECTOR_OF(struct bundle);

struct pmu_work {
	struct planner *planner;
	const struct planner_pmu *pmu;
	struct event_list *list;
	struct plan *plan;

	struct demand_vector demands;
	VECTOR(struct plan_item) items; /* One for each demand. */
	size_t *item_of_event;          /* NO_GROUP for an event that is not on this PMU. */
	size_t event_count;             /* Before any were added. */

	struct index_vector reserved;
	struct bundle_vector bundles;
	struct bundle_vector fixed; /* Pinned or exclusive: each is a group as it stands. */
};

void pmu_work_free(struct pmu_work *work);
/* Set the first four members. Adds what cannot be bundled to the plan's conflicts. */
MUST_CHECK struct pmukit_error *pmu_work_bundle(struct pmu_work *work, const struct event_set *sets,
                                                size_t set_count);
