/*
 * Small loops whose events are known. Each comes in two forms, which run the same code apart from
 * LOOP_STEPS steps of what is to be counted, so that the cost of measuring drops out.
 */
#pragma once

#include "base/error.h"
#include <stdint.h>

#define LOOP_STEPS 1024
#define STEP_INSTRUCTIONS 8 /* Of the plain loop. One is a branch. */

enum loop_kind {
	LOOP_PLAIN,
	LOOP_RANDOM_BRANCH, /* A branch that goes either way by chance. */
	LOOP_COLD_LOADS,    /* A load of a line that is in no cache. */
};

/* Zero it. */
struct loops {
	char *lines;
	uint64_t random;
};

MUST_CHECK struct pmukit_error *loops_create(struct loops *loops);
void loops_free(struct loops *loops);

/* False if pmukit has no such loop for this architecture. */
bool loop_exists(enum loop_kind kind);
/* Comes before each run, and is not to be counted. */
void loop_prepare(struct loops *loops, enum loop_kind kind);
void loop_run(struct loops *loops, enum loop_kind kind, bool is_baseline);

/* Takes at least one step. Returns the address of its branch on x86, and elsewhere 0. */
uintptr_t plain_loop(unsigned long steps);
