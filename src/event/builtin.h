/* The names that mean the same on every machine: generic, cache, software and tool events. */
#pragma once

#include "event/event.h"

struct builtin_event {
	const char *name;
	const char *alias; /* "" if it has none. */
	enum event_kind kind;
	uint64_t config;
	const char *description;
};

/* All but the cache events; the last entry has no name. */
extern const struct builtin_event builtin_events[];

const struct builtin_event *builtin_find(const char *name);

/* attr.config from any of perf's spellings, such as "LLC-load-misses" and "l1d-read-miss". */
bool cache_event_parse(const char *name, uint64_t *config);
/* Appends perf's usual spelling. Returns false for a combination that perf does not name. */
bool cache_event_name(uint64_t config, struct text *name);

static inline uint64_t cache_event_config(unsigned cache, unsigned operation, unsigned result)
{
	return cache | operation << 8 | result << 16;
}
