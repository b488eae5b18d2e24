/* Measures the self-test's loops with one event, on the calling thread. */
#pragma once

#include "event/event.h"
#include "selftest/loops.h"

struct meter {
	struct machine *machine;
	const struct event *event;
	struct loops *loops;
	enum loop_kind loop;
	struct text *reason; /* Where a function returns NAN, it appends why. */
};

/* Events in each step of the loop. */
double meter_count(const struct meter *meter);
/* Samples in each period. */
double meter_samples(const struct meter *meter);
/* The median number of events between an overflow and its interrupt. */
double meter_skid(const struct meter *meter);
/* The share of a precise event's samples that are on the loop's branch. */
double meter_precision(const struct meter *meter);
