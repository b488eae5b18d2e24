/* An input that can be gone through more than once. A pipe is saved in a temporary file. */
#pragma once

#include "base/error.h"
#include <stdio.h>

/* Zero it. It must not move. */
struct spooled_input {
	const char *path; /* To open in place of the one that was given. */
	FILE *copy;
	char copy_path[32];
};

/* The first Ctrl-C is left to end the recorder that writes to the pipe, so nothing is lost. */
MUST_CHECK struct pmukit_error *spooled_input_open(struct spooled_input *input, const char *path);
void spooled_input_free(struct spooled_input *input);
