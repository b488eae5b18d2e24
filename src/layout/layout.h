/* The structs that samples touched: their fields, holes and heat, and a better order. */
#pragma once

#include "memory/accesses.h"
#include "memory/advice.h"

/* A member, members that overlap and so move as one, or a hole. */
struct layout_field {
	const char *name; /* NULL for a hole. */
	uint64_t start, size, alignment;
	bool stays_first, stays_last;
	uint64_t samples, reads, writes;
	uint64_t contended_writes; /* While another thread used the same struct. */
	VECTOR(struct field_thread) threads;

	bool is_hot;
	bool is_companion; /* Not sampled, but the code at a hot field uses it too. */
	unsigned writer;   /* From 1 for each set of threads that write; 0 for the other fields. */
	uint64_t proposed_start;
	bool starts_line; /* In the proposal. */
};

struct field_thread {
	int32_t tid;
	uint64_t samples;
};

/* While two threads were at work in one struct: how often a sample in either field came... */
struct field_pair {
	uint64_t alongside; /* ...beside the other thread's in the other field, */
	uint64_t in_turn;   /* ...and after its own thread's there. */
};

struct struct_layout {
	const char *name;
	struct data_type *record;
	uint64_t size, hole_bytes;
	enum source_language language;
	uint64_t samples, type_only, contended;
	VECTOR(struct layout_field) fields; /* By offset. */

	VECTOR(struct layout_field *) proposal; /* Empty unless it is better. */
	uint64_t proposed_size;
	const char *advice;
};

/* Zero it. `line_size` is a power of two, or 0 for the recorded machine's. */
struct layouts {
	unsigned line_size;
	const char *only_type; /* May be NULL. */

	VECTOR(struct struct_layout) all; /* Heaviest first. */
	size_t shown;
	uint64_t samples;
	enum access_method method;

	struct access_stream stream;
	struct intern_table type_keys, thread_keys, code_keys;
	struct intern_table pair_keys;
	VECTOR(struct field_pair) pairs;
	VECTOR(uint32_t) thread_indexes;
	VECTOR(uint64_t) code_samples;
	struct struct_use *instances,
		*own_uses; /* The latest of each struct, and of each thread there. */
	struct arena arena;
};

/* Advises on the heaviest `limit` structs; 0 means all. */
MUST_CHECK struct pmukit_error *layouts_read(struct layouts *layouts, struct analysis *analysis,
                                             const struct filter *filter, size_t limit,
                                             struct notices *notices);
void layouts_free(struct layouts *layouts);

/* The two may be the same field. */
struct field_pair layout_pair(const struct layouts *layouts, const struct layout_field *a,
                              const struct layout_field *b);

/* Sets the proposal and the advice. */
MUST_CHECK struct pmukit_error *layout_advise(struct layouts *layouts,
                                              struct struct_layout *layout);

struct output;
MUST_CHECK struct pmukit_error *layouts_write(const struct layouts *layouts,
                                              const struct notices *notices,
                                              const struct output *output);
