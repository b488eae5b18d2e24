/* Lists of events, metrics and CPU models: collect all, keep those that match, write them. */
#pragma once

#include "model/platform.h"
#include "output/table.h"

/* What perf's class words select, as bits. */
enum list_class {
	CLASS_HARDWARE = 1 << 0,
	CLASS_CACHE = 1 << 1,
	CLASS_SOFTWARE = 1 << 2,
	CLASS_PMU = 1 << 3,
	CLASS_TRACEPOINT = 1 << 4,
	CLASS_METRIC = 1 << 5,
	CLASS_METRIC_GROUP = 1 << 6,
};

#define METRIC_CLASSES (CLASS_METRIC | CLASS_METRIC_GROUP)
#define NAME_WIDTH_LIMIT 48

/* Strings are never NULL. */
struct list_entry {
	enum list_class class;
	const char *name;
	const char *alias;
	const char *selector; /* What to give to -e. */
	const char *pmu;      /* Without its instance number. */
	const char *topic;
	const char *description;
	const char *long_description;
	const char *encoding;
	const char *approximation;
	const char *errata;
	const char *unit;
	double scale;
	size_t instances;
	unsigned precise;
	bool has_data_address;
	bool deprecated;
	bool unconfirmed; /* A generic or cache name on a CPU for which pmukit has no table. */
	bool unexposed;   /* The CPU has its PMU, but this live machine does not show it. */
};

/* Zero-initialise it. The platform must outlive it. */
struct listing {
	VECTOR(struct list_entry) entries;
	struct arena arena;
};

void listing_free(struct listing *listing);
/* Adds the events of `classes`, except for tracepoints. */
MUST_CHECK struct pmukit_error *listing_add_events(struct listing *listing,
                                                   struct platform *platform, unsigned classes);
MUST_CHECK struct pmukit_error *listing_add_tracepoints(struct listing *listing,
                                                        struct platform *platform);
/* Orders by class, topic, PMU and name, and merges the instances of a PMU. */
void listing_sort(struct listing *listing);

struct list_filter {
	unsigned classes; /* 0 if no class word was given. */
	struct string_vector words;
	const char *topic;
	bool deprecated;
};

/* A class word widens the filter, and any other narrows it. `words` ends with NULL. */
MUST_CHECK struct pmukit_error *list_filter_set(struct list_filter *filter, char *const *words,
                                                bool metrics);
bool list_filter_keeps(const struct list_filter *filter, const struct list_entry *entry);
/* A glob that covers `string`, or else a part of it, in any letter case. */
bool word_matches(const char *word, const char *string);
/* The same for a description, where only a glob that starts with * is tried. */
bool word_matches_prose(const char *word, const char *prose);

MUST_CHECK struct pmukit_error *listing_find(struct platform *platform,
                                             const struct list_filter *filter,
                                             struct listing *listing, struct notices *notices);

/* A row of a long listing, unless the value is "". */
void add_detail(struct table *table, const char *label, const char *value);

struct list_request {
	struct list_filter filter;
	bool detailed, no_descriptions;
	bool only_names;   /* On one line. */
	bool is_like_perf; /* JSON has its keys, and each line of text its kind of event. */
	struct output output;
	struct notices notices; /* They say why a list is empty or short. */
};

MUST_CHECK struct pmukit_error *list_events(struct platform *platform,
                                            struct list_request *request);
MUST_CHECK struct pmukit_error *list_metrics(struct platform *platform,
                                             struct list_request *request);
/* The models whose name, architecture or ids match every word. */
MUST_CHECK struct pmukit_error *list_cpus(char *const *words, struct list_request *request);
