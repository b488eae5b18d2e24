/*
 * Which events a PMU can count together, in the terms of the one solver in src/plan. An event can
 * have several alternatives. An alternative takes one counter out of a set, and claims values of
 * named resources. A group fits if each event has an alternative such that no counter is taken
 * twice and no resource is asked for more distinct values than it holds.
 */
#pragma once

#include "model/platform.h"

#define MAX_COUNTERS 64
#define MAX_ALTERNATIVES 6
#define MAX_CLAIMS 10
#define MAX_REGISTERS 48

/* Static objects, told apart by their address. Names read on after "the": "sample mode". */
struct resource {
	const char *name;
	unsigned capacity;   /* Distinct values; 1 means that events must agree. */
	bool only_in_search; /* The driver checks it only once it tries alternative codes. */
};

struct claim {
	const struct resource *resource;
	uint64_t value;
};

/* What one event does for others in its group. It must be opened before them. */
struct service {
	const char *name; /* Reads on after "needs": "the slots event as its group's leader". */
	bool from_leader;
};

struct alternative {
	uint64_t code;
	/* Bits index pmu_rules.counters, and lower ones are preferred. 0 if it competes for none.
	 */
	uint64_t counters;
	const struct service *needs, *gives;
	/* A second pair, from the leader, that only the user can provide. */
	const struct service *leader_must_give, *gives_as_leader;
	size_t claim_count;
	struct claim claims[MAX_CLAIMS];
};

struct demand {
	size_t alternative_count; /* 0 if the driver refuses the event. */
	char refusal[192];
	char companion[64];   /* An event on this PMU, as terms, that gives what it needs. */
	char own_counter[48]; /* The name of its counter, if it competes for none. */
	/* As given first, then in the order that the driver tries. */
	struct alternative alternatives[MAX_ALTERNATIVES];
};

enum rule_set {
	RULES_CURRENT,  /* Today's kernel. */
	RULES_ORIGINAL, /* The table that the CPU was first enabled with. */
	RULES_VENDOR,   /* The vendor's event files. */
};

struct rule_options {
	enum rule_set set;
	bool per_cpu; /* Not per task. */
	bool smt;
	bool watchdog;
};

/* An event that source_map_event() has not refused. */
struct rule_subject {
	const struct perf_event_attr *attr;
	const struct hardware_event *hardware;
	const char *vendor_name; /* "" for a raw code or a generic name. */
};

struct placement {
	struct rule_subject subject;
	const struct alternative *alternative;
	int counter; /* -1 if it competes for none. */
};

struct register_values {
	size_t count;
	struct {
		char name[24]; /* Lower case: "mmcr1". */
		uint64_t value;
	} items[MAX_REGISTERS];
};

/* A driver's rules, applied to one PMU under some options. */
struct pmu_rules {
	const struct driver_rules *driver;
	struct platform *platform;
	const struct event_source *source;
	struct rule_options options;

	/* Filled by the driver's prepare(). */
	const char
		*description; /* Which rules these are and where they come from, for the output. */
	size_t counter_count;
	const char *counters[MAX_COUNTERS]; /* "PMC4", "counter 2", "fixed counter 0" */
	bool watchdog_takes_counter;        /* When on, it holds a pinned `cycles` event. */
	const void *prepared;               /* The driver's own, in the machine's arena. */
};

struct driver_rules {
	/* Leaves `description` NULL if it has no rules for this PMU after all. */
	struct pmukit_error *(*prepare)(struct pmu_rules *rules);
	/* `demand` starts empty. This is the hot path of checking groups. */
	void (*demand)(const struct pmu_rules *rules, const struct rule_subject *subject,
	               struct demand *demand);
	/* The control registers of a group that fits. May be NULL. */
	void (*program)(const struct pmu_rules *rules, const struct placement *placements,
	                size_t count, struct register_values *registers);
	const void *tables; /* For drivers that share their functions. */
};

/* `rules->description` is NULL if pmukit has no rules for the PMU. */
MUST_CHECK struct pmukit_error *pmu_rules_prepare(struct platform *platform,
                                                  const struct event_source *source,
                                                  const struct rule_options *options,
                                                  struct pmu_rules *rules);

/* For the drivers' rules. */
struct alternative *demand_add_alternative(struct demand *demand, uint64_t code, uint64_t counters);
void alternative_claim(struct alternative *alternative, const struct resource *resource,
                       uint64_t value);
/* Drops any alternatives. The reason reads on after the event's name and a colon. */
PRINTF_LIKE(2, 3) void demand_refuse(struct demand *demand, const char *format, ...);
PRINTF_LIKE(3, 4)
void registers_add(struct register_values *registers, uint64_t value, const char *name_format, ...);
