/* The formula language of the kernel's metric JSON, parsed to a tree. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Bounds the recursion of everything that walks a tree. Each operator of a chain is a level. */
#define MAX_FORMULA_DEPTH 200

enum formula_kind {
	FORMULA_NUMBER,
	/* These have a name. */
	FORMULA_NAME,
	FORMULA_LITERAL,
	FORMULA_SOURCE_COUNT,
	FORMULA_HAS_EVENT,
	FORMULA_CPU_ID,
	/* These have children. An `if` has its condition first. */
	FORMULA_IF,
	FORMULA_OR,
	FORMULA_XOR,
	FORMULA_AND,
	FORMULA_LESS,
	FORMULA_GREATER,
	FORMULA_ADD,
	FORMULA_SUBTRACT,
	FORMULA_MULTIPLY,
	FORMULA_DIVIDE,
	FORMULA_REMAINDER,
	FORMULA_NEGATE,
	FORMULA_MIN,
	FORMULA_MAX,
	FORMULA_RATIO,
	/* Binding puts these in place of names. */
	FORMULA_OPERAND,
	FORMULA_METRIC,
	FORMULA_MISSING,
};

struct formula {
	enum formula_kind kind;
	unsigned depth;
	double number;
	/* With escapes removed, and "pmu@terms@" as "pmu/terms/". For FORMULA_MISSING, the reason.
	 */
	const char *name;
	const struct formula *children[3];
	const char *source; /* Its part of the formula's text. */
	int source_length;

	struct operand *operand;     /* FORMULA_OPERAND and a bound FORMULA_SOURCE_COUNT. */
	struct bound_metric *metric; /* FORMULA_METRIC */
	bool is_fault; /* FORMULA_MISSING: the formula is wrong, not the machine short. */
};

/* The tree points into `text`. An error is one line, which gives the column. */
MUST_CHECK struct pmukit_error *formula_parse(const char *text, struct arena *arena,
                                              const struct formula **formula);

enum formula_literal {
	LITERAL_SMT_ON,
	LITERAL_CORE_WIDE,
	LITERAL_CPUS,
	LITERAL_CPUS_ONLINE,
	LITERAL_CORES,
	LITERAL_DIES,
	LITERAL_PACKAGES,
	LITERAL_SLOTS,
	LITERAL_HAS_PMEM,
	LITERAL_TSC_FREQUENCY,
	LITERAL_UNKNOWN,
};

/* `name` starts with '#', and may be in any letter case. */
enum formula_literal formula_literal_named(const char *name);
