/* The temporary folder in which Valgrind leaves each process's log and counts. */
#pragma once

#include "run/callgrind.h"

/* Under the folder, as Valgrind's options take them. */
#define VALGRIND_LOG_PATTERN "new/log.%p"
#define VALGRIND_DUMP_PATTERN "new/counts.%p"

/* Zero-initialise it. */
struct valgrind_files {
	char *folder; /* It is also the sysroot of a machine with no PMU or model. */
	size_t kept;
};

struct valgrind_run {
	size_t processes;
	bool lacks_counts;    /* Of some process. */
	bool has_fork_twice;  /* A child has its parent's counts from before an unseen fork. */
	bool has_all_threads; /* A region was to count other threads than its own. */
	/* How often Valgrind's scheduler was offered a turn: at each backward or indirect jump. */
	uint64_t jumps;
};

MUST_CHECK struct pmukit_error *valgrind_files_create(struct valgrind_files *files);
void valgrind_files_free(struct valgrind_files *files);
/* Before a run. */
MUST_CHECK struct pmukit_error *valgrind_files_clear(struct valgrind_files *files);
/*
 * Call it during a run, more often than Valgrind can start. Dumps are numbered anew after an exec,
 * so those from before it must be moved out of the way.
 */
MUST_CHECK struct pmukit_error *valgrind_files_keep(struct valgrind_files *files);
/* After a run. It fails if that `has_failed` through a fault of Valgrind's. */
MUST_CHECK struct pmukit_error *valgrind_files_read(struct valgrind_files *files, bool has_failed,
                                                    struct callgrind_sums *sums,
                                                    struct valgrind_run *run);
