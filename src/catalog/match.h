#pragma once

#include "catalog/catalog.h"

/* Whether it is an extended regex that compiles in little time and memory. */
bool regex_is_valid(const char *pattern);
/* Whether cpu_id_matches() can use it. */
bool cpu_pattern_is_valid(enum arch arch, const char *pattern);
