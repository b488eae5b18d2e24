/* libpfm4 has its own struct perf_event_attr, so it cannot share a file with pmukit's headers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool libpfm_start(void);
bool libpfm_encode(const char *name, uint64_t *config);
