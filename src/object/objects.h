/* From a data address to the object and the field there. One thread at a time. */
#pragma once

#include "recovery/recovery.h"

struct data_type;
struct object_store;

/* Recordings hold these numbers: only add to them. */
enum object_kind {
	OBJECT_UNKNOWN,
	OBJECT_GLOBAL,
	OBJECT_STACK,
	OBJECT_HEAP, /* An allocation site. */
	OBJECT_MAPPING,
	OBJECT_KERNEL,
};

/* The same object is always the same pointer, and lives as long as the store. */
struct data_object {
	uint32_t id; /* Dense, from 0. */
	enum object_kind kind;
	bool may_be_heap; /* [heap] or [anon], where a heap log might say more. */
	/* "counters", "[stack]", "heap: make_nodes (list.c:41)", "[heap]", "libc.so.6", "[unknown]"
	 */
	const char *name;
};

struct data_place {
	const struct data_object *object; /* Never NULL. */
	const struct data_object *site;   /* Of a heap block, even where the object is its stack. */
	uint64_t start;      /* Of this variable, allocation or mapping; 0 if it is not known. */
	uint64_t generation; /* Tells apart the allocations that had the same address in turn. */
	/* "node.next", through arrays and nested structs; NULL if not known. Equal names are one
	 * pointer. */
	const char *field;
	uint64_t field_start,
		field_size; /* The innermost member or element that holds the address. */
	/* With a field: the record whose name it starts with, and the access's offset in that. */
	const char *type;
	struct data_type *record;
	uint64_t record_offset;
};

/*
 * Also opens the recording's heap log, if it has one. With `shows_stacks`, a heap object is a whole
 * allocation stack. Call objects_find() in time order.
 */
MUST_CHECK struct pmukit_error *object_store_create(struct analysis *analysis,
                                                    struct recovery *recovery, bool shows_stacks,
                                                    struct object_store **store);
void object_store_free(struct object_store *store);
DEFINE_AUTO_POINTER(object_store_free, struct object_store)

/*
 * `access` gives the address; its instruction and operand, where known, help to find a heap
 * object's type. For RECOVERED_BASE there is a field only if the operand's shape proves which.
 * Where the address is lost, the base register's type may still give a field, in no known object.
 * `*shared_file` is the mapping that holds the address, if other processes can see that memory.
 */
MUST_CHECK struct pmukit_error *
objects_find(struct object_store *store, const struct task_view *task, const struct sample *sample,
             const struct recovered_access *access, struct data_place *place,
             const struct mapping **shared_file);

/* The name is copied. Objects with the same kind and name differ if their `identity` does. */
MUST_CHECK struct pmukit_error *object_named(struct object_store *store, enum object_kind kind,
                                             const char *name, const void *identity,
                                             const struct data_object **object);
/* Gives the one pointer that places have for a field or a type of that name. */
MUST_CHECK struct pmukit_error *object_store_keep_name(struct object_store *store, const char *name,
                                                       const char **kept);

/* Lines for the user: a damaged heap log, missing debug information. */
const struct notices *object_store_notices(struct object_store *store);
/* Whether the recording was made with --heap. */
bool object_store_expects_heap_log(const struct object_store *store);

/* Whether a source file is of the C++ or Rust library, or a system header. It may be NULL. */
bool is_library_source(const char *path);
