/* Reads the saved output of `perf stat` and `pmukit stat`: text, -x, -j and stat record's. */
#pragma once

#include "base/notice.h"
#include "base/text.h"

enum saved_status {
	SAVED_COUNTED,
	SAVED_NOT_COUNTED,   /* <not counted> */
	SAVED_NOT_SUPPORTED, /* <not supported> */
};

struct saved_count {
	const char *event; /* As the file spells it, less a needless " [cpu]". Equal names in a file
	                      are one pointer. */
	const char *unit;  /* "msec", "Joules" or "". */
	enum saved_status status;
	double value; /* As printed: in `unit`, and scaled for multiplexing. NaN unless counted. */
	double coverage; /* The share of the time that it had a counter, from 0 to 1. */
	double spread;   /* Under -r, the standard error of the mean over the mean. Else NaN. */
	size_t line;
	bool is_scaled; /* A kind of core's count may cover part of the time and yet be whole. */
	bool is_simulated;
	bool is_repeated; /* A sum with no value, since its rows repeat each core's count. */
};

/* How a run's counts are split, apart from time and cgroups. */
enum saved_split {
	SAVED_WHOLE,
	SAVED_BY_CPU,
	SAVED_BY_CORE,
	SAVED_BY_CLUSTER,
	SAVED_BY_CACHE,
	SAVED_BY_DIE,
	SAVED_BY_SOCKET,
	SAVED_BY_NODE,
	SAVED_BY_THREAD,
};

/* The counts of one interval, place and cgroup. */
struct saved_part {
	double time;        /* The interval's end in seconds. NaN without -I, and in a summary. */
	bool is_summary;    /* It repeats the sum of the intervals. */
	const char *place;  /* "CPU3", "S0-D0-C1", "bash-4711" or "". */
	const char *cgroup; /* Or "". */
	double duration;    /* The seconds that it covers, or NaN. */
	/* In the file's order. An event that was counted in several groups comes several times. */
	VECTOR(struct saved_count) counts;
};

struct saved_run {
	/* What follows "Performance counter stats for", without quotes, or "". */
	const char *title;
	const char *source; /* What a log puts before its lines, such as a rank or a host, or "". */
	unsigned repeats;   /* N of -r; 1 without it; 0 if there are spreads but N is not given. */
	/* Seconds, or NaN. With no line for it, `elapsed` is duration_time or the last interval's
	 * end. */
	double elapsed, user, system;
	double elapsed_spread; /* As a count's spread. */
	double peak_memory;    /* Bytes, or NaN. */
	enum saved_split split;
	VECTOR(struct saved_part) parts;
	/* The sum over intervals and places; over cgroups not, since they may hold each other. */
	VECTOR(struct saved_part)
	totals; /* One for each cgroup, so usually just one. Never empty. */
};

/* Zero-initialise it. */
struct saved_file {
	VECTOR(struct saved_run) runs; /* At least one. */
	/* The first line that seems to hold a count but was left out, or 0. Tell the user. */
	size_t unread_line;
	const char *simulator;  /* Its version and settings, under `stat --simulate`; else NULL. */
	struct notices notices; /* Tell the user these too. */
	struct intern_table strings;
};

void saved_file_free(struct saved_file *file);

enum saved_decimal {
	SAVED_DECIMAL_AUTO, /* By the file's evidence. An error names --decimal if there is none. */
	SAVED_DECIMAL_POINT,
	SAVED_DECIMAL_COMMA,
};

/* Reads a file or a pipe, or standard input for "-". A file with no counts is an error. */
MUST_CHECK struct pmukit_error *saved_read(const char *path, enum saved_decimal decimal,
                                           struct saved_file *file);

/* Its two steps, for a caller that must look at the bytes first. The second changes them. */
MUST_CHECK struct pmukit_error *saved_read_bytes(const char *path, struct text *bytes);
MUST_CHECK struct pmukit_error *saved_parse(struct text *bytes, const char *path,
                                            enum saved_decimal decimal, struct saved_file *file);

struct saved_count_vector VECTOR_OF(const struct saved_count *);

/* Replaces `best` with one count for each name in the part: the first with the best coverage. */
MUST_CHECK struct pmukit_error *saved_best_counts(const struct saved_part *part,
                                                  struct saved_count_vector *best);
/* Nanoseconds in one of a unit of time, such as 1e6 for "msec". 0 for any other unit. */
double saved_unit_nanoseconds(const char *unit);
