#include "compare/orphans.h"

#include "base/file.h"
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

struct pid_vector VECTOR_OF(pid_t);

/* Adds those of its first thread. There are none if the process has gone, or /proc hides them. */
static struct pmukit_error *add_children(pid_t parent, struct pid_vector *children)
{
	char path[64];
	AUTO_FREE char *word = NULL;
	size_t size = 0;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", parent, parent);

	AUTO_POINTER(fclose) FILE *list = fopen(path, "re");

	while (list && getdelim(&word, &size, ' ', list) > 0)
		TRY(vector_push(children, (pid_t)strtol(word, NULL, 10)));
	return NULL;
}

struct pmukit_error *orphans_take_new(struct orphans *orphans, bool *found)
{
	AUTO_VECTOR struct pid_vector children = { 0 };
	size_t known = orphans->seen.keys.count;
	pid_t ended;
	uint32_t id;

	do
		ended = waitpid(-1, NULL, WNOHANG);
	while (ended > 0);
	if (!ended)
		TRY(add_children(getpid(), &children));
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
	AUTO_VECTOR struct pid_vector family = { 0 };

	TRY(add_children(getpid(), &family));
	for (size_t i = 0; i < family.count; i++) {
		pid_t pid = family.items[i];
		uint32_t id;

		if (getpgid(pid) != getpgrp() ||
		    (intern_find(&orphans->seen, &pid, sizeof(pid), &id) &&
		     id < orphans->inherited))
			continue;
		TRY(add_children(pid, &family));
		kill(pid, SIGTERM);
	}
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
