/* What checking and planning share: each PMU's rules, and the demands of events under them. */
#pragma once

#include "plan/plan.h"

struct demand_vector VECTOR_OF(struct demand);

struct planner_pmu {
	struct pmu_rules rules;
	bool has_watchdog;
	struct demand watchdog;
};

struct planner {
	struct platform *platform;
	struct rule_options options;
	struct planner_pmu **pmus; /* For each of the platform's sources; NULL until first use. */
	struct arena arena;
	struct demand_vector scratch; /* Kept, so that checking a group allocates nothing. */
};

#define WATCHDOG_NAME "the NMI watchdog"

/* `*pmu` is NULL if the event needs no counter, or if there are no rules or no code for it. */
MUST_CHECK struct pmukit_error *planner_pmu_of(struct planner *planner, const struct event *event,
                                               const struct planner_pmu **pmu);
struct rule_subject subject_of(const struct event *event);
void demand_of(const struct planner_pmu *pmu, const struct event *event, struct demand *demand);

/* Whether the members fit; if not, appends why. `names` has one for each. */
bool members_judge(const struct pmu_rules *rules, const struct members *members,
                   const char *const *names, struct text *reason);
