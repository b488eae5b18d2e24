/* What can be told of a stack by the names of its callers. */
#pragma once

#include "profile/named_stacks.h"

#define NO_PARENT "[other]"

/* Fills `parents`: each stack's first function that matches an extended regular expression. */
MUST_CHECK struct pmukit_error *find_parents(struct named_stacks *named, const char *pattern,
                                             bool from_outermost);

/*
 * Adds a place for each line of each function, or each address, and gives each site's in an array
 * that the caller frees. The stacks must have source lines, and for addresses their frames too.
 */
MUST_CHECK struct pmukit_error *split_places(struct place_table *table, bool by_address,
                                             uint32_t **site_places);
