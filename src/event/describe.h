/* From bits back to words: an event's fields, perf's spelling of it, and the names behind a code.
 */
#pragma once

#include "event/event.h"

struct event_field {
	const struct pmu_format *format;
	uint64_t value;
};

struct event_field_vector VECTOR_OF(struct event_field);

/* Appends the PMU's non-zero fields in bit order; for a generic name, those of its real code. */
MUST_CHECK struct pmukit_error *event_fields(const struct event *event,
                                             struct event_field_vector *fields);

/* The register that takes the event's `hardware.extra`, such as "offcore response"; or NULL. */
const char *event_extra_register(const struct event *event);

/* Appends a selector that gives perf the same attr on that machine, with no need for event tables.
 */
void event_perf_string(const struct event *event, struct text *text);

/* Named events by their encoding, built for each source on first use. Set `platform` only. */
struct code_names {
	struct platform *platform;
	VECTOR(struct source_codes) sources;
};

struct coded_name {
	uint64_t code, extra;
	const char *name;
	const char *description;
	int rank; /* Lower is a better label: vendor's names, then sysfs's, then outdated ones. */
};

struct coded_name_vector VECTOR_OF(struct coded_name);

void code_names_free(struct code_names *names);
/* Appends the source's events with this config and config1, the best label first. */
MUST_CHECK struct pmukit_error *code_names_find(struct code_names *names,
                                                const struct event_source *source, uint64_t code,
                                                uint64_t extra, struct coded_name_vector *found);
