#pragma once

#include "base/text.h"
#include "perfdata/format.h"

/* Appends the fields that are not 0, as "type: 1, size: 128, sample_type: IP|TID". */
void attr_describe(const struct perf_event_attr *attr, struct text *text);
