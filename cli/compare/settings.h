/* What the command line asked of compare. */
#pragma once

#include "model/platform.h"
#include "options.h"
#include "saved/saved.h"

enum compare_format {
	COMPARE_TABLE,
	COMPARE_JSON,
	COMPARE_CSV,
	COMPARE_MARKDOWN
};

struct compare_settings {
	struct operands operands;
	struct string_vector events, metrics, higher_is_better, lower_is_better;
	bool is_gate, show_output;
	double threshold_percent, confidence_percent, budget_seconds;
	int min_runs; /* 0 if not given. */
	int max_runs, warmup;
	enum compare_format format;
	enum saved_decimal decimal;
	struct platform_options machine; /* Of saved output of stat. */
	const char *output_path, *save_path;
};

MUST_CHECK struct pmukit_error *compare_settings_parse(struct compare_settings *settings, int argc,
                                                       char **argv);
void compare_settings_free(struct compare_settings *settings);

static inline bool compare_names_measures(const struct compare_settings *settings)
{
	return settings->events.count || settings->metrics.count;
}
