/*
 * The names that a just-in-time compiler lists in /tmp/perf-PID.map, a line each: "START SIZE name"
 * in hexadecimal. Its memory is reused, so a later line overrides what it overlaps.
 */
#pragma once

#include "base/text.h"
#include "symbol/symbols.h"

/* Zero-initialise it. */
struct jit_map {
	struct text text;
	VECTOR(struct symbol) symbols;
	VECTOR(struct jit_piece) pieces;
	size_t bad_lines, first_bad_line;
};

void jit_map_free(struct jit_map *map);
MUST_CHECK struct pmukit_error *jit_map_read(const char *path, struct jit_map *map);
struct symbol *jit_map_find(const struct jit_map *map, uint64_t address);
