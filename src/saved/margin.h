/* What a log, a launcher or a quoting mail puts before a line. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_TAG_LENGTH 255

struct margin {
	size_t length;
	size_t untagged_length;       /* Of the times and quote marks that come first. */
	char tag[MAX_TAG_LENGTH + 1]; /* Who wrote the line, such as a rank or a host. Or "". */
	bool may_be_field;            /* The tag is one word, which could also start a row of -x. */
};

/* The line ends with '\n' or with the text. */
void margin_read(const char *line, struct margin *margin);
/* Open MPI tags each write, so a line that starts with its tag may hold more. Or NULL. */
const char *margin_find_inner(const char *line, size_t length);
