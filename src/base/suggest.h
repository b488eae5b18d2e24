/* "Did you mean": offer every known name, then add the nearest to the error. */
#pragma once

#include "base/error.h"

#define MAX_SUGGESTIONS 3

struct suggestions {
	const char *typed; /* Set this, and zero the rest. */
	const char *names[MAX_SUGGESTIONS];
	size_t distances[MAX_SUGGESTIONS];
	size_t count;
};

/* `name` must outlive the suggestions. */
void suggestions_offer(struct suggestions *suggestions, const char *name);
/* Appends "; did you mean a, b or c?" if any name was near. Consumes `error`. */
ERROR_RESULT struct pmukit_error *suggestions_append(const struct suggestions *suggestions,
                                                     struct pmukit_error *error);
