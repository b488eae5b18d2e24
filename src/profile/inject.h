/* Adds to a recording what perf needs to name its code: build ids, and a JIT's functions. */
#pragma once

#include "perfdata/amend.h"
#include "profile/analysis.h"

struct inject_options {
	bool sampled_ids, all_ids; /* Which binaries get a build id. */
	bool ids_in_mappings;      /* In their MMAP2 records, as well as in the list. */
	const char *known_ids;  /* "ID PATH" with commas between, or file://NAME with one a line. */
	const char *jit_folder; /* For the JIT's functions. NULL leaves those out. */
	bool as_stream;
	struct symbol_options symbols;
};

/* `name` is for messages. */
MUST_CHECK struct pmukit_error *inject_copy(const char *path, const struct inject_options *options,
                                            int fd, const char *name, struct notices *notices);

/* inject_jit.c. Writes a file for each sampled function. The paths are in the analysis's arena. */
MUST_CHECK struct pmukit_error *inject_jit_code(struct analysis *analysis, const char *folder,
                                                struct amendments *amendments,
                                                struct notices *notices);
