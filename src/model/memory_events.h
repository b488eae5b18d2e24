/* The events with which each CPU samples data addresses and their sources. */
#pragma once

#include "model/platform.h"

/* What IBS's ldlat term takes. It then leaves out everything but loads. */
#define IBS_LOWEST_LATENCY 128
#define IBS_HIGHEST_LATENCY 2048

struct memory_event {
	const struct event_source *source;
	const char *name;   /* "" for a PMU that has only one event. */
	const char *leader; /* An event that must come before it in a group, or NULL. */
	bool samples_loads, samples_stores;
	const char *precision; /* The modifier that it needs to give addresses, or "". */
	bool has_latency;      /* The ldlat term leaves out quicker loads. */
	bool can_filter;       /* With the swfilt term it can leave the kernel out. */
	const char *caveat;    /* May be NULL. */
};

struct memory_event_vector VECTOR_OF(struct memory_event);

/* Appends those of every kind of core, whether or not the kernel shows their PMU. */
MUST_CHECK struct pmukit_error *memory_events_find(struct platform *platform,
                                                   struct memory_event_vector *events);
/* Why the architecture has none; NULL if that depends on the CPU. */
const char *memory_events_absence(enum arch arch);
/* Whether that CPU's samples never show a HITM, so that the lack of one means nothing. */
bool memory_events_hide_hitm(enum arch arch, const char *cpu_id);
