/* What /proc says of running tasks. Any of them may end at any moment, which is no error. */
#pragma once

#include "base/text.h"
#include "base/vector.h"

struct task_ids VECTOR_OF(int);

/* Appends the ids in ascending order. */
MUST_CHECK struct pmukit_error *task_list_processes(struct task_ids *pids);
MUST_CHECK struct pmukit_error *task_list_threads(int pid, struct task_ids *tids);
MUST_CHECK struct pmukit_error *task_list_children(int pid, struct task_ids *pids);
/* Appends the children of the listed processes, theirs, and so on. */
MUST_CHECK struct pmukit_error *task_add_descendants(struct task_ids *pids);

/* `*exists` is false, and the name empty, for a thread that has ended or is hidden. */
MUST_CHECK struct pmukit_error *task_name(int tid, struct text *name, bool *exists);
/* Whether /proc gives the process to that user. It gives root those that others may not watch. */
bool task_belongs_to(int pid, unsigned user);
/* 0 for a thread that has ended. */
MUST_CHECK struct pmukit_error *task_process(int tid, int *pid);
MUST_CHECK struct pmukit_error *task_is_alive(int id, bool whole_process, bool *is_alive);
