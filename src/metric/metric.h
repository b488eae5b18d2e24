/*
 * Metrics: formulas over event counts. Selecting them finds the events that they need; evaluating
 * one asks a callback for the counts, so it does not matter how those were got.
 */
#pragma once

#include "base/text.h"
#include "event/event.h"
#include "metric/direction.h"
#include <pmukit/value.h>

struct operand;

struct metric_options {
	bool smt;
	bool core_wide; /* The counts cover every thread of each core, as with -a. */
	/* Only the events are wanted, so what a CPU's name does not say, such as its rate, is no
	 * loss. */
	bool events_only;
	uint64_t skipped_cores; /* Bit n: leave out the metrics of the platform's source n. */
	/* Set if the counts were made earlier, maybe elsewhere; see metric/earlier.h. */
	const struct earlier_counts *earlier;
};

/* SMT as the machine has it, and not core-wide. */
MUST_CHECK struct pmukit_error *metric_options_of(struct platform *platform,
                                                  struct metric_options *options);

/* One value to show. A definition gives one for each kind of core, and for each value of '?'. */
struct metric {
	const char *name;
	const char *label; /* The name, with what tells it from its twins: "ipc [cpu_atom]". */
	const char *pmu;   /* "" unless it belongs to one kind of core or to a system PMU. */
	const char *unit;  /* "%", "MB/s" or "". */
	const char *description;
	/* Why this machine cannot give it, or NULL. If set, it has no events. */
	const char *unavailable;
	/* Indexes in the event list, ascending. Tool events such as duration_time are included. */
	const size_t *events;
	size_t event_count;
	const struct operand **operands; /* In the formula's order, and with its repeats. */
	size_t operand_count;
	enum direction better;
	/* In a topdown selection, the level from 1; children follow their parent. Otherwise 0. */
	unsigned depth;
	struct bound_metric *bound;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name.
#define metric_for_each_operand(item, metric) \
	for (const struct operand **item = (metric)->operands; \
	     item < (metric)->operands + (metric)->operand_count; item++)
// NOLINTEND(bugprone-macro-parentheses)

/*
 * Zero-initialise it. Every selection into one list takes the same platform, options and event
 * list, which must outlive it.
 */
struct metric_list {
	VECTOR(struct metric) metrics;
	struct binder *binder;
};

void metric_list_free(struct metric_list *list);

/*
 * Appends the metrics of a comma-separated list of names and groups, in any letter case, or `all`;
 * one that is already there is not repeated. Appends their events to `events`, unless identical
 * ones are there, so parse the user's own events first.
 *
 * An operand that is no event is an error in a metric that was asked for by name, and makes one
 * that came through a group unavailable.
 */
MUST_CHECK struct pmukit_error *metric_select(struct metric_list *list, struct platform *platform,
                                              const struct metric_options *options,
                                              const char *names, struct event_list *events);
/* Appends the topdown tree's first `level` levels, each metric before its children. */
MUST_CHECK struct pmukit_error *metric_select_topdown(struct metric_list *list,
                                                      struct platform *platform,
                                                      const struct metric_options *options,
                                                      unsigned level, struct event_list *events);

enum metric_status {
	METRIC_OK,
	METRIC_UNAVAILABLE,      /* An operand could not be counted, or is not known here. */
	METRIC_NEVER_RAN,        /* An operand was opened but never got a counter. */
	METRIC_ZERO_DENOMINATOR, /* It divides by something that really was 0. */
};

struct metric_count {
	enum metric_status status; /* One of the first three. */
	/* Scaled for multiplexing, but not by the event's own `scale`. Times are nanoseconds. */
	double value;
	const char *reason; /* For METRIC_UNAVAILABLE; may be NULL. */
};

/* Gives the sum over the operand's PMUs. Thresholds also ask for others than the metric's own. */
typedef struct metric_count metric_reader(void *context, const struct operand *operand);

struct metric_result {
	enum metric_status status;
	double value; /* In the metric's unit; NaN unless METRIC_OK. */
	enum pmukit_threshold verdict;
	const char *cause; /* The reason of the operand that was unavailable, or NULL. */
	char reason[256];  /* Unless METRIC_OK. It names the operand: "cycles never ran". */
};

/* It keeps working values in the metric's list, so a list belongs to one thread at a time. */
void metric_evaluate(const struct metric *metric, metric_reader *read, void *context,
                     struct metric_result *result);
