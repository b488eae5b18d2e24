/*
 * What the user should know about a result. A notice travels with the result as a value, so that
 * every format shows it and no code has to search its text.
 */
#pragma once

#include "base/intern.h"

enum notice_kind {
	NOTICE_CUT_FILE,     /* The input ends early, or part of it cannot be read. */
	NOTICE_LOST_DATA,    /* The kernel or a logger dropped or throttled it. */
	NOTICE_SKIPPED_DATA, /* It is in the input, but pmukit does not decode it. */
	NOTICE_FILTER,       /* The user's own options left something out. */
	NOTICE_NO_SAMPLES,
	NOTICE_MISSING_NAMES,  /* The result shows addresses, or lacks lines or fields. */
	NOTICE_DOUBTFUL_NAMES, /* The result may look whole and be wrong: always shown. */
	NOTICE_BROKEN_STACKS,
	NOTICE_FALLBACK, /* Something else was done than what was asked for. */
	NOTICE_ESTIMATE, /* The numbers are not measured directly. */
	NOTICE_NOT_COUNTED,
	NOTICE_NOISE, /* The measurement was disturbed. */
	NOTICE_HINT,  /* Nothing is wrong, but another option would show more. */
};

struct notice {
	enum notice_kind kind;
	const char *cause; /* Neither it nor the fix has a capital first or a full stop last. */
	const char *fix;   /* NULL if there is none. */
	const char *line;  /* "cause; fix" */
};

/* Zero it. The notices stay in the order in which they were added. */
struct notices {
	struct notice *items;
	size_t count, capacity;
	struct intern_table texts;
};

void notices_free(struct notices *notices);
#define AUTO_NOTICES AUTO(notices_free)

/* `format` gives the cause. The texts are copied, and a notice that is already there is dropped. */
MUST_CHECK PRINTF_LIKE(4, 5) struct pmukit_error *notices_add(struct notices *notices,
                                                              enum notice_kind kind,
                                                              const char *fix, const char *format,
                                                              ...);
MUST_CHECK PRINTF_LIKE(4, 0) struct pmukit_error *notices_vadd(struct notices *notices,
                                                               enum notice_kind kind,
                                                               const char *fix, const char *format,
                                                               va_list arguments);
MUST_CHECK struct pmukit_error *notices_add_all(struct notices *notices,
                                                const struct notices *more);
bool notices_have(const struct notices *notices, enum notice_kind kind);

/* As JSON has it: "cut-file". */
const char *notice_kind_name(enum notice_kind kind);
