/* Vendor files read into memory, with what is wrong in them. Zero-initialise it. */
#pragma once

#include "base/intern.h"
#include "base/text.h"
#include "catalog/catalog.h"

#define MAX_TREE_FILE_SIZE ((size_t)16 << 20)
#define MAX_TREE_SIZE ((size_t)512 << 20)
#define MAX_TREE_FILES 10000
#define MAX_TREE_ENTRIES 250000
#define MAX_ENTRY_NAME_LENGTH 255
#define MAX_TREE_FINDINGS 100000
/* Folders below an architecture's. */
#define MAX_TREE_DEPTH 4

struct origin {
	const char *file;
	size_t number; /* The entry's place in the file, or the row's line, from 1; 0 if neither. */
	const char *name; /* "" if it has none. */
};

enum finding_kind {
	FINDING_BAD_WIDTH,
	FINDING_MALFORMED,
	FINDING_UNKNOWN_KEY,
	FINDING_REPEATED_NAME,
	FINDING_MISSING_EVENT,
	FINDING_MAPFILE,
	FINDING_SKIPPED,
};

enum severity {
	SEVERITY_NOTE,    /* Sound input that is left out. */
	SEVERITY_WARNING, /* A fault that changes no event's code. */
	SEVERITY_ERROR,   /* A fault that would give wrong numbers. */
};

struct finding {
	enum finding_kind kind;
	enum severity severity;
	struct origin origin;
	const char *message;
};

/* Events and metrics start with the same members, so one function can sort either. */
struct tree_key {
	struct origin origin;
	const char *pmu, *compat;
	size_t order;
};

struct tree_event {
	struct tree_key key;
	struct catalog_event event;
};

struct tree_metric {
	struct tree_key key;
	struct catalog_metric metric;
};

struct tree_model {
	enum arch arch;
	const char *name;   /* "" for the architecture's system events. */
	const char *folder; /* Where its files are. */
	size_t index;
	VECTOR(struct tree_event) events;
	VECTOR(struct tree_metric) metrics;
};

struct tree_row {
	const char *pattern;
	const struct tree_model *model;
};

struct tree {
	struct arena arena;
	VECTOR(struct tree_model *) models;
	VECTOR(struct tree_row) rows;
	VECTOR(struct finding) findings;
	/* Arm's standard events, which its driver publishes whether a model lists them or not. */
	struct intern_table arm_driver_events;
	/* Intel's tree holds every CPU and is not the user's to mend, so no entry refuses it. */
	bool drops_faulty_entries;
	size_t file_count, byte_count, entry_count;
};

void tree_free(struct tree *tree);

/*
 * Reads a kernel tree (from its root down to one architecture's folder) or a perfmon tree, once for
 * each `struct tree`. Entries end up sorted, and the last of a repeated name is kept. A fault in an
 * entry is a finding; a file that cannot be read at all is an error.
 */
MUST_CHECK struct pmukit_error *tree_read(struct tree *tree, const char *folder);
/* Puts `earlier` under `tree`, which then points into it. */
MUST_CHECK struct pmukit_error *tree_underlay(struct tree *tree, const struct tree *earlier);
/* Replaces `file` with the compiled form. */
MUST_CHECK struct pmukit_error *tree_compile(const struct tree *tree, const char *source,
                                             uint64_t import_time, struct text *file);

struct tree_model *tree_find_model(const struct tree *tree, enum arch arch, const char *name);
/* Finds or adds it. */
MUST_CHECK struct pmukit_error *tree_model(struct tree *tree, enum arch arch, const char *name,
                                           struct tree_model **model);
MUST_CHECK struct pmukit_error *tree_add_row(struct tree *tree, const char *pattern,
                                             const struct tree_model *model);
MUST_CHECK struct pmukit_error *tree_add_event(struct tree_model *model, struct origin origin,
                                               const struct catalog_event *event);
MUST_CHECK struct pmukit_error *tree_add_metric(struct tree_model *model, struct origin origin,
                                                const struct catalog_metric *metric);
/* Sorts the entries, and reports and drops the repeated ones. */
MUST_CHECK struct pmukit_error *tree_settle(struct tree *tree, struct tree_model *model);
/* In a settled model: any event of that name, or NULL. */
const struct catalog_event *tree_find_event(const struct tree_model *model, const char *name);
bool tree_is_arm_driver_event(const struct tree *tree, const char *name);
bool tree_has_metric(const struct tree_model *model, const char *name);

MUST_CHECK PRINTF_LIKE(5, 6) struct pmukit_error *tree_report(struct tree *tree,
                                                              enum finding_kind kind,
                                                              enum severity severity,
                                                              struct origin origin,
                                                              const char *format, ...);
/* Appends "file: entry 3 (NAME): message". */
void finding_format(const struct finding *finding, struct text *text);
