/* The engine of compare: sides that are run or read, and the verdict on them. */
#pragma once

#include "base/notice.h"
#include "compare/causes.h"
#include "compare/judge.h"
#include "compare/outlook.h"
#include "compare/rounds.h"

/* Zero what is not given. */
struct comparison {
	const struct compare_options *options;
	struct sides sides;
	struct rounds_outcome rounds;
	struct judgement judgement;
	VECTOR(struct causes) causes; /* One for each candidate. */
	struct notices notices;
};

void comparison_free(struct comparison *comparison);
/* Judges the sides, and finds what a reader should know before trusting the numbers. */
MUST_CHECK struct pmukit_error *comparison_conclude(struct comparison *comparison);
