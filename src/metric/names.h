/* The names that a formula needs, for checks that have no machine. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

/*
 * Appends each event or metric of every branch, less its PMU, terms and modifiers. It passes over
 * what only a live machine can judge: events of other PMUs' drivers, and raw terms.
 */
MUST_CHECK struct pmukit_error *formula_names(const char *formula, struct arena *arena,
                                              struct string_vector *names);
