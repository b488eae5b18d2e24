/* The source text and the instructions that a page holds, as members of an open object. */
#pragma once

#include "annotate/annotation.h"
#include "report/page_stacks.h"

/*
 * "code", before the events, whose spots then know their instructions. Each of the heaviest
 * functions has its "frame", and an "error" or "instructions": of a long function, those around
 * the samples. One is [index, address, jumps, text, file, line, data, whether only the one before
 * leads to it].
 */
MUST_CHECK struct pmukit_error *page_put_instructions(struct page_stacks *stacks,
                                                      struct annotator *annotator,
                                                      struct json_writer *json);
/* "source", after the events: [file, line, text] around the lines of heavy functions' spots. */
MUST_CHECK struct pmukit_error *
page_put_source(struct page_stacks *stacks, struct annotator *annotator, struct json_writer *json);
