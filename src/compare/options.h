/* What to compare, and how to judge it. */
#pragma once

#include "run/workload.h"
#include "saved/metrics.h"

struct compare_options {
	struct string_vector events, metrics, higher_is_better, lower_is_better;
	bool is_gate, show_output, simulates, is_robust;
	bool wants_causes; /* Measured commands that fail the gate are then sampled. */
	bool wants_stacks; /* For a flame graph, whatever the verdict. */
	/* The user's own --max-runs and --time-budget, which hold for sampling too. */
	bool limits_sampled_runs, limits_sampled_time;
	const char *regions; /* See simulator_open(). */
	const char *pin;     /* NULL, or as pin_to_cpus() takes it. */
	bool keeps_stdout;   /* For the result, so what the commands print goes to stderr. */
	double threshold_percent, confidence_percent, budget_seconds;
	int min_runs; /* 0 if not given. */
	int max_runs, warmup;
	enum saved_decimal decimal;
	struct platform_options machine; /* Of saved output of stat. */
	notifier *notify;
};

static inline bool compare_names_measures(const struct compare_options *options)
{
	return options->events.count || options->metrics.count;
}
