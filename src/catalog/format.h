/*
 * The compiled file, version 1. Users keep such files across upgrades, so a change here needs a new
 * version and a reader for this one.
 *
 *	header | models | rows | strings | for each model: terms, events, slots, metrics | NUL
 *	`------- index -------------'
 *
 * Numbers are little-endian. A string is its distance from `strings`, and any other offset counts
 * from the start of the file, whose last byte ends every string. The index holds all that finding
 * a model needs, its strings included, so opening reads only that.
 */
#pragma once

#include "base/scan.h"
#include <endian.h>

#define LAYER_MAGIC "PMUKCAT"
#define LAYER_VERSION 1

#define PACKED __attribute__((packed))

struct stored_array {
	uint32_t offset, count;
} PACKED;

struct stored_header {
	char magic[8];
	uint32_t version;
	uint64_t index_checksum; /* From the next field to index_size. */
	uint64_t body_checksum;  /* From index_size to size. */
	uint32_t index_size, size;
	uint64_t import_time; /* Nanoseconds since 1970; 0 in the installed file. */
	uint32_t strings;
	uint32_t source;
	struct stored_array models, rows;
} PACKED;

/* The model named "" holds an architecture's system events. */
struct stored_model {
	uint32_t arch_name, name;
	struct stored_array events; /* By name, PMU and compat. */
	/* A power of two of them, probed linearly: 1 + the first event of a name, or 0. */
	struct stored_array slots;
	struct stored_array metrics;
} PACKED;

/* A mapfile row. The first that matches wins. */
struct stored_row {
	uint32_t pattern, model_index;
} PACKED;

struct stored_term {
	uint32_t field;
	uint64_t value;
} PACKED;

enum stored_flag {
	STORED_NAME_CONTINUES = 1, /* The next event has the same name. */
	STORED_TAKEN_ALONE = 2,
	STORED_DATA_ADDRESS = 4,
	STORED_PER_PACKAGE = 8,
	STORED_DEPRECATED = 16,
};

struct stored_event {
	uint32_t name, pmu, compat, topic, description, long_description, errata, unit;
	uint32_t terms;
	uint8_t term_count, precise, flags, reserved;
	uint64_t period;
	uint64_t scale; /* The bits of an IEEE 754 double. */
	uint64_t general_counters, general_counters_smt_off, fixed_counters;
} PACKED;

struct stored_metric {
	uint32_t name, pmu, compat, formula, threshold, groups;
	uint32_t description, long_description, unit, aggregation;
	uint64_t scale;
} PACKED;

union double_bits {
	double value;
	uint64_t bits;
};

/* Both are part of the format. The first ignores letter case. */
uint32_t stored_name_hash(const char *name);
uint64_t stored_checksum(const void *bytes, size_t size);
