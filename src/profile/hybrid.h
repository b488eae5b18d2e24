/*
 * A CPU with several kinds of core has a PMU for each, so a recording of cycles holds an event for
 * each: cpu_core/cycles/ and cpu_atom/cycles/. Merged, they are one event whose period is their
 * sum.
 */
#pragma once

#include "profile/named_stacks.h"

struct hybrid_part {
	struct event_total recorded;
	const char *core;  /* Its PMU's name, or NULL if that is not a kind of core. */
	uint32_t merged;   /* The merged event that it belongs to. */
	const char *name;  /* That event's name. */
	bool has_partners; /* If not, that event is this one unchanged. */
};

/* Zero it. It points into the stacks. */
struct hybrid {
	VECTOR(struct hybrid_part) parts; /* By the recording's event. */
	bool has_cores, has_partners;     /* Whether any part has. */
};

/* Pairs the events up by name, and gives each stack its `core`. Raw codes are never paired. */
MUST_CHECK struct pmukit_error *hybrid_find(struct hybrid *hybrid, struct named_stacks *named,
                                            const struct recording_header *header);
/* Renumbers the events, and those of the stacks. */
MUST_CHECK struct pmukit_error *hybrid_merge(const struct hybrid *hybrid,
                                             struct named_stacks *named);
void hybrid_free(struct hybrid *hybrid);
