/* The functions and source lines that account for the change between two sides. */
#pragma once

#include "compare/judge.h"
#include "compare/pairing.h"

struct cause {
	const char *function, *binary;
	const char *file; /* NULL if no line is known. A function has the one that changed most. */
	uint32_t line;    /* The candidate's number, unless only the baseline has the line. */
	double baseline, candidate; /* In a run. */
	/* The change and half its interval, as fractions of the baseline's whole count. */
	double share, margin;
	uint32_t pair;
};

struct cause_vector VECTOR_OF(struct cause);

/* Of one candidate. Zero-initialise it. */
struct causes {
	const struct compare_side *side;
	const char *event; /* NULL if the sides have no costs of one event. */
	struct function_pairing pairing;
	/* The largest changes, first those in the direction of the whole. */
	struct cause_vector functions, lines;
};

/* It explains a measure that failed the gate, if there is one and the sides have its costs. */
MUST_CHECK struct pmukit_error *causes_find(struct causes *causes,
                                            const struct compare_side *baseline,
                                            const struct judgement *judgement, double alpha);
void causes_free(struct causes *causes);
