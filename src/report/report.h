/* A profile of one recording or of several, in each of its formats. */
#pragma once

#include "output/table.h"
#include "profile/hybrid.h"
#include "profile/merge.h"
#include "profile/profile.h"
#include "profile/spikes.h"
#include "report/trace_keys.h"
#include "wall/wall.h"

enum tree_style {
	TREE_GRAPH,
	TREE_FRACTAL,
	TREE_FLAT,
	TREE_FOLDED,
	TREE_NONE
};
enum tree_value {
	TREE_PERCENT,
	TREE_PERIOD,
	TREE_COUNT
};

enum tree_grain {
	TREE_FUNCTION,
	TREE_LINE,
	TREE_ADDRESS
};

struct tree_settings {
	enum tree_style style;
	enum tree_value value;
	enum tree_grain grain;
	double threshold; /* In percent. */
	bool from_callers;
};

/* A column of text: a sort key, or one of these. */
enum shown_field {
	SHOWN_OVERHEAD = KEY_COUNT,
	SHOWN_CHILDREN,
	SHOWN_SAMPLES,
	SHOWN_PERIOD,
	SHOWN_FIELD_COUNT,
};

struct field_list {
	unsigned char items[SHOWN_FIELD_COUNT];
	size_t count;
};

static inline bool field_list_has(const struct field_list *list, unsigned field)
{
	return memchr(list->items, (int)field, list->count);
}

struct report_settings {
	enum output_format format;
	struct sort_order order;
	struct stack_options stacks;
	struct tree_settings tree;
	struct wall_options wall;
	const char *event;         /* The one to fold. NULL means the first that has samples. */
	const char *symbol_part;   /* Only rows with this in their symbol, unless it is NULL. */
	const char *parent;        /* The pattern for KEY_PARENT. */
	bool needs_parent;         /* Rows without one are left out. */
	bool shows_modes;          /* Columns for the kernel's and the user's part of a row. */
	struct field_list fields;  /* Empty for the usual columns. */
	struct field_list ranking; /* What the rows are ordered by. Empty for the heaviest first. */
	struct field_list hidden;  /* Keys that have no column in text. */
	bool is_hierarchy, is_group;
	int deciding_member; /* Of a group: it orders and limits the rows. */
	double percent_limit;
	bool children;
	bool is_relative;  /* Percentages are of what the filters keep. */
	bool merges_cores; /* On a hybrid CPU. */
	bool show_samples, show_period, quiet;
	bool header, header_only, stats;
	bool thread_counts;     /* After the rows. */
	bool run_queue, spikes; /* In place of the rows. */
	bool no_source;         /* A page then holds no source text and no instructions. */
	bool keeps_profile;     /* For annotating. Wall time has none. */
};

struct folded_line {
	const char *stack;
	uint64_t period;
};

/* One event's stacks, from any number of recordings. */
struct folded {
	char *event;
	size_t recordings; /* Those that have the event. */
	VECTOR(struct folded_line) lines;
	struct intern_table stacks, other_events;
};

struct mode_periods {
	uint64_t kernel, user;
};

/* Zero it, and set the notices. It must not move. */
struct report {
	struct report_settings settings;
	struct notices *notices;
	struct analysis *analysis; /* NULL in a report on several, which has no stacks. */
	struct profile *profile;
	struct named_stacks named;
	struct trace_keys trace_keys;
	struct wall_summary wall;
	struct spikes spikes;
	struct hybrid hybrid;
	struct row_table table;
	uint32_t *tree_places;      /* By site, if trees are finer than functions. */
	struct mode_periods *modes; /* By row, if they are shown. */
	struct merge merge;
	struct string_vector files; /* Empty in a report on one. */
	struct folded folded;
	uint64_t lost_samples;
	bool is_unwound;
};

/* Counts a recording as the settings say. The report points into the analysis. */
MUST_CHECK struct pmukit_error *report_read(struct report *report, struct analysis *analysis,
                                            const struct filter *filter);
/* In place of reading and finishing, as often as is wanted: the rows of what a profile has now. */
MUST_CHECK struct pmukit_error *
report_take_snapshot(struct report *report, struct analysis *analysis, struct profile *profile);
/* Adds a report that has been read to one on several. Of the part, only `path` must last. */
MUST_CHECK struct pmukit_error *report_add(struct report *report, struct report *part,
                                           const char *path);
/* After either of those: makes the rows, and adds the last notices. */
MUST_CHECK struct pmukit_error *report_finish(struct report *report);
MUST_CHECK struct pmukit_error *report_write(struct report *report, const struct output *output);
void report_free(struct report *report);

/* Whether anything that it shows comes from symbols. */
bool report_uses_symbols(const struct report *report);
bool recording_has_groups(const struct recording_header *header);
