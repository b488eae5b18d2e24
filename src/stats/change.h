/*
 * How much a quantity changed, with an interval that may be looked at after every run: the chance
 * that it ever misses the true change is at most `alpha`. All of it is pure.
 */
#pragma once

#include "base/macros.h"

struct observations {
	size_t count;
	const double *values; /* NULL if only the next two are known. */
	double mean, standard_error;
};

struct change_method {
	double alpha;
	bool paired;    /* The values at one index were taken together. */
	double step;    /* The least amount by which two values can differ, or 0. */
	bool is_robust; /* Means leave out the highest and the lowest fifth. */
};

/* The last three are fractions of the baseline. An end that the data do not bound is infinite. */
struct change {
	bool is_geometric; /* The kind of mean. */
	double baseline, candidate;
	double estimate, low, high;
};

enum change_verdict {
	CHANGE_RULED_OUT,
	CHANGE_UNDECIDED,
	CHANGE_SHOWN,
};

/* The multiple of the standard error that bounds a mean; infinite if `count` is too small. */
double sequential_critical_value(size_t count, double alpha);
/* The same for one look, at a count that was chosen beforehand: Student's t. */
double student_critical_value(size_t count, double alpha);
/* The count at which the margin from `count` values shrinks to `share` of it; may be infinite. */
double runs_for_margin(size_t count, double share, double alpha);
/* Neither sample may be empty. */
struct change change_estimate(struct observations baseline, struct observations candidate,
                              struct change_method method);
/* Whether it got worse by more than `threshold`, a fraction of the baseline. */
enum change_verdict change_judge(const struct change *change, double threshold,
                                 bool higher_is_better);
