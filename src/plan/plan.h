/* Splits events into the fewest groups that the kernel can schedule, or says why a group does not
 * fit. */
#pragma once

#include "event/event.h"
#include "plan/pack.h"

#define NO_GROUP SIZE_MAX

/* Keeps each PMU's prepared rules between plans. The platform must outlive it. */
struct planner;

/* SMT and the watchdog as the machine has them; today's rules; per task. */
MUST_CHECK struct pmukit_error *rule_options_detect(struct platform *platform,
                                                    struct rule_options *options);
MUST_CHECK struct pmukit_error *planner_create(struct platform *platform,
                                               const struct rule_options *options,
                                               struct planner **planner);
void planner_free(struct planner *planner);
DEFINE_AUTO_POINTER(planner_free, struct planner)

/* The kernel lets these join any group: they are software, or read a free-running register. */
bool event_needs_no_counter(const struct event *event);

/* Like event_list_parse(), and applies the terms that bear on what fits. */
MUST_CHECK struct pmukit_error *parse_for_planning(struct event_list *list,
                                                   struct platform *platform, const char *text);

enum verdict {
	VERDICT_FITS,
	VERDICT_CONFLICT,
	VERDICT_UNKNOWN, /* pmukit has no rules, or no code, for one of the events. */
};

/*
 * Judges a whole list as one group, in its order. Unless it fits, appends the reason. A list that
 * spans several PMUs because its names do is judged on each.
 */
MUST_CHECK struct pmukit_error *planner_check(struct planner *planner,
                                              const struct event_list *list, enum verdict *verdict,
                                              struct text *reason);

/* Events that should be counted at the same time if they fit, such as a metric's. */
struct event_set {
	const size_t *events; /* Indexes in the list. Sets may share events. */
	size_t count;
};

struct planned_event {
	size_t event; /* Index in the list. An event of several sets may be in several groups. */
	const char *counter; /* "" for a software event that braces keep in the group. */
	uint64_t code; /* What it runs as: an alternative, if this is not its hardware.code. */
	const char *added_for; /* NULL unless the planner added it; then what needs it. */
};

struct planned_group {
	const struct event_source *source;
	VECTOR(struct planned_event) events; /* Leader first. */
	struct register_values registers;
	double coverage; /* The least share of the time that it should run, if nothing else counts.
	                  */
	bool pinned;
};

struct planned_pmu {
	const struct pmu_rules *rules;
	size_t group_count;
	size_t lower_bound; /* Equal to group_count if no plan has fewer groups. */
};

/* An event that no group can hold, or braces around events that do not fit together. */
struct plan_conflict {
	size_t event;   /* The event, or the braces' leader. */
	bool was_split; /* The braces' events are planned apart; else the event is left out. */
	const char *reason;
	const char *refusal; /* If the PMU refuses the event alone: the reason without its name. */
};

/* Zero-initialise it. It points into the planner. */
struct plan {
	VECTOR(struct planned_group) groups;
	VECTOR(struct planned_pmu) pmus;
	/* In no group: they need no counter, or their PMU has no rules. Their braces still hold. */
	struct index_vector unplanned;
	VECTOR(struct plan_conflict) conflicts;
	size_t *first_groups; /* For each event of the list; NO_GROUP if it is in none. */
	struct arena arena;
};

void plan_free(struct plan *plan);

/*
 * Braces stay whole if they fit, and may gain other events. An event that another one needs, such
 * as Intel's slots, is appended to the list if it is not there.
 */
MUST_CHECK struct pmukit_error *planner_plan(struct planner *planner, struct event_list *list,
                                             const struct event_set *sets, size_t set_count,
                                             struct plan *plan);

/* The first group that holds `event` and all of the set's other events on that PMU, or NO_GROUP. */
size_t plan_group_of_set(const struct plan *plan, const struct event_list *list,
                         const struct event_set *set, size_t event);

/* Whether no plan has fewer groups. */
bool plan_is_proven(const struct plan *plan);
/* The first event that needs a counter but has no rules, or NULL. */
const struct event *plan_unknown_event(const struct plan *plan, const struct event_list *list);
