/* Visits the DIEs under one, each once and in the file's order, however the DWARF is damaged. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#define DEEPEST_DIE 512

/* What lies deeper than the limit is passed over. */
struct die_walk {
	unsigned depth;
	Dwarf_Die path[DEEPEST_DIE + 1]; /* The current one is `path[depth]`. */
};

void die_walk_start(struct die_walk *walk, const Dwarf_Die *root);
/* The next DIE, which is a child of the current one only if `enters`. NULL at the end. */
Dwarf_Die *die_walk_next(struct die_walk *walk, bool enters);
