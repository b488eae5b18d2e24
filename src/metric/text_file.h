/* The text format of the portable metrics and the user's. docs/metrics.md describes it. */
#pragma once

#include "base/arena.h"
#include "catalog/catalog.h"
#include "metric/direction.h"

struct text_metric {
	struct catalog_metric entry;
	const char *unavailable; /* Or NULL. */
	const char **cpus;       /* Globs. With none, it is for every CPU. */
	size_t cpu_count;
	enum direction better;
	size_t line;
};

struct text_metric_vector VECTOR_OF(struct text_metric);

/* Checks every formula's syntax. Errors start with `path` and the line. */
MUST_CHECK struct pmukit_error *metric_file_parse(const char *path, const char *text,
                                                  struct arena *arena,
                                                  struct text_metric_vector *metrics);
