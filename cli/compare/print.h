/* A comparison as a table, JSON, CSV or Markdown. */
#pragma once

#include "compare/judge.h"
#include "compare/rounds.h"
#include <stdio.h>

/* Zero what is not given. */
struct comparison {
	const struct compare_settings *settings;
	struct sides sides;
	enum stop_reason stop;
	struct judgement judgement;
	struct intern_table warnings;
};

void comparison_free(struct comparison *comparison);
/* Judges the sides, and finds the warnings. */
MUST_CHECK struct pmukit_error *comparison_conclude(struct comparison *comparison);

MUST_CHECK struct pmukit_error *comparison_print_text(const struct comparison *comparison,
                                                      FILE *out);
void comparison_print_json(const struct comparison *comparison, FILE *out);
void comparison_print_csv(const struct comparison *comparison, FILE *out);

/* "pass", "inconclusive" or "regression" if it is gated, and else NULL. */
const char *finding_gate_word(const struct measured_change *finding,
                              const struct compare_settings *settings);
