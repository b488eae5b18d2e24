/* What a counter is called in results. */
#pragma once

#include "count/counters.h"

/* Marks a fallback to user code and a kind of core; and an uncore instance, unless `merge`. */
void counter_add_name(const struct counter *counter, bool merge, struct text *name);
/* For the sum of all the events that one name stands for. */
void counter_add_typed_name(const struct counter *counter, struct text *name);
