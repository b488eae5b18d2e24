/* A backend that needs no PMU: it runs the workload under Valgrind's Cachegrind. */
#pragma once

#include "measure/backend.h"
#include "run/cachegrind.h"

/* Zero-initialise it. It must not move. */
struct simulator {
	struct backend backend; /* First, so that either pointer gives the other. */
	char *folder;           /* Of Valgrind's files. */
	struct text identity;
	struct function_costs costs; /* Of the last run's first event. */
	struct arena arena;          /* For the last run's command line. */
};

/* Fails, saying what to install, if there is no Valgrind. */
MUST_CHECK struct pmukit_error *simulator_open(struct simulator *simulator);
void simulator_free(struct simulator *simulator);
