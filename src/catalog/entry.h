/* One object of a vendor's JSON file: its keys, and the event or metric that they describe. */
#pragma once

#include "base/json_object.h"
#include "catalog/tree.h"

enum entry_key {
	/* These make up the event's code. */
	KEY_EVENT_CODE,
	KEY_CONFIG_CODE,
	KEY_EVENT_ID_CODE,
	KEY_EXT_SEL,
	KEY_UMASK,
	KEY_UMASK_EXT,
	KEY_COUNTER_MASK,
	KEY_EDGE_DETECT,
	KEY_INVERT,
	KEY_ANY_THREAD,
	KEY_EQUAL,
	KEY_PORT_MASK,
	KEY_FC_MASK,
	KEY_NODE_TYPE,
	KEY_READ_WRITE_MASK,
	KEY_ALL_CORES,
	KEY_ALL_SLICES,
	KEY_SLICE_ID,
	KEY_THREAD_MASK,
	KEY_MSR_INDEX,
	KEY_MSR_VALUE,
	KEY_FILTER,
	KEY_FILTER_VALUE,
	CODE_KEY_COUNT,

	KEY_UNIT = CODE_KEY_COUNT,
	KEY_EVENT_NAME,
	KEY_STANDARD_EVENT,
	KEY_COMPAT,
	KEY_BRIEF_DESCRIPTION,
	KEY_PUBLIC_DESCRIPTION,
	KEY_ERRATA,
	KEY_PERIOD,
	KEY_SCALE_UNIT,
	KEY_COUNTER,
	KEY_COUNTER_SMT_OFF,
	KEY_COUNTER_TYPE,
	KEY_PEBS,
	KEY_PRECISE,
	KEY_TAKEN_ALONE,
	KEY_DATA_ADDRESS,
	KEY_PER_PACKAGE,
	KEY_DEPRECATED,
	KEY_METRIC_NAME,
	KEY_METRIC_FORMULA,
	KEY_METRIC_THRESHOLD,
	KEY_METRIC_GROUP,
	KEY_AGGREGATION,
	KEY_COUNTER_TOTAL,
	ENTRY_KEY_COUNT,
};

struct entry {
	struct origin origin;
	const char *values[ENTRY_KEY_COUNT]; /* NULL if absent. */
	bool unusable;                       /* A finding says why. */
};

/* What a file's entries share. */
struct entry_context {
	struct tree *tree;
	struct tree_model *model;
	const char *topic;
	const char *core_pmu; /* For entries with no Unit. */
	bool is_perfmon;
};

/* Counts text that was read, or that grew out of what was read, against the limit. */
MUST_CHECK struct pmukit_error *tree_count_bytes(struct tree *tree, const char *path, size_t count);
/* Reads a text file of the tree within the tree's limits, less any byte order mark. */
MUST_CHECK struct pmukit_error *tree_read_text(struct tree *tree, const char *path,
                                               struct text *contents);
/* `*root` is an array or an object. */
MUST_CHECK struct pmukit_error *tree_read_json(struct tree *tree, const char *path,
                                               struct json_object **root);
/* The array in `root`: itself, or its member `key`. Counts its entries against the limit. */
MUST_CHECK struct pmukit_error *tree_entries(struct tree *tree, const char *path,
                                             struct json_object *root, const char *key,
                                             struct json_object **array);

const char *entry_key_name(enum entry_key key);
/* Set the origin's file and number, and zero the rest. The values live in the tree's arena. */
MUST_CHECK struct pmukit_error *entry_read(struct tree *tree, struct json_object *object,
                                           struct entry *entry);
/* Adds the entry's event, its metric or both to the model, or reports why not. */
MUST_CHECK struct pmukit_error *entry_add(const struct entry_context *context, struct entry *entry);

/* Reports a value that is not `expected`, and marks the entry unusable. */
MUST_CHECK struct pmukit_error *entry_malformed(struct tree *tree, struct entry *entry,
                                                enum entry_key key, const char *expected);
/* The number, or the first of a list of them; 0 if the key is absent or malformed. */
MUST_CHECK struct pmukit_error *entry_number(struct tree *tree, struct entry *entry,
                                             enum entry_key key, uint64_t *value);
/* Fills in the event's terms and counters, given its name and PMU. */
MUST_CHECK struct pmukit_error *entry_encode(const struct entry_context *context,
                                             struct entry *entry, struct catalog_event *event);
