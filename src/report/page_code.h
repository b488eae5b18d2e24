/* The source text and the instructions that a page holds, as members of an open object. */
#pragma once

#include "report/page_stacks.h"
#include "report/report.h"

/* "source", after the events: [file, line, text] around the sampled lines of heavy functions. */
MUST_CHECK struct pmukit_error *
page_put_source(struct page_stacks *stacks, struct symbol_store *store, struct json_writer *json);
/*
 * "code", for an event's heaviest functions: each has its "frame", its "period", whether it
 * "skids", and "instructions" of [index, address, text, line, period, remarks] around those with
 * samples.
 */
MUST_CHECK struct pmukit_error *page_put_instructions(struct page_stacks *stacks,
                                                      const struct report *report, uint32_t event,
                                                      struct json_writer *json);
