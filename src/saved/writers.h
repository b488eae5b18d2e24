/* Sorts a log's lines by who wrote them, since ranks and services print at the same time. */
#pragma once

#include "base/intern.h"
#include "base/text.h"

struct log_writer {
	const char *tag;               /* "" for the lines that have none. */
	struct text lines;             /* Without their margins. */
	VECTOR(uint32_t) line_numbers; /* In the file, of each of `lines`. */
};

/* Zero-initialise it. */
struct log_writers {
	VECTOR(struct log_writer) all; /* Those that may have printed counts, by their tags. */
	struct intern_table tags;
};

void log_writers_free(struct log_writers *writers);
/* Finds none if no line has a margin. */
MUST_CHECK struct pmukit_error *log_writers_find(const char *text, struct log_writers *writers);
