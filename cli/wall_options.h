/* The options of wall-clock time, which report and diff share. */
#pragma once

#include "analysis_options.h"
#include "wall/wall.h"

struct wall_words {
	bool is_wanted;
	const char *no_idle;
};

#define OPTIONS_WALL_TIME(words, analysis) \
	OPTION_FLAG(0, "wall", &(words)->is_wanted, \
	            "wall-clock time, on a CPU and off (record --off-cpu)"), \
		OPTION_STRING(0, "state", "LIST", &(analysis)->filter.states, \
	                      "only time in these states, such as lock or blocked"), \
		OPTION_OPTIONAL_STRING(0, "no-idle", "PERCENT", &(words)->no_idle, "0.1", \
	                               "leave out threads that ran for less of their lives (0.1)")

static inline MUST_CHECK struct pmukit_error *
wall_words_parse(const struct wall_words *words, const struct analysis_options *analysis,
                 struct wall_options *options)
{
	if (!words->is_wanted && (words->no_idle || analysis->filter.states))
		return error_new(PMUKIT_INVALID, "%s needs --wall",
		                 words->no_idle ? "--no-idle" : "--state");
	if (words->no_idle && !parse_percent(words->no_idle, &options->least_busy))
		return error_new(PMUKIT_INVALID, "--no-idle takes 0 to 100, not '%s'",
		                 words->no_idle);
	return NULL;
}
