/* Where one event's count arose, over several runs: by function, by source line and by stack. */
#pragma once

#include "base/intern.h"

#define UNKNOWN_NAME "[unknown]"

/* Of the code itself, without its callees. */
struct cost {
	double mean, squares; /* Over the ended runs; the squares are of distances from the mean. */
	double pending;       /* Of the run that has not ended. */
};

struct function_cost {
	const char *name;   /* Its address in the binary, unless it is named. */
	const char *binary; /* Without its folder. */
	bool is_named;
	struct cost cost;
};

struct line_cost {
	uint32_t function, line;
	const char *file; /* Without its folder, in which two checkouts differ. */
	struct cost cost;
};

/* Zero-initialise it. Each vector goes by the ids of its keys. */
struct costs {
	const char *event;
	size_t runs;
	uint64_t samples; /* Of all runs; 0 if everything was counted. */
	VECTOR(struct function_cost) functions;
	VECTOR(struct line_cost) lines;
	VECTOR(struct cost) stacks;
	struct intern_table function_keys, line_keys, strings;
	struct intern_table
		stack_keys; /* Functions' names from the innermost, each with its NUL. */
};

/* One for each of several events. */
struct costs_vector VECTOR_OF(struct costs);

/* Each leaves it empty. */
void costs_free(struct costs *costs);
void costs_vector_free(struct costs_vector *all);

/* NULL if there are none of that event. */
struct costs *costs_of_event(const struct costs_vector *all, const char *event);
/* Adds them if they are new, which moves the others. */
MUST_CHECK struct pmukit_error *costs_obtain(struct costs_vector *all, const char *event,
                                             struct costs **costs);

/* These three add what is new. Functions of one name are one, whatever their binaries. */
MUST_CHECK struct pmukit_error *costs_find_function(struct costs *costs, struct function_cost model,
                                                    uint32_t *id);
MUST_CHECK struct pmukit_error *costs_find_line(struct costs *costs, struct line_cost model,
                                                struct cost **cost);
MUST_CHECK struct pmukit_error *costs_find_stack(struct costs *costs, const char *names,
                                                 size_t length, struct cost **cost);

/* Takes what is pending into the means. */
void costs_end_run(struct costs *costs);
double costs_total(const struct costs *costs);
