/* POWER's counter rules are tables, which one set of functions reads for every generation. */
#pragma once

#include "model/family.h"
#include "model/rules.h"

#define COUNTER_FIELD BITS(16, 19)
#define EVENT_BRANCH BIT(63)   /* EBB: overflows go straight to the program. */
#define BRANCH_HISTORY BIT(62) /* BHRB */
#define BRANCH_FILTER_SHIFT 30 /* In MMCRA. */

/* What the rows of the tables can ask about an event. */
enum power_trait {
	FREEZES_IN_USER = 1 << 0,
	FREEZES_IN_SUPERVISOR = 1 << 1,
	FREEZES_IN_HYPERVISOR = 1 << 2,
	FREEZES_IN_IDLE = 1 << 3,
	LIMITED = 1 << 4, /* On PMC5 or PMC6, which count one thing each. */
	NAMES_PMC4 = 1 << 5,
	PLACED_ON_PMC1 = 1 << 6, /* Known only when registers are programmed. */
	MARKED = 1 << 7,
	L2_UNIT = 1 << 8,
	L2_L3_UNIT = 1 << 9,
	L1_QUALIFIED = 1 << 10,
	HAS_THRESHOLD = 1 << 11,
	FABRIC_MATCH = 1 << 12,
	WANTS_HISTORY = 1 << 13,
	SAMPLES_BRANCHES = 1 << 14,
};

/* Some bits of an event that has every trait of `when` and none of `unless`. */
struct power_field {
	uint64_t bits;
	unsigned when, unless;
	enum {
		FROM_CODE,
		FROM_TRAITS,
		FROM_CONFIG1_THRESHOLD, /* As an exponent and a mantissa. */
	} origin;
};

/* The events that have the field must agree on its value. */
struct power_agreement {
	const struct resource *resource;
	struct power_field field;
};

enum power_register {
	MMCR0 = 1,
	MMCR1,
	MMCR2,
	MMCR3,
	MMCRA,
};

/* Each event that has the field adds its value to a register. */
struct power_setting {
	enum power_register target;
	unsigned shift;      /* For an event on PMC1... */
	unsigned step;       /* ...and how much lower for each later counter. */
	unsigned if_zero;    /* Replaces a value of 0, so with no bits this is a constant. */
	unsigned unless_any; /* Left out if any event of the group has one of these traits. */
	struct power_field field;
};

struct power_alternative {
	uint64_t one, other;
};

struct power_tables {
	const char *description;
	const struct power_agreement *agreements;
	const struct power_setting *const *settings;
	enum power_register last_numbered_register;
	const struct power_alternative *alternatives;
	/* A further alternative that follows from the code, or 0. May be NULL. */
	uint64_t (*derive_alternative)(uint64_t code);
	bool (*is_marked)(uint64_t code);
	/* The kinds of branch that it can sample, at their filter's value. All 0 if it cannot. */
	uint64_t branch_filters[4];
	bool has_event_branches;
	bool l2_l3_needs_pmc4;
};

struct pmukit_error *power_prepare(struct pmu_rules *rules);
void power_demand(const struct pmu_rules *rules, const struct rule_subject *subject,
                  struct demand *demand);
void power_program(const struct pmu_rules *rules, const struct placement *placements, size_t count,
                   struct register_values *registers);

/* The counter that a code names, from 1; 0 means any of the first four. */
static inline unsigned power_named_counter(uint64_t code)
{
	return (code & COUNTER_FIELD) >> 16;
}

static inline unsigned power_unit(uint64_t code)
{
	return (code >> 12) & 0xf;
}

extern const struct driver_rules power7_rules, power8_rules, power9_rules, power10_rules;
