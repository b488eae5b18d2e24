/* Each side against the baseline, measure by measure. */
#pragma once

#include "compare/options.h"
#include "compare/sides.h"

struct measured_change {
	const struct compare_side *side;
	const char *name, *unit;
	const struct measure *baseline, *candidate; /* Either may be NULL, if there is a reason. */
	const char *reason;                         /* NULL, or why there is no change to show. */
	bool is_focus;                              /* It decides when to stop, and the gate. */
	bool is_exact;   /* It is simulated, and the runs of both sides repeat themselves. */
	bool varies;     /* It is simulated, and those of a side were seen to differ. */
	bool has_failed; /* The gate. */
	bool higher_is_better, assumes_direction;
	struct change change;
	enum change_verdict verdict;
};

/* Zero-initialise it. It is valid until the sides change. */
struct judgement {
	VECTOR(struct measured_change) findings; /* By side. */
	enum change_verdict verdict;             /* The worst of those in focus. */
	bool is_clear;                           /* More runs would add little. */
	bool is_exact; /* All in focus are simulated counts that repeat. */
	double alpha;  /* The chance that one interval is wrong. */
	struct arena arena;
};

void judgement_free(struct judgement *judgement);

/* A gate on something that has no value is an error. */
MUST_CHECK struct pmukit_error *judge(const struct sides *sides,
                                      const struct compare_options *options,
                                      struct judgement *judgement);

/* The side's first measure that failed the gate, or NULL. */
const struct measured_change *judgement_find_culprit(const struct judgement *judgement,
                                                     const struct compare_side *side);
/* Whether a simulated count is the same in any two runs that take the same path. */
bool count_follows_path(const char *name);

static inline bool sides_are_paired(const struct compare_side *a, const struct compare_side *b)
{
	return a->path == b->path;
}
