/* Which events to open in which groups, and in which run of the workload. */
#pragma once

#include "count/target.h"
#include "plan/plan.h"

struct schedule_options {
	bool plan;  /* Else the groups are those that were typed. */
	bool rerun; /* Each group that needs counters gets a run with its PMU to itself. */
	bool gathers_software; /* Into one group, wherever they were typed. */
};

/* One opening of an event. An event of several sets, or of every pass, has several. */
struct event_instance {
	size_t event; /* Index in the list. */
	size_t group; /* Shared by events that are counted at the same time. */
	size_t pass, position;
};

struct scheduled_event {
	struct index_vector instances; /* At least one, unless it is added. */
	bool is_added;                 /* Only because another event needs it. */
	const char *note;              /* NULL, or why its group was split. */
	const char *left_out;          /* NULL, or why the plan has no counter for it. */
};

/* Zero-initialise it. The list must outlive it. */
struct schedule {
	VECTOR(struct event_list) passes; /* At least one; the events are copies. */
	VECTOR(struct event_instance) instances;
	VECTOR(struct scheduled_event) events; /* By index in the list. */
	struct arena arena;
};

void schedule_free(struct schedule *schedule);

/*
 * Plans, then probes each group on the live kernel and splits those that fail. This may append
 * to the list, as planner_plan() does. With no PMU it neither plans nor opens anything.
 */
MUST_CHECK struct pmukit_error *schedule_make(struct schedule *schedule, struct event_list *list,
                                              const struct event_set *sets, size_t set_count,
                                              struct platform *platform, struct target *target,
                                              struct schedule_options options);

/* Whether the PMU has more than one group. */
bool schedule_takes_turns(const struct schedule *schedule, const struct event_source *source);
/* Which instance of one of the set's events is closest to the others: in their group, or pass. */
size_t schedule_find(const struct schedule *schedule, const struct event_set *set, size_t event);
