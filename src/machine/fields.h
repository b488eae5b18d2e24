/* Files of "key: value" lines: /proc/cpuinfo, /proc/sysinfo, /proc/self/status. */
#pragma once

#include "machine/machine.h"

struct field {
	const char *key;
	const char *value;
};

struct field_vector VECTOR_OF(struct field);

/*
 * Appends the fields of a file on the machine; a missing file has none. Reading stops at the first
 * field for which `is_last`, if given, returns true.
 */
MUST_CHECK struct pmukit_error *fields_read(struct machine *machine, const char *path,
                                            bool (*is_last)(const struct field *field),
                                            struct field_vector *fields);
/* The first value with this key, in any letter case, or NULL. */
const char *fields_find(const struct field_vector *fields, const char *key);
/* As fields_find(), with "" for a missing key. */
const char *fields_text(const struct field_vector *fields, const char *key);
/* As parse_u64(); false for a missing key too. */
MUST_CHECK bool fields_number(const struct field_vector *fields, const char *key, uint64_t *number);
