/* Stores what `annotate` would say of the sampled functions' operands. */
#pragma once

#include "profile/frames.h"
#include "symbol/embedded_writer.h"

/* There is one frame for each function. */
MUST_CHECK struct pmukit_error *embed_operands(struct embedded_writer *writer,
                                               struct analysis *analysis,
                                               const struct frame_table *functions);
