/* Sort keys from tracepoints: the line that script prints, and single fields. */
#pragma once

#include "profile/sort_keys.h"

/* Zero it. It must not move. */
struct trace_keys {
	struct analysis *analysis;
	struct tracepoints *tracepoints;
	bool has_line;
	size_t field_count;
	const char *column_names[MOST_TRACE_FIELDS];
	struct trace_key {
		const char *name; /* Events' fields of one name share a key. */
		bool is_raw;
		bool *is_of_event;
	} fields[MOST_TRACE_FIELDS];
	struct intern_table traces; /* The line and then the fields, each with its NUL. */
	struct text line, values;
	uint64_t bytes;
	struct arena arena;
};

void trace_keys_free(struct trace_keys *keys);

/*
 * Fills `found` with the keys that a word stands for: "trace_fields", or "[EVENT.]FIELD[/raw]",
 * where EVENT is part of a name or %N, and FIELD may be *. There may be none.
 */
MUST_CHECK struct pmukit_error *trace_keys_find(struct trace_keys *keys, struct analysis *analysis,
                                                const char *word, bool is_raw,
                                                struct sort_order *found);
/* If the order has any, it makes the counting keep their values apart. */
MUST_CHECK struct pmukit_error *trace_keys_prepare(struct trace_keys *keys,
                                                   struct analysis *analysis,
                                                   const struct sort_order *order,
                                                   struct profile_options *counting);
/* After the counting. */
MUST_CHECK struct pmukit_error *trace_keys_name(const struct trace_keys *keys,
                                                struct named_stacks *named);
/* For the key of a field. */
bool trace_key_is_of(const struct trace_keys *keys, enum sort_key key, uint32_t event);
