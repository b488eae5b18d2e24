/* Mapping parts of the log. No descriptor stays open for the program to close or to trip over. */
#pragma once

#include "base/macros.h"

/* Once, before there are threads. False if the file cannot be used. */
bool log_file_choose(const char *name);
/*
 * Returns 0 or an errno. A new part must be reserved, as a store to a full disk would be a SIGBUS.
 */
int log_file_map(uint64_t offset, size_t size, bool reserve, void **mapping);
