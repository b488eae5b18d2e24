/* The spans of time that --time chooses. */
#pragma once

#include "base/vector.h"

/* In nanoseconds, both included. */
struct time_range {
	uint64_t from, until;
};

struct time_ranges VECTOR_OF(struct time_range);

/* Whether the text gives times as offsets or percentages, which need the recording's own range. */
bool time_ranges_are_relative(const char *text);
/*
 * "FROM,UNTIL" in seconds, each perhaps empty or a "+" offset; "10%-30%"; or "10%/2", the second
 * tenth. Several have spaces between them, or for percentages commas. The result is in order, with
 * no overlap.
 */
MUST_CHECK struct pmukit_error *time_ranges_parse(const char *text, struct time_range whole,
                                                  struct time_ranges *ranges);

/* From the first sample to the last. It reads the whole file. */
MUST_CHECK struct pmukit_error *recording_time_range(const char *path, struct time_range *whole);

/* A decimal number of units that are `unit` nanoseconds long, exactly. NULL if there is none. */
const char *scan_time(const char *string, uint64_t unit, uint64_t *nanoseconds);
