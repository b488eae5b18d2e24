/* The events with which each CPU samples data addresses and their sources. */
#pragma once

#include "model/platform.h"

struct memory_event {
	const struct event_source *source;
	const char *name;   /* "" for a PMU that has only one event. */
	const char *leader; /* An event that must come before it in a group, or NULL. */
	bool samples_loads, samples_stores;
	bool is_precise;    /* It gives addresses only at a precise level above 0. */
	bool has_latency;   /* The ldlat term leaves out quicker loads. */
	const char *caveat; /* May be NULL. */
};

struct memory_event_vector VECTOR_OF(struct memory_event);

/* Appends those of every kind of core, whether or not the kernel shows their PMU. */
MUST_CHECK struct pmukit_error *memory_events_find(struct platform *platform,
                                                   struct memory_event_vector *events);
/* Why the architecture has none; NULL if that depends on the CPU. */
const char *memory_events_absence(enum arch arch);
