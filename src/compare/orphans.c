#include "compare/orphans.h"

#include "count/task.h"
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct pmukit_error *orphans_take_new(struct orphans *orphans, bool *found)
{
	AUTO_VECTOR struct task_ids children = { 0 };
	size_t known = orphans->seen.keys.count;
	pid_t ended;
	uint32_t id;

	do
		ended = waitpid(-1, NULL, WNOHANG);
	while (ended > 0);
	if (!ended)
		TRY(task_list_children(getpid(), &children));
	vector_for_each(child, &children)
		TRY(intern_add(&orphans->seen, child, sizeof(*child), &id));
	*found |= orphans->seen.keys.count > known;
	return NULL;
}

struct pmukit_error *orphans_start(struct orphans *orphans)
{
	bool found = false;

	TRY(orphans_take_new(orphans, &found));
	orphans->inherited = orphans->seen.keys.count;
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	return NULL;
}

static struct pmukit_error *end_descendants(const struct orphans *orphans)
{
	AUTO_VECTOR struct task_ids children = { 0 };
	AUTO_VECTOR struct task_ids family = { 0 };
	uint32_t id;

	TRY(task_list_children(getpid(), &children));
	vector_for_each(child, &children)
		if (!intern_find(&orphans->seen, child, sizeof(*child), &id) ||
		    id >= orphans->inherited)
			TRY(vector_push(&family, *child));
	TRY(task_add_descendants(&family));
	vector_for_each(pid, &family)
		if (getpgid(*pid) == getpgrp())
			kill(*pid, SIGTERM);
	return NULL;
}

void orphans_end(const struct orphans *orphans)
{
	pmukit_error_free(end_descendants(orphans));
}

void orphans_free(struct orphans *orphans)
{
	intern_table_free(&orphans->seen);
}
