/* The checks that need to know more about a CPU than its tree says. */
#pragma once

#include "catalog/tree.h"

/* `model` is the installed catalog's name for the CPU, if it has one, else the tree's. */
struct cpu_knowledge {
	/* Returns false if the width is not known. */
	bool (*field_width)(enum arch arch, const char *model, const char *pmu, const char *field,
	                    unsigned *bits);
	/* Whether the name is an event with no entry in any catalog. */
	bool (*is_built_in)(enum arch arch, const char *model, const char *name);
	/* Appends the events and metrics that a formula names, or fails on its syntax. */
	struct pmukit_error *(*formula_names)(const char *formula, struct arena *arena,
	                                      struct string_vector *names);
};

/* Adds to the tree's findings, and sorts them. Metrics may also use what `installed` holds. */
MUST_CHECK struct pmukit_error *tree_check(struct tree *tree, struct catalog *installed,
                                           const struct cpu_knowledge *knowledge);
