/* The events and constants that Intel's metrics declare, as the kernel's formulas spell them. */
#pragma once

#include "catalog/entry.h"

struct perfmon_scope {
	const struct entry_context *context;
	struct json_object *metric;
	struct json_object *latencies; /* Intel's typical ones by event, or NULL. */
};

/* The object's member as text, or "". */
const char *perfmon_member(struct json_object *object, const char *key);

/* Both return false if there is no equivalent, and may then have added part of one. */
bool perfmon_add_constant(const struct perfmon_scope *scope, const char *name,
                          struct text *formula);
/* `is_tested` says that the formula asks here whether the event has a value. */
bool perfmon_add_event(const struct perfmon_scope *scope, const char *declaration, bool is_tested,
                       struct text *formula);
/* Adds the mean of an uncore event over its units. */
bool perfmon_add_unit_mean(const struct perfmon_scope *scope, const char *name,
                           struct text *formula);
