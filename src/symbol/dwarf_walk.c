#include "symbol/dwarf_walk.h"

void die_walk_start(struct die_walk *walk, const Dwarf_Die *root)
{
	walk->depth = 0;
	walk->path[0] = *root;
}

Dwarf_Die *die_walk_next(struct die_walk *walk, bool enters)
{
	Dwarf_Die *die = &walk->path[walk->depth];
	const char *latest = die->addr;

	if (enters && walk->depth < DEEPEST_DIE && dwarf_child(die, die + 1) == 0)
		return &walk->path[++walk->depth];
	/* A DW_AT_sibling that leads back among the children would double the work at each level.
	 */
	for (; walk->depth; walk->depth--, die--)
		if (dwarf_siblingof(die, die) == 0 && (const char *)die->addr > latest)
			return die;
	return NULL;
}
