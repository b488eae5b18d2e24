/*
 * The names that a just-in-time compiler lists in /tmp/perf-PID.map, a line each: "START SIZE name"
 * in hexadecimal. Its memory is reused, so a later line overrides what it overlaps.
 */
#pragma once

#include "symbol/span_history.h"
#include "symbol/symbols.h"

/* Zero-initialise it. */
struct jit_map {
	struct span_history history; /* Numbered as `entries` are. */
	VECTOR(const struct jit_map_entry *) entries;
	struct intern_table hit_numbers;
	VECTOR(struct symbol *) hit_symbols;
	uint64_t bytes_read;
	size_t lines, bad_lines, first_bad_line;
	struct arena arena;
};

void jit_map_free(struct jit_map *map);
/* Reads what the file has gained since the last call. If it still grows, its last line may wait. */
MUST_CHECK struct pmukit_error *jit_map_read(const char *path, bool still_grows,
                                             struct jit_map *map);
/* `*is_doubtful` says whether the map also has another name for the address. */
MUST_CHECK struct pmukit_error *jit_map_find(struct jit_map *map, uint64_t address,
                                             struct symbol **symbol, bool *is_doubtful);
