/* Memory accesses counted into rows, in several groupings at once. Nothing here is rendered. */
#pragma once

#include "memory/latency.h"
#include "memory/mem_cells.h"
#include "profile/rows.h"

#define MOST_MEM_VIEWS 4

struct mem_cost {
	uint64_t samples, period;
	uint64_t type_only; /* Samples with a field but no address. */
	double wait;        /* Each sample's latency times its period. */
};

/* A row can have these, whatever it is grouped by. */
enum mem_trait {
	TRAIT_OBJECT,
	TRAIT_FIELD, /* One of that object's. */
	TRAIT_LEVEL,
	TRAIT_COUNT,
};

extern const enum sort_key mem_trait_keys[TRAIT_COUNT];

/* The value that has most of a row's period. A gap competes like any other. */
struct mem_heaviest {
	uint32_t label;
	uint64_t period;
};

/* What a row of the row engine has besides, since it is of memory accesses. */
struct mem_row {
	const struct row *row;
	struct mem_cost cost;
	struct mem_heaviest traits[TRAIT_COUNT];
	struct latency_summary latency;
};

struct mem_view {
	struct sort_order order;
	bool has_traits; /* Set it to have those of the rows, which costs time. */
	VECTOR(const struct mem_row *) sorted; /* By event, and then heaviest first. */

	struct row_table table;
	struct mem_row *rows; /* In the table's order. */
};

/* It goes with the stack that has its index. */
struct mem_cell {
	struct mem_cost cost;
	struct latency latencies;
};

struct mem_cause {
	const char *why;
	uint64_t samples;
};

/* Of the samples that the filters keep. */
struct mem_event {
	const char *name;
	enum access_method method;
	uint64_t unfiltered_samples;
	struct mem_cost cost;
	uint64_t outcomes[RECOVERED_UNKNOWN + 1];
	VECTOR(struct mem_cause) causes; /* Of RECOVERED_UNKNOWN, the commonest first. */
	uint64_t with_level, with_field;
	struct latency latencies;
	struct latency_summary latency;
};

struct mem_options {
	bool only_loads, only_stores;
	bool by_wait;       /* Order rows by their wait before their period. */
	uint64_t page_size; /* A power of two, or 0 for the architecture's usual one. */
};

/* Zero it, and set the views' orders. It must not move. */
struct mem_profile {
	struct mem_view views[MOST_MEM_VIEWS];
	size_t view_count;
	VECTOR(struct mem_event) events; /* By the recording's index. */
	struct mem_namer namer;
	struct access_stream stream;
	VECTOR(struct mem_cell) cells;
};

MUST_CHECK struct pmukit_error *mem_profile_read(struct mem_profile *profile,
                                                 struct analysis *analysis,
                                                 const struct filter *filter,
                                                 const struct mem_options *options);
void mem_profile_free(struct mem_profile *profile);

/* Makes a view's rows from the cells. */
MUST_CHECK struct pmukit_error *mem_view_build(struct mem_view *view,
                                               const struct mem_profile *profile, bool by_wait);

struct mem_row_span {
	const struct mem_row *const *rows;
	size_t count;
};

struct mem_row_span mem_view_rows(const struct mem_view *view, uint32_t event);
