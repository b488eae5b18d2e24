/* Numbers as printf() gives them, but several times quicker if they are whole. */
#pragma once

#include "base/macros.h"
#include <stdio.h>

void print_whole(FILE *out, uint64_t value);
/* As "%.15g". */
void print_real(FILE *out, double value);
