/* Runs one command once, under stat's counters. */
#pragma once

#include "compare/orphans.h"
#include "compare/settings.h"
#include "compare/sides.h"
#include "stat/run.h"

struct runner {
	struct stat_settings settings;
	struct stat_context context;
	int null_fd;
	size_t named_selectors; /* The first of the event list's are those of -e. */
	bool names_time, names_memory;
	struct arena arena;
	bool uses_shell;
	struct orphans orphans;
	double memory_floor; /* In KiB. See runner_find_memory_floor(). */
};

#define RUNNER_INIT \
	{ \
		.context = STAT_CONTEXT_INIT, .null_fd = -1 \
	}

MUST_CHECK struct pmukit_error *runner_start(struct runner *runner, const struct sides *sides,
                                             const struct compare_settings *settings);
void runner_free(struct runner *runner);

/* The kernel starts a child's peak memory at what it shared with its parent before the exec. */
MUST_CHECK struct pmukit_error *runner_find_memory_floor(struct runner *runner);
/* A command that fails is an error, unless the run was interrupted. */
MUST_CHECK struct pmukit_error *runner_run(struct runner *runner, struct compare_side *side,
                                           struct results *results);
MUST_CHECK struct pmukit_error *runner_record(const struct runner *runner,
                                              const struct results *results,
                                              struct compare_side *side, struct arena *arena);

static inline bool runner_is_interrupted(const struct runner *runner)
{
	return runner->context.supervisor.interruption;
}
