/* How much a compressed file holds, found before libdw, which has no limit, unpacks it. */
#pragma once

#include "base/macros.h"

/* For xz, gzip and zstd; 0 for anything else. It stops counting somewhere past `limit`. */
uint64_t unpacked_size(const uint8_t *bytes, size_t size, uint64_t limit);
