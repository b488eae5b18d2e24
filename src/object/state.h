/* What the parts of objects.h share. */
#pragma once

#include "heap/log.h"
#include "object/field_names.h"
#include "object/objects.h"
#include "object/type_variables.h"
#include "symbol/elf_file.h"

#define REGION_SLOTS 512
#define GLOBAL_SLOTS 1024
#define CODE_SLOTS 1024

/* A map from a few words to something in the store's arena. Zero it. */
struct memo {
	struct intern_table keys;
	VECTOR(void *) values;
};

/* A program or library. Addresses are its own. */
struct data_image {
	struct binary *binary;
	const struct segment_vector *segments; /* None if it cannot be read. */
	uint64_t start, file_end, end; /* Of its segments: .bss lies from `file_end` to `end`. */
	bool has_read_variables;
	struct variable_index variables;
};

/* An image as one process loaded it. */
struct loaded_image {
	const struct mapping *code; /* NULL if there is none. */
	struct data_image *image;
	uint64_t bias;
};

/* What holds for the addresses of one mapping, or of the gap above it. */
struct address_region {
	const struct address_space *space;
	const struct mapping *anchor, *mapping;
	const struct data_object *object;  /* The mapping's. */
	struct loaded_image below, above;  /* The nearest images, which may reach this far. */
	const struct mapping *stack_above; /* If the gap ends at the main stack. */
};

/* What was learnt about an address of code, kept where it is found without hashing. */
struct recent_code {
	const struct address_space *space;
	uint64_t address;
	void *value;
};

static inline bool code_is_recent(const struct recent_code *recent,
                                  const struct address_space *space, uint64_t address)
{
	return recent->value && recent->space == space && recent->address == address;
}

struct object_store {
	struct analysis *analysis;
	struct recovery *recovery;
	bool shows_stacks;
	struct arena arena;
	struct notices notices;
	struct field_table fields;
	struct memo objects, globals, stacks, sites, stack_names, register_types;
	VECTOR(struct data_image *) images; /* By the binary's id; NULL until it is used. */
	const struct data_object *unknown, *kernel, *anonymous, *main_stack, *thread_stack;
	struct address_region regions[REGION_SLOTS];
	struct global *recent_globals[GLOBAL_SLOTS];

	const struct data_image *open_image; /* Whose instructions were read last. */
	struct elf_file open_file;

	struct heap_log *heap;
	size_t binaries_offered;
	struct task_cache allocating_tasks;
	struct recent_code recent_sites[CODE_SLOTS], recent_bases[CODE_SLOTS];
};

struct object_query {
	const struct task_view *task;
	const struct sample *sample;
	const struct recovered_access *access;
};

/* `*value` is `size` zeroed bytes the first time, and the same bytes from then on. */
MUST_CHECK struct pmukit_error *memo_find(struct object_store *store, struct memo *memo,
                                          const void *key, size_t key_size, size_t size,
                                          void **value);
/* Sets the field of a place where a `type`, or an array of it, lies at `origin`. */
MUST_CHECK struct pmukit_error *place_field(struct object_store *store, struct data_type *type,
                                            uint64_t origin, const struct recovered_access *access,
                                            struct data_place *place);

/* images.c */
MUST_CHECK struct pmukit_error *image_loaded_at(struct object_store *store,
                                                const struct mapping *code,
                                                struct loaded_image *loaded);
MUST_CHECK struct pmukit_error *image_read_variables(struct object_store *store,
                                                     struct data_image *image);

MUST_CHECK struct pmukit_error *region_of(struct object_store *store,
                                          const struct address_space *space, uint64_t address,
                                          const struct address_region **found);

/* Each of these leaves `place->object` NULL if the address is not of its kind. */
MUST_CHECK struct pmukit_error *find_global(struct object_store *store,
                                            const struct address_region *region,
                                            const struct recovered_access *access,
                                            struct data_place *place);
MUST_CHECK struct pmukit_error *find_stack(struct object_store *store,
                                           const struct address_region *region,
                                           const struct object_query *query,
                                           struct data_place *place);
MUST_CHECK struct pmukit_error *find_heap_block(struct object_store *store,
                                                const struct object_query *query,
                                                struct data_place *place);

/* registers.c: the type that the access's base register points at, or NULL; and its field. */
MUST_CHECK struct pmukit_error *
base_type(struct object_store *store, const struct object_query *query, struct data_type **type);
MUST_CHECK struct pmukit_error *place_by_register(struct object_store *store,
                                                  const struct object_query *query,
                                                  struct data_place *place);

/*
 * type_evidence.c: what a pointer is declared to point at. Addresses are the image's own, and
 * `*type` is NULL unless exactly one answer stands out.
 */
MUST_CHECK struct pmukit_error *type_in_register(struct object_store *store,
                                                 struct data_image *image, uint64_t address,
                                                 unsigned run_bytes, unsigned number,
                                                 struct data_type **type);
/* Of the variable, member or global that receives the result of the call before `return_address`.
 */
MUST_CHECK struct pmukit_error *type_of_result(struct object_store *store, struct data_image *image,
                                               uint64_t return_address, struct data_type **type);
