/*
 * An event's calls merged by function into two trees of limited size, for scripts that read a
 * page's data. The page itself draws from the exact lists of page_stacks.h.
 */
#pragma once

#include "report/page_stacks.h"

/*
 * Members of an open object: "callers", whose roots are commands, and "inverted", whose roots are
 * the sampled functions. Each has "frames" of [name, binary, kind], and "nodes" in preorder with
 * four numbers each: depth, frame, period, and the part of it whose stacks end there. Nodes with
 * less than "least_period" are left out.
 */
MUST_CHECK struct pmukit_error *flame_put(struct json_writer *json,
                                          const struct page_stacks *stacks,
                                          const struct page_nodes *calls);
