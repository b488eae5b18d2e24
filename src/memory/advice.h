/* What the advice on layouts and on contended lines share. */
#pragma once

#include "base/error.h"
#include <stdio.h>

/* As an indented paragraph. */
MUST_CHECK struct pmukit_error *print_advice(FILE *out, const char *advice);
