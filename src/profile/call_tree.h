/*
 * The callers or callees of a row. A tree is grown from the row's distinct stacks when it is
 * wanted, and a branch that is too light is never entered.
 */
#pragma once

#include "profile/rows.h"

struct call_node {
	struct weight total;
	struct weight ending; /* Of the stacks that go no further. */
	uint32_t place;
	uint32_t parent;
	uint32_t first_child, child_count; /* The heaviest first, then by name. */
};

struct call_tree_options {
	bool from_callers;   /* From the outermost frame inwards. */
	double least_period; /* Of a node. */
	double least_share;  /* Of what its parent's children weigh together, from 0 to 1. */
	const uint32_t *site_places; /* Unless NULL, they stand for the sites' own. */
};

/* Zero it. */
struct call_tree {
	/* The latest tree. The first node is its root, which stands for the row and has no place.
	 */
	VECTOR(struct call_node) nodes;

	const struct row_table *table;
	struct call_tree_options options;
	struct row_span rows;
	uint32_t **row_stacks;
	struct stack_cursor *cursors, *spare_cursors;
	struct place_tally *tallies;  /* By place. */
	struct collector *collectors; /* By group. */
	VECTOR(uint32_t) places_met;
	VECTOR(struct pending_node) pending;
	struct arena arena;
};

/* Finds the stacks of all these rows in one pass. It may be called again for the same table's other
 * events. */
MUST_CHECK struct pmukit_error *call_tree_prepare(struct call_tree *tree,
                                                  const struct row_table *table,
                                                  struct row_span rows,
                                                  const struct call_tree_options *options);
/*
 * Fills `nodes` for one of those rows. As in perf, samples taken in the row itself give their whole
 * stack, and the others give theirs from where it first meets the row.
 */
MUST_CHECK struct pmukit_error *call_tree_grow(struct call_tree *tree, const struct row *row);
void call_tree_free(struct call_tree *tree);

/* The node's only child, if every one of its stacks goes there; otherwise NULL. */
const struct call_node *call_node_sequel(const struct call_tree *tree,
                                         const struct call_node *node);
