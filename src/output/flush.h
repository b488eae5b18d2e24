#pragma once

#include "base/error.h"
#include <stdio.h>

/* Fails with the cause if anything that was printed to `out` is lost. `name` is for the message. */
MUST_CHECK struct pmukit_error *output_flush(FILE *out, const char *name);
