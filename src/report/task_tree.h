/* `report --tasks`: a recording's threads, each under the one that made it. */
#pragma once

#include "output/table.h"
#include "profile/analysis.h"
#include "profile/filter.h"

struct listed_task {
	int32_t pid, tid, parent_tid;
	const char *comm; /* Its last; NULL if it has none. */
	uint32_t parent;  /* An earlier index. The first task is the root, and its own parent. */
	uint32_t depth, tree_size, place;
};

/* Zero it. */
struct task_tree {
	VECTOR(struct listed_task) tasks;
	struct intern_table tids;
	VECTOR(uint32_t) latest; /* By the id in `tids`: a tid may be used again. */
	struct analysis *analysis;
	struct task_cache views;
};

/* Goes through the recording, and leaves the tasks in the order in which they are shown. */
MUST_CHECK struct pmukit_error *task_tree_read(struct task_tree *tree, struct analysis *analysis);
MUST_CHECK struct pmukit_error *task_tree_write(const struct task_tree *tree,
                                                const struct filter *filter,
                                                const struct notices *notices,
                                                const struct output *output);
void task_tree_free(struct task_tree *tree);
