/* perf's numbers for the ways to split counts. */
#pragma once

#include "measure/measurement.h"
#include "perfdata/counts.h"

/* A level above any that perf knows stands for the last. */
#define LAST_CACHE_LEVEL 5

uint64_t aggregation_code(enum aggregation aggregation);
/* AGGREGATE_ALL for a number that is not known. */
enum aggregation stored_aggregation(const struct count_reader *reader);
