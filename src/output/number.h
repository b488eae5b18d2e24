/* Numbers as printf() gives them, but several times quicker in the usual cases. */
#pragma once

#include "base/macros.h"
#include <stdio.h>

#define NUMBER_SIZE 48

/* Both return the buffer. */
char *format_whole(char buffer[NUMBER_SIZE], uint64_t value);
/* As "%.*f". With negative `decimals`, or for a number too long for that, as "%.15g". */
char *format_real(char buffer[NUMBER_SIZE], double value, int decimals);

void print_whole(FILE *out, uint64_t value);
/* As "%.15g". */
void print_real(FILE *out, double value);

/* 0 of a whole of 0. */
static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}
