/* perf's event syntax, turned into what perf_event_open() takes. */
#pragma once

#include "model/platform.h"

enum event_kind {
	EVENT_GENERIC,  /* cycles */
	EVENT_CACHE,    /* LLC-load-misses */
	EVENT_SOFTWARE, /* page-faults */
	EVENT_PMU,      /* A vendor's or sysfs name, a raw code, or terms. */
	EVENT_TRACEPOINT,
	EVENT_BREAKPOINT,
	EVENT_TOOL, /* Measured by pmukit, not by the kernel. */
};

/* attr.config of an EVENT_TOOL. The times are in nanoseconds. */
enum tool_event {
	TOOL_DURATION_TIME = 1,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
};

/* Modifiers that have no bit of their own in the attr. */
struct event_flags {
	bool privilege_given; /* u, k or h: the user chose the levels, so do not change them. */
	bool host_guest_given;
	bool max_precise; /* P: the opener finds the highest level that works. */
	bool sample_read; /* S */
	bool weak_group;  /* W: split the group if it does not fit. */
};

/*
 * One attr on one PMU. A selector, which is one event as typed, gives several of these when it
 * means several PMUs (uncore instances, hybrid cores) or tracepoints. Strings are never NULL.
 */
struct event {
	const char *name;  /* For output: the name= term, else as typed; a tracepoint's own name. */
	const char *typed; /* Its selector. */
	const char *pmu_name;
	/* Events that share it are one count spread over PMUs. Each is below selector_count. */
	size_t selector;
	size_t leader; /* Index in the list: its own, unless it follows another in a group. */
	bool in_braces;
	bool has_own_name; /* From a name= term. */
	enum event_kind kind;
	/* NULL for software, tool, tracepoint and breakpoint events, and with no core PMU. */
	const struct event_source *source;
	/* type (maybe PMU_TYPE_UNKNOWN), size, configs, modifiers, and period or frequency. */
	struct perf_event_attr attr;
	uint64_t config3;      /* Older kernel headers have no such member. */
	uint64_t fields_given; /* Bit n: a term set format n of the PMU. */
	uint64_t ignored_bits; /* Those of config that the driver drops. */
	/* If not "", the PMU's format is unknown: these terms say what the zero configs do not. */
	const char *unencoded_terms;
	bool core_type_unknown; /* config lacks the type that would pick one kind of core. */
	struct event_flags flags;
	struct hardware_event hardware;
	const char *vendor_name; /* The catalog's or sysfs's name for it, if it was named so. */
	const char *approximation;
	const char
		*sampling_terms; /* "call-graph=fp,time=0": terms that only a recorder acts on. */
	uint64_t suggested_period;
	double scale; /* Multiply a count by it to get `unit`. */
	const char *unit;
	bool per_package;
	bool snapshot;
	bool per_core; /* The percore term. */
};

static inline bool event_is_on_core(const struct event *event)
{
	return event->source && event->source->pmu->is_core;
}

/* task-clock or cpu-clock, which count nanoseconds. */
static inline bool event_is_clock(const struct event *event)
{
	return event->kind != EVENT_TOOL && event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_TASK_CLOCK ||
	        event->attr.config == PERF_COUNT_SW_CPU_CLOCK);
}

static inline bool event_is_duration(const struct event *event)
{
	return event->kind == EVENT_TOOL && event->attr.config == TOOL_DURATION_TIME;
}

/* The CPU lacks it, or its driver would refuse it; hardware.reason says why. */
static inline bool event_is_impossible(const struct event *event)
{
	return event->hardware.status == HARDWARE_ABSENT ||
	       event->hardware.status == HARDWARE_REFUSED;
}

/* Zero-initialise it. The platform must outlive it. */
struct event_list {
	VECTOR(struct event) events;
	size_t selector_count;
	bool omits_suggestions; /* Finding the names nearest to an unknown one reads them all. */
	struct arena arena;
};

#define MAX_EVENTS 65536

void event_list_free(struct event_list *list);

/*
 * Appends the events of a comma-separated list. A group's events are adjacent, leader first; a
 * group that spans several core PMUs becomes one group for each. A generic or cache name always
 * parses: `hardware.status` says whether the CPU has it. On failure the list is as it was.
 */
MUST_CHECK struct pmukit_error *event_list_parse(struct event_list *list, struct platform *platform,
                                                 const char *text);

/* Whether Intel's driver derives it from the slots event. Its PMU's aliases must be loaded. */
bool event_is_topdown(const struct event *event);

/*
 * The member whose overflows read a group (:S). That is its leader, unless the driver wants a
 * leader that cannot sample: Intel's slots before topdown events, and mem-loads-aux.
 */
MUST_CHECK struct pmukit_error *event_group_sampler(const struct event_list *list, size_t leader,
                                                    size_t *sampler);
