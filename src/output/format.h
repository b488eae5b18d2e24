/* The formats of --format, and how the options choose one. */
#pragma once

#include "base/error.h"

enum output_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
	FORMAT_HTML,
	FORMAT_FOLDED,
	FORMAT_PPROF,
	FORMAT_COUNT
};

/* What any table can be written as. A set of formats has BIT(format) for each. */
#define TABLE_FORMATS (BIT(FORMAT_TABLE) | BIT(FORMAT_CSV) | BIT(FORMAT_JSON))

/* As typed. */
struct output_options {
	const char *format, *path, *separator;
	bool json;
};

const char *format_name(enum output_format format);
/*
 * --format or --json if one is given; otherwise a table, or a page for a path that ends in .html.
 * No other ending decides, since scripts already write tables to such names.
 */
MUST_CHECK struct pmukit_error *format_choose(const struct output_options *options,
                                              uint64_t offered, enum output_format *format);
