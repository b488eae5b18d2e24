/*
 * Writes JSON as it goes, so a large result is never held twice. `key` is NULL outside an object.
 * Set `out` and zero the rest. The outermost value ends with a line end.
 */
#pragma once

#include "base/macros.h"
#include <stdio.h>

struct json_writer {
	FILE *out;
	bool one_line;
	unsigned depth;
	bool needs_comma;
};

void json_begin_object(struct json_writer *json, const char *key);
void json_end_object(struct json_writer *json);
void json_begin_array(struct json_writer *json, const char *key);
void json_end_array(struct json_writer *json);

/* NULL is written as null. */
void json_put_string(struct json_writer *json, const char *key, const char *value);
void json_put_uint(struct json_writer *json, const char *key, uint64_t value);
void json_put_int(struct json_writer *json, const char *key, int64_t value);
/* As a string such as "0x1b7": most JSON readers lose bits beyond 53. */
void json_put_hex(struct json_writer *json, const char *key, uint64_t value);
/* NaN and the infinities are written as null. */
void json_put_double(struct json_writer *json, const char *key, double value);
void json_put_bool(struct json_writer *json, const char *key, bool value);
void json_put_null(struct json_writer *json, const char *key);
