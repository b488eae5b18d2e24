/* What a counter is called in results. */
#pragma once

#include "count/counters.h"

/* Marks a fallback to user code and a kind of core; and an uncore instance, unless `merge`. */
void counter_add_name(const struct counter *counter, bool merge, struct text *name);
/* task-clock or cpu-clock, which count nanoseconds. */
bool event_is_clock(const struct event *event);
