/* The text of source files, from this machine or from debuginfod. Zero-initialise it. */
#pragma once

#include "base/text.h"
#include "symbol/debug_info.h"

struct source_file {
	struct text contents; /* Each line ends with a NUL. */
	VECTOR(const char *) lines;
};

struct source_texts {
	struct intern_table keys;
	VECTOR(struct source_file) files;
	struct notices
		*missing; /* If set, it gets the notices of missing files, and not the store. */
};

void source_texts_free(struct source_texts *texts);
/* `*line` is NULL if it cannot be had. A file that is missing gets a notice. */
MUST_CHECK struct pmukit_error *source_texts_line(struct source_texts *texts,
                                                  struct symbol_store *store,
                                                  const struct binary *binary,
                                                  const struct source_frame *source,
                                                  const char **line);
