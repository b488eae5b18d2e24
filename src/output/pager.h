/* Sends standard output through $PAGER, or less, if it is a terminal. Zero it. */
#pragma once

#include "base/error.h"

struct pager {
	pid_t process; /* 0 if there is none. */
	int terminal;
};

/* Once the user leaves the pager, writes fail: a long job can stop at ferror(stdout). */
MUST_CHECK struct pmukit_error *pager_start(struct pager *pager);
/* Waits for the user to leave, and gives the terminal back to standard output. */
void pager_finish(struct pager *pager);
