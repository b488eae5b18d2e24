/* Several files, one for each rank of a job: every count and metric, with its spread across them.
 */
#pragma once

#include "saved/metrics.h"

struct rank_value {
	const char *name, *unit;
	bool is_metric;
	bool is_scaled, is_simulated;
	size_t file_count; /* Those that give it a value. */
	size_t last_file;  /* Plus one. */
	double sum, minimum, maximum;
	const char *file_of_maximum;
	const char *reason; /* Why the first file that names it without a value has none. */
};

/* Zero it. It keeps nothing of a file but its path. */
struct ranks {
	struct string_vector paths;
	VECTOR(struct rank_value) values;
	struct intern_table keys;
	struct arena arena;
};

void ranks_free(struct ranks *ranks);
MUST_CHECK struct pmukit_error *ranks_add(struct ranks *ranks, const char *path,
                                          const struct saved_file *file,
                                          struct evaluator *evaluator);
