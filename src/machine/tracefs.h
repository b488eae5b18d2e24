/* The kernel's tracepoints. */
#pragma once

#include "machine/diagnosis.h"
#include "machine/machine.h"

struct tracepoint {
	const char *system;
	const char *name;
	uint64_t id; /* attr.config */
};

struct tracepoint_vector VECTOR_OF(struct tracepoint);

/*
 * Appends the tracepoints that match both globs; none is not an error. Fails, with the fix, as
 * PMUKIT_DENIED if the user cannot read tracefs and as PMUKIT_UNSUPPORTED if there is none.
 */
MUST_CHECK struct pmukit_error *tracefs_find(struct machine *machine, const char *system_glob,
                                             const char *name_glob,
                                             struct tracepoint_vector *found);
/* The same, and where a failure has a fix, `diagnosis` gets the two parts of its message. */
MUST_CHECK struct pmukit_error *
tracefs_find_or_diagnose(struct machine *machine, const char *system_glob, const char *name_glob,
                         struct tracepoint_vector *found, struct diagnosis *diagnosis);
/* Adds the path of a file at the top of tracefs. It fails in the same ways. */
MUST_CHECK struct pmukit_error *tracefs_path(struct machine *machine, const char *name,
                                             struct text *path);
