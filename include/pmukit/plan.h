/* Which events can be counted together, on which counters, and if not, why. */
#ifndef PMUKIT_PLAN_H
#define PMUKIT_PLAN_H

#include <pmukit/machine.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_event_attr;
struct pmukit_plan;

enum pmukit_rules {
	PMUKIT_RULES_CURRENT = 0,  /* Today's kernel. */
	PMUKIT_RULES_ORIGINAL = 1, /* The table that the CPU was first enabled with. */
	PMUKIT_RULES_VENDOR = 2,   /* The vendor's event files. */
};

enum pmukit_setting {
	PMUKIT_AS_MACHINE = 0,
	PMUKIT_OFF = 1,
	PMUKIT_ON = 2,
};

/* It can grow as struct pmukit_machine_options can. NULL means all the defaults. */
struct pmukit_plan_options {
	size_t size;
	enum pmukit_rules rules;
	enum pmukit_setting smt;
	enum pmukit_setting watchdog;
	int per_cpu; /* Not 0: for counting on CPUs, not on a task. */
};

/* The library owns these three, and later releases may add members at their ends. */
struct pmukit_plan_group {
	const char *pmu;
	double coverage; /* The share of the time that it should run, from 0 to 1. */
};

struct pmukit_plan_event {
	const char *name;
	const char *counter; /* "PMC4", "fixed counter 1"; "" if it needs none. */
	uint64_t code;       /* What the hardware gets, which may be an alternative code. */
};

struct pmukit_plan_register {
	const char *name; /* "mmcr1" */
	uint64_t value;
};

/*
 * Splits a list of events into the fewest groups that fit. Software events outside braces are in no
 * group. It fails, as PMUKIT_UNSUPPORTED, if there are no rules for an event's PMU.
 */
PMUKIT_API struct pmukit_error *pmukit_plan_create(struct pmukit_machine *machine,
                                                   const char *events,
                                                   const struct pmukit_plan_options *options,
                                                   struct pmukit_plan **plan);
/* Accepts NULL. */
PMUKIT_API void pmukit_plan_free(struct pmukit_plan *plan);

/* Not 0 if no plan has fewer groups. */
PMUKIT_API int pmukit_plan_is_proven(const struct pmukit_plan *plan);

/* Each of these returns NULL past the last one. What they return lives as long as the plan. */
PMUKIT_API const struct pmukit_plan_group *pmukit_plan_group_at(const struct pmukit_plan *plan,
                                                                size_t group);
PMUKIT_API const struct pmukit_plan_event *pmukit_plan_event_at(const struct pmukit_plan *plan,
                                                                size_t group, size_t index);
PMUKIT_API const struct pmukit_plan_register *
pmukit_plan_register_at(const struct pmukit_plan *plan, size_t group, size_t index);
/* Why braces had to be split, or an event left out. To check one group, put it in braces. */
PMUKIT_API const char *pmukit_plan_conflict(const struct pmukit_plan *plan, size_t index);

/*
 * As pmukit_events_attr(), for opening a group yourself: open its events in order, with the first
 * as the leader. An index past the last is PMUKIT_INVALID.
 */
PMUKIT_API struct pmukit_error *pmukit_plan_event_attr(const struct pmukit_plan *plan, size_t group,
                                                       size_t index, struct perf_event_attr *attr,
                                                       size_t size);

#ifdef __cplusplus
}
#endif

#endif
