/* perf diff's table: each symbol's share of a baseline, and a computed column for each other file.
 */
#pragma once

#include "output/table.h"
#include "profile/difference.h"

enum computation {
	COMPUTE_DELTA_ABS,
	COMPUTE_DELTA,
	COMPUTE_RATIO,
	COMPUTE_WEIGHTED,
};

struct computed_settings {
	enum computation computation;
	double weights[2]; /* Of the periods, for COMPUTE_WEIGHTED. */
	int order;         /* The file whose column orders the rows; 0 is the baseline. */
	bool is_absolute;  /* Shares are of all samples, and not of those that the filters keep. */
	bool baseline_only, shows_periods, quiet;
	struct sort_order keys;   /* Those that have columns. */
	const char *const *paths; /* By file. */
	size_t limit;             /* Of each event's rows, in text. */
};

/* "delta", "delta-abs", "ratio" or "wdiff:BEFORE,AFTER". */
MUST_CHECK struct pmukit_error *computation_parse(const char *word,
                                                  struct computed_settings *settings);

/* Each difference is from the same baseline to one later recording. */
MUST_CHECK struct pmukit_error *computed_write(const struct difference *differences, size_t count,
                                               const struct computed_settings *settings,
                                               const struct notices *notices,
                                               const struct output *output);
