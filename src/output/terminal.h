/* What an output can show. */
#pragma once

#include "base/macros.h"
#include <stdio.h>

enum color_choice {
	COLOR_AUTO,
	COLOR_ALWAYS,
	COLOR_NEVER
};

struct terminal {
	size_t width; /* 0 if the output is not a terminal: lines may be of any length. */
	bool has_color;
};

#define COLOR_RED "\033[31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_RESET "\033[m"

/* Ask before a pager starts, since the output is a pipe from then on. */
struct terminal terminal_of(FILE *out, enum color_choice color);
/* The colour for a share of a profile, or NULL for none. */
const char *terminal_heat(const struct terminal *terminal, double percent);
