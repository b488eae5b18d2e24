/* Runs one command once, under stat's counters. */
#pragma once

#include "compare/options.h"
#include "compare/orphans.h"
#include "compare/sides.h"
#include "run/count_job.h"

/* A command's arguments. */
struct command_words {
	char *copy;
	VECTOR(char *) words;
};

struct runner {
	struct measure_options measure;
	struct count_job job;
	int null_fd;
	bool names_events;
	bool names_time, names_memory;
	struct arena arena;
	bool uses_shell;
	struct orphans orphans;
	double memory_floor; /* In KiB. See runner_find_memory_floor(). */
};

#define RUNNER_INIT \
	{ \
		.job = COUNT_JOB_INIT, .null_fd = -1 \
	}

MUST_CHECK struct pmukit_error *runner_start(struct runner *runner, const struct sides *sides,
                                             const struct compare_options *options);
void runner_free(struct runner *runner);

void command_words_free(struct command_words *command);
/* Appends them, and a NULL. */
MUST_CHECK struct pmukit_error *runner_split(const struct runner *runner,
                                             const struct compare_side *side,
                                             struct command_words *command);

/* The kernel starts a child's peak memory at what it shared with its parent before the exec. */
MUST_CHECK struct pmukit_error *runner_find_memory_floor(struct runner *runner);
/* A command that fails is an error, unless the run was interrupted. */
MUST_CHECK struct pmukit_error *runner_run(struct runner *runner, struct compare_side *side,
                                           struct results *results);
/* Runs a simulated command again, several times as fast, to learn whether it takes the same path.
 */
MUST_CHECK struct pmukit_error *runner_check_path(struct runner *runner, struct compare_side *side);
MUST_CHECK struct pmukit_error *runner_record(const struct runner *runner,
                                              const struct results *results,
                                              struct compare_side *side, struct arena *arena);

static inline bool runner_is_interrupted(const struct runner *runner)
{
	return runner->job.supervisor.interruption;
}
