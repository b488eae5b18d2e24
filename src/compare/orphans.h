/* The processes that the commands leave behind, which become this process's children. */
#pragma once

#include "base/intern.h"

/* Zero-initialise it. */
struct orphans {
	struct intern_table seen; /* Process ids. */
	size_t inherited;         /* The first were there before: a shell's >(...), for one. */
};

MUST_CHECK struct pmukit_error *orphans_start(struct orphans *orphans);
/* Collects those that have ended, and sets `*found` if one is new. No command may be running. */
MUST_CHECK struct pmukit_error *orphans_take_new(struct orphans *orphans, bool *found);
/* Sends SIGTERM to them and their descendants. As with Ctrl-C, daemons are spared. */
void orphans_end(const struct orphans *orphans);
void orphans_free(struct orphans *orphans);
