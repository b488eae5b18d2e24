/* What the rules of x86 and Arm share. */
#pragma once

#include "model/rules.h"

/* Appends `count` counters called "`kind` N", with N from `first`, as far as there is room. */
MUST_CHECK struct pmukit_error *rules_add_counters(struct pmu_rules *rules, const char *kind,
                                                   unsigned first, unsigned count);
/* Sets the description. It says so if the wanted set is neither current nor a bit of `other_sets`.
 */
MUST_CHECK PRINTF_LIKE(3, 4) struct pmukit_error *rules_describe(struct pmu_rules *rules,
                                                                 uint64_t other_sets,
                                                                 const char *format, ...);
/* Claims the value in every alternative that the demand has so far. */
void demand_claim(struct demand *demand, const struct resource *resource, uint64_t value);

/* General counters that are all alike, and of which some events take an aligned pair. */
struct pairing {
	unsigned first, count; /* At most 10 counters, for the alternatives to fit. */
	uint64_t own;          /* Other counters that the event can have to itself. */
	bool takes_pair;
};

void demand_with_pairs(struct demand *demand, uint64_t code, const struct pairing *pairing);
