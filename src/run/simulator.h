/* A backend that needs no PMU: it runs the workload under Valgrind's Callgrind. */
#pragma once

#include "measure/backend.h"
#include "run/valgrind_files.h"

enum simulator_mode {
	SIMULATE_COUNTS,
	/* Only `jumps`, several times as fast: enough to learn whether a run takes the same path.
	 */
	SIMULATE_JUMPS,
	SIMULATE_NOTHING, /* The command runs by itself, in the same environment. */
};

/* Zero-initialise it. It must not move. */
struct simulator {
	struct backend backend; /* First, so that either pointer gives the other. */
	const char *regions;
	struct valgrind_files files;
	struct text identity;
	struct arena arena; /* For the last run's command line. */

	/* These may change before each run. */
	enum simulator_mode mode;
	struct costs_vector *costs; /* If set, it gains the run's, as pending. */
	bool has_all_costs;         /* Of each event, and not only the first. */
	bool has_stacks;

	uint64_t jumps; /* Of the last run: see struct valgrind_run. */
};

/*
 * Fails, saying what to install, if there is no Valgrind. `regions` is NULL to count whole
 * programs, or else as SIMULATED_REGIONS_VARIABLE takes it.
 */
MUST_CHECK struct pmukit_error *simulator_open(struct simulator *simulator, const char *regions);
void simulator_free(struct simulator *simulator);
