/* Branch filters, as in perf's `-j any_call,u` and the term `branch_type=any_call`. */
#pragma once

#include "event/event.h"

/* Words separated by commas, to attr.branch_sample_type. With no kind of branch, it means any. */
MUST_CHECK struct pmukit_error *branch_filter_parse(const char *words, uint64_t *filter);

/* Turns the event's branch_type= and call-graph=lbr terms into its attr's branch stack. */
MUST_CHECK struct pmukit_error *event_apply_branch_terms(struct event *event);
