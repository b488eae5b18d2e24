/* What the command line asked of stat. */
#pragma once

#include "output/format.h"
#include "run/count_job.h"

struct stat_settings {
	enum stat_action {
		STAT_COUNT,
		STAT_RECORD,
		STAT_REPORT
	} action;
	const char *data_path; /* What the last two write or read. */
	struct measure_options measure;
	struct count_job_options job;
	struct string_vector cgroups, filters;
	int verbosity, repeats;
	const char *control;
	struct output_options output; /* A path of NULL means stderr, or `log_fd`. */
	enum output_format format;
	struct text expanded_path; /* Holds the path. */
	bool append, quiet, groups_digits, metric_only, lists_runs, no_csv_summary;
	int log_fd; /* -1 if not given. */
};

MUST_CHECK struct pmukit_error *stat_settings_parse(struct stat_settings *settings, int argc,
                                                    char **argv);
/* For STAT_REPORT, of which the first knows only the name. It may reorder `argv`. */
MUST_CHECK struct pmukit_error *stat_report_parse(struct stat_settings *settings, char **argv);
void stat_settings_free(struct stat_settings *settings);
