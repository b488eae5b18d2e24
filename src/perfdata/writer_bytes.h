/* The pieces of records and features, added to a text that serves as a buffer of bytes. */
#pragma once

#include "base/text.h"
#include "perfdata/format.h"
#include "perfdata/recording.h"

void put_u32(struct text *bytes, uint32_t value);
void put_u64(struct text *bytes, uint64_t value);
void put_zeros(struct text *bytes, size_t count);
/* With its NUL, and more of them up to a multiple of `alignment`. */
void put_padded(struct text *bytes, const char *string, size_t alignment);
/* As features hold a string: its padded length comes first. */
void put_string(struct text *bytes, const char *string);

/* Returns the record's start, for put_record_end(). A record holds at most UINT16_MAX bytes. */
size_t put_record_start(struct text *bytes, uint32_t type, uint16_t misc);
void put_record_end(struct text *bytes, size_t start);

/* An entry of FEATURE_BUILD_ID, which is also a record. */
void put_build_id(struct text *bytes, const struct recorded_file *file);
