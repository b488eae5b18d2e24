/* Keeps from regcomp() the patterns on which it takes exponential time or memory. */
#pragma once

#include <stdbool.h>

#define MAX_PATTERN_LENGTH 255

/* For an extended regular expression, which need not be valid. */
bool regex_is_cheap(const char *pattern);
