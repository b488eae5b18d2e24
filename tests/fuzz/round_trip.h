/* That an event's description means the same event. */
#pragma once

#include "event/describe.h"
#include <string.h>

/*
 * A description names its PMU, where a raw code has the raw type; and on a named PMU a generic name
 * is the driver's alias, which has the code that the generic event would be mapped to.
 */
static inline bool same_event(const struct event *a, const struct event *b)
{
	struct perf_event_attr attr = a->attr;

	if (b->source)
		attr.type = b->attr.type;
	if (b->source && b->kind != EVENT_PMU && (b->attr.config >> 32 || b->core_type_unknown)) {
		attr.config = b->attr.config;
		attr.config1 = b->attr.config1;
	}
	/* Attrs start zeroed, so their padding compares equal. */
	// NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c)
	return !memcmp(&attr, &b->attr, sizeof(attr)) && a->source == b->source &&
	       a->config3 == b->config3 && a->per_core == b->per_core &&
	       a->flags.max_precise == b->flags.max_precise &&
	       a->flags.sample_read == b->flags.sample_read &&
	       a->hardware.status == b->hardware.status && a->hardware.code == b->hardware.code &&
	       a->hardware.extra == b->hardware.extra &&
	       !strcmp(a->sampling_terms, b->sampling_terms) &&
	       !strcmp(a->unencoded_terms, b->unencoded_terms);
}

/* A description may mean one event on each kind of core, and the original must be among them. */
static inline bool description_gives(struct platform *platform, const char *description,
                                     const struct event *original)
{
	AUTO(event_list_free) struct event_list list = { 0 };

	pmukit_error_free(event_list_parse(&list, platform, description));
	vector_for_each(event, &list.events)
		if (same_event(event, original))
			return true;
	return false;
}
