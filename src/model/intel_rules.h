/* The shape of the rules for Intel's cores. The tables themselves are in intel_constraints.c. */
#pragma once

#include "model/common_rules.h"
#include "model/counter_index.h"
#include "model/family.h"

/* Tables number counters as the global enable register does: general ones from bit 0. */
#define FIRST_FIXED 32
#define FIRST_METRIC 48
#define ALL_GENERAL BITS(0, FIRST_FIXED - 1)
#define ALL_FIXED BITS(FIRST_FIXED, FIRST_METRIC - 1)
#define FIXED(number) BIT(FIRST_FIXED + (number))

#define PIN_CONTROL BIT(19)
#define ANY_THREAD BIT(21)
#define IN_TRANSACTION BIT(32)
#define CHECKPOINTED BIT(33)
/* Edge, pin control, any thread, invert, counter mask and the two transaction bits. */
#define QUALIFIERS (BITS(18, 19) | ANY_THREAD | BITS(23, 33))
/* Those that say whether a fixed counter will do: it can count for both threads. */
#define FIXED_EVENT_BITS (0xffff | (QUALIFIERS & ~ANY_THREAD))

/* In a list of these, the first match wins. */
struct constraint {
	uint64_t counters;
	struct code_pattern when;
	unsigned further; /* So many values after that one match too. */
};

struct intel_tables {
	/* Event and unit mask that Intel marks TakenAlone, which the kernel's files leave out; or
	 * 0. */
	uint16_t taken_alone;
	/* Events with a fixed counter. Unless their code is a pseudo-code, general ones do too. */
	const struct constraint *fixed;
	const struct constraint *general;  /* Events that not every general counter takes. */
	const struct constraint *original; /* Replaces `general` in the original rules. */
	/* Comes first for a precise event, which must have a row here unless all are precise. */
	const struct constraint *precise;
	bool all_are_precise, lacks_third_level;
	/* The counters that sample at precise level 3, where they differ from level 2's. */
	struct {
		uint64_t instructions, others;
		/* `others` replaces an event's counters, and does not narrow them. */
		bool is_forced;
		/* The driver writes the event's offcore register, but does not reserve it. */
		bool reserves_no_register;
	} third_level;
	/* Events that disturb the sibling thread's counters, for which the driver halves them. */
	const struct constraint *leaking;
	uint64_t fixed_counters; /* Only where their numbers have a gap. */
	unsigned topdown_metrics;
	unsigned branch_records; /* 0 if the branch filter is not modelled. */
};

/* pmu_rules.prepared */
struct intel_rules {
	const struct intel_tables *tables;
	const struct constraint *general;
	struct counter_index index;
	uint64_t present;
	uint8_t bit_of_counter[MAX_COUNTERS]; /* From the solver's numbers to the tables'. */
	const struct extra_register *offcore[2];
	bool loads_need_helper;
};

MUST_CHECK struct pmukit_error *intel_prepare(struct pmu_rules *rules);
void intel_demand(const struct pmu_rules *rules, const struct rule_subject *subject,
                  struct demand *demand);
void intel_program(const struct pmu_rules *rules, const struct placement *placements, size_t count,
                   struct register_values *registers);

/* Whether an offcore value is valid in both registers, so that its event can move. */
bool intel_offcore_can_move(const struct intel_rules *intel, uint64_t value);
bool intel_records_branches(const struct intel_rules *intel, const struct perf_event_attr *attr);
/* The value of the branch filter register. */
uint64_t intel_branch_filter(const struct perf_event_attr *attr);
