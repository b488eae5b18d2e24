/* The things that are compared, and what was measured of each. */
#pragma once

#include "base/intern.h"
#include "measure/value.h"
#include "run/costs.h"
#include "stats/change.h"

#define WALL_TIME "wall-time"
#define PEAK_MEMORY "peak-memory"
#define MOST_RUNS 100000
/* Simulated counts that differ by less than this fraction are the same. */
#define SAME_COUNT 1e-4

struct measure {
	const char *name, *unit;
	double step;        /* See struct change_method. */
	double coverage;    /* The least share of a run for which it was counted. */
	const char *reason; /* NULL, or why some run has no value, which spoils them all. */
	const char *note;
	const char *modifiers; /* Of a metric from saved counts, such as "u"; else NULL. */
	bool is_named;         /* By -e or -M. */
	bool is_metric;
	enum direction better;
	VECTOR(double) values;
	struct observations summary; /* In place of the values, if a file has only their mean. */
};

struct compare_side {
	const char *label;
	const char *path;      /* NULL for a command to run. Sides of one file share the pointer. */
	const char *simulator; /* NULL if it was measured. */
	struct costs_vector costs; /* From the simulator, or from samples. */
	/* A quick second run, in which the simulator counted only jumps, took the same path. */
	bool repeats_jumps;
	double jump_spread; /* The fraction by which they differed. */
	uint64_t jumps;     /* Of its last simulated run. */
	size_t runs;
	size_t unread_line; /* See struct saved_file. */
	bool leaves_processes;
	bool resolves_metrics; /* The measures of -M are marked as named. */
	VECTOR(struct measure) measures;
	struct intern_table names; /* In lower case. An id is an index in `measures`. */
};

/* The first is the baseline. Zero-initialise it. */
struct sides {
	VECTOR(struct compare_side) list;
	struct arena arena;
};

void sides_free(struct sides *sides);
MUST_CHECK struct pmukit_error *sides_add(struct sides *sides, struct compare_side side);

/* The model of an event's value, or with `metric` of a metric's. */
struct measure measure_of(const struct pmukit_value *value, const struct metric *metric);
struct measure *side_find(const struct compare_side *side, const char *name);
/*
 * Adds one run's value to the measure of the model's name, or if the model has a reason, that.
 * Strings are copied.
 */
MUST_CHECK struct pmukit_error *side_record(struct compare_side *side, struct arena *arena,
                                            const struct measure *model, double value);
/* Whether its runs agree so closely that more of them would add nothing; and by how much they
 * differ. */
bool measure_repeats(const struct measure *measure, double *spread);
/* Whether its simulated counts show that it starts threads. */
bool side_has_threads(const struct compare_side *side);
/* How many simulated runs must agree to show that it repeats itself. */
size_t side_runs_to_repeat(const struct compare_side *side);
struct observations measure_observations(const struct measure *measure);
