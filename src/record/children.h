/* -p follows only new children. A server's work is often done by those that it already has. */
#pragma once

#include "base/notice.h"
#include "count/target.h"

/* Zero it. */
struct left_out_children {
	VECTOR(struct timed_process) processes; /* The chosen ones come first. */
	size_t chosen_count;
};

void left_out_children_free(struct left_out_children *children);
MUST_CHECK struct pmukit_error *left_out_children_list(struct left_out_children *children,
                                                       const struct target *target);
/* Adds a notice if they have since used more CPU time than the chosen processes. */
MUST_CHECK struct pmukit_error *left_out_children_mention(const struct left_out_children *children,
                                                          struct notices *notices);
