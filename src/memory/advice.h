/* What the advice on layouts and on contended lines share. */
#pragma once

#include "base/text.h"
#include <stdio.h>

struct data_type;

enum source_language {
	LANGUAGE_C, /* And C++, and any other. */
	LANGUAGE_GO,
	LANGUAGE_RUST,
};

const char *language_name(enum source_language language);
enum source_language language_of_type(struct data_type *type);
/* Either may be NULL. The symbol is as the linker has it. */
enum source_language language_of_code(const char *file, const char *raw_symbol);

/* Adds how that language starts something on a cache line, to follow the word "with". */
void advise_alignment(struct text *text, enum source_language language, unsigned line_size);
/* As an indented paragraph. */
MUST_CHECK struct pmukit_error *print_advice(FILE *out, const char *advice);
