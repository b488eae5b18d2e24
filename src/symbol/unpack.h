/* Compressed ELF files, within a limit on what they unpack to. */
#pragma once

#include "base/text.h"

/* What an xz stream holds; 0 for anything else. libdw unpacks those, but has no limit. */
uint64_t xz_unpacked_size(const uint8_t *bytes, size_t size);
/* Appends what a gzip or zstd stream holds. It stops at damage, or just past `limit`. */
void unpack(const uint8_t *bytes, size_t size, uint64_t limit, struct text *unpacked);
