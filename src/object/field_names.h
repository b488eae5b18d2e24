/*
 * From an offset in a type to "outer.inner.member". The names form a tree that grows as offsets are
 * met, so a look-up is one binary search for each level of nesting.
 */
#pragma once

#include "object/type_layout.h"

/* Zero it. */
struct field_table {
	struct type_table types;
	struct intern_table names;
};

void field_table_free(struct field_table *table);

struct type_field {
	const char *name;       /* NULL outside records. Equal names are one pointer. */
	uint64_t offset, size;  /* Of the innermost member or element; size 0 if it is not known. */
	struct data_type *type; /* NULL for padding, and where members overlap. */

	/* The outermost record, if there is a name, and where it starts. */
	struct data_type *record;
	const char *record_name; /* Equal names are one pointer. */
	uint64_t record_offset;
};

/*
 * An offset past the type's end is in a flexible member, or else in an array of the type. A record
 * with no name of its own goes by `variable`.
 */
MUST_CHECK struct pmukit_error *field_at(struct field_table *table, struct data_type *type,
                                         const char *variable, uint64_t offset,
                                         struct type_field *field);
