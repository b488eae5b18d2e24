/* An event's stacks merged by name into a tree that is small enough for a page. */
#pragma once

#include "output/json.h"
#include "profile/named_stacks.h"

struct flame;

/* Free it even if this fails. */
MUST_CHECK struct pmukit_error *flame_create(const struct named_stacks *named,
                                             struct flame **flame);
void flame_free(struct flame *flame);
DEFINE_AUTO_POINTER(flame_free, struct flame)

/*
 * Members of an open object: "callers", whose roots are commands, and "inverted", whose roots are
 * the sampled functions. Each has "frames" of [name, binary, kind], and "nodes" in preorder with
 * four numbers each: depth, frame, period, and the part of it whose stacks end there. Nodes with
 * less than "least_period" are left out.
 */
MUST_CHECK struct pmukit_error *flame_put(struct json_writer *json, struct flame *flame,
                                          uint32_t event);
