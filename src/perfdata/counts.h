/*
 * The files of `stat record`. They hold rounds: the running total of each event on each CPU and
 * thread, and then the time.
 */
#pragma once

#include "base/cursor.h"
#include "count/reading.h"
#include "machine/machine.h"
#include "perfdata/recording.h"

#define THREAD_NAME_SIZE 16

enum event_update {
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE,
	EVENT_UPDATE_CPUS = 3,
};

enum count_setting {
	SETTING_AGGREGATION,
	SETTING_INTERVAL,
	SETTING_SCALES,
	SETTING_CACHE_LEVEL,
	SETTING_COUNT,
};

enum round_type {
	ROUND_INTERVAL,
	ROUND_FINAL,
};

struct stored_thread {
	int tid; /* -1 for every task. */
	const char *name;
};

struct stored_unit {
	const char *name; /* NULL for none. */
	double scale;     /* 0 for none. */
};

struct stored_reading {
	uint32_t event, thread; /* Indexes. */
	int cpu;                /* -1 for wherever the thread ran. */
	struct reading total;
};

/* Set `recording`, and zero the rest. All of it is known once a round has been read. */
struct count_reader {
	struct recording *recording;
	VECTOR(struct stored_thread) threads;
	struct stored_unit *units; /* By event. */
	uint64_t settings[SETTING_COUNT];
	uint64_t settings_given; /* A bit for each. */

	size_t round; /* From 1. */
	VECTOR(struct stored_reading) readings;
	uint64_t time; /* Nanoseconds since counting began. */
	bool is_final; /* It is of a whole run, and no interval. */

	struct window window;
	size_t next_mark;
};

/* Then recording_read() refuses it to anything but a count_reader. */
bool recording_has_counts(const struct recording *recording);

/* A file with no whole round is an error. */
MUST_CHECK struct pmukit_error *count_reader_next(struct count_reader *reader, bool *has_round);
void count_reader_free(struct count_reader *reader);

/* The machine that made it, as far as its topology goes. NULL if the file has none. */
MUST_CHECK struct pmukit_error *recording_topology(const struct recording *recording,
                                                   struct machine **machine);
