/* What the command line asked of stat. */
#pragma once

#include "base/text.h"
#include "count/target.h"

enum aggregation {
	AGGREGATE_ALL,
	AGGREGATE_CPU,
	AGGREGATE_CORE,
	AGGREGATE_DIE,
	AGGREGATE_SOCKET,
	AGGREGATE_NODE,
	AGGREGATE_THREAD,
	AGGREGATION_COUNT,
};

#define REPEAT_FOR_EVER 0
#define START_DISABLED (-1)

struct stat_settings {
	struct string_vector events, metrics, cgroups;
	int topdown_level; /* 0 without --topdown. */
	struct target_options target;
	char **command; /* NULL if there is no workload. */
	int detail, verbosity, repeats, interval_count;
	int interval_ms, delay_ms, timeout_ms;
	bool inherit, merge, no_events, all_user, all_kernel, plan, rerun;
	enum aggregation aggregation;
	const char *control;
	const char *separator; /* Non-NULL asks for CSV. */
	bool json, html;
	const char *output_path;
	struct text expanded_path; /* Holds `output_path`. */
	bool append;
	int log_fd; /* -1 if not given. */
};

MUST_CHECK struct pmukit_error *stat_settings_parse(struct stat_settings *settings, int argc,
                                                    char **argv);
void stat_settings_free(struct stat_settings *settings);

static inline bool stat_has_metrics(const struct stat_settings *settings)
{
	return settings->metrics.count || settings->topdown_level;
}
