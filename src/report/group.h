/* The rows of several events side by side, as perf shows a group. */
#pragma once

#include "report/report.h"

struct joined_row {
	struct row shown; /* With the first member's weights, which may be 0. */
	const struct row *members[];
};

/* Set the report, and zero the rest. */
struct event_group {
	const struct report *report;
	bool is_recorded;        /* If not, it is all the events of a recording with no groups. */
	VECTOR(uint32_t) events; /* Those that have samples. */
	VECTOR(struct joined_row *) rows;
	struct arena arena;
};

void event_group_free(struct event_group *group);

/* Without the settings' `is_group`, each event is alone. There are none unless `event` leads. */
MUST_CHECK struct pmukit_error *event_group_find(struct event_group *group, uint32_t event);
/* Fills the rows, in order and within the limit. */
MUST_CHECK struct pmukit_error *event_group_join(struct event_group *group);
void event_group_print_title(const struct event_group *group, FILE *out);
/* Adds each member's number for a field from SHOWN_OVERHEAD on. */
void event_group_add_numbers(const struct event_group *group, size_t row, enum shown_field field,
                             struct text *cell);
