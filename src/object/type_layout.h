/* DWARF's types, cut down to what lies at which offset. Each part is read on first use. */
#pragma once

#include "base/intern.h"
#include <elfutils/libdw.h>

#define LARGEST_ALIGNMENT (1 << 20)
#define MOST_MEMBERS 65536

/* Recordings hold these numbers: only add to them. */
enum type_kind {
	TYPE_SCALAR,
	TYPE_POINTER,
	TYPE_ARRAY,
	TYPE_RECORD, /* A struct, a class or a union. */
};

struct type_member {
	const char *name;
	uint64_t start, end; /* Adjacent bit fields all have the bytes of their whole run. */
	struct data_type *type;
	uint64_t alignment;
	bool is_bit_field, is_inherited;
};

struct data_type {
	enum type_kind kind;
	uint64_t size; /* 0 if it is not known. */
	int language;  /* DWARF's code. */
	Dwarf_Die die;
	Dwarf_Die named;           /* The record itself or, if it has no name, its typedef. */
	struct data_type *element; /* Of an array of any rank; never an array itself. */

	/* Set by type_read_members(). Those of base classes and unnamed members are among them. */
	bool has_read_members;
	bool has_hidden_members; /* Virtual bases, say: so a gap may not be padding. */
	bool is_flexible;        /* The last member is an array that runs on past `size`. */
	bool is_polymorphic;
	uint64_t alignment; /* The largest of its own and its members'. */
	VECTOR(struct type_member) members;

	struct field_node *fields; /* For field_names.c. */
};

/* Zero it. */
struct type_table {
	struct intern_table keys;
	VECTOR(struct data_type *) types; /* By key. */
	size_t inherited_members;
	struct arena arena;
};

void type_table_free(struct type_table *table);

/* The type of a variable or member, or a pointer's target, less typedefs. NULL if it has none. */
MUST_CHECK struct pmukit_error *type_of(struct type_table *table, Dwarf_Die *owner,
                                        struct data_type **type);
MUST_CHECK struct pmukit_error *type_read_members(struct type_table *table, struct data_type *type);
/* With its namespaces and enclosing classes. NULL if it has none. */
MUST_CHECK struct pmukit_error *type_name(struct type_table *table, struct data_type *type,
                                          const char **name);
/* Replaces a record that is only a pointer, as a smart pointer or Rust's Option<&T> is, by that. */
MUST_CHECK struct pmukit_error *type_unwrap_pointer(struct type_table *table,
                                                    struct data_type **type);

bool die_is_big_endian(Dwarf_Die *die);
