/*
 * Processes that compile code as they run. Their maps and jitdumps are copied to the cache when
 * they end, or the recording does: a container's go with it, and the next process with that pid
 * overwrites them.
 */
#pragma once

#include "record/held_files.h"

/* Set the first two members and zero the rest. */
struct jit_watch {
	struct held_files *held;
	const struct sampled_set *sampled;
	time_t start_time;
	VECTOR(struct watched_process) processes; /* Those that have not ended, by pid. */
};

void jit_watch_free(struct jit_watch *watch);

/* For each mapping of code. */
MUST_CHECK struct pmukit_error *
jit_watch_see_mapping(struct jit_watch *watch, const struct task_record *mapping, bool is_elf);
/* For the end of a process's first thread. */
void jit_watch_see_exit(struct jit_watch *watch, int32_t pid);
/* Deals with the processes that have ended, or at the end of a file with all. */
MUST_CHECK struct pmukit_error *jit_watch_collect(struct jit_watch *watch, bool is_end);
