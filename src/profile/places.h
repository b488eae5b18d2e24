/* Places in the code, told apart by their names alone, so that recordings can be compared. */
#pragma once

#include "profile/frames.h"

/* A function, or an address that no symbol covers. */
struct place {
	const char *dso;
	const char *raw_name; /* NULL for an address. */
	uint64_t address;
	char mode; /* perf's letter: '.' for user code, 'k' for the kernel. */
	bool is_inlined;

	const char *name;      /* Demangled, in a copy, which has no symbol. */
	struct symbol *symbol; /* Only to demangle it, if it is ever shown. */
	struct symbol_store *store;
};

/* What a frame may be sorted on: a place's id and names' ids. */
struct site {
	uint32_t place;
	uint32_t dso;
	uint32_t source_line, source_file; /* Only if lines were asked for. */
	uint32_t line_number;              /* Likewise; 0 if it is not known. */
	uint32_t frame;                    /* In `frames`, if they are kept. */
};

/* What a memory access may be sorted on. It has no padding, and equal ones have equal bytes. */
struct access_label {
	uint64_t gap; /* Why there is no value, in the order of rows. Unless 0, the rest is zero. */
	uint64_t number; /* With a name, it tells apart the things that have that name. */
	const char *name;
};

struct naming_options {
	bool source_lines;
	bool full_source_paths;
	bool inlined_calls;
	bool keeps_frames;
};

/* Zero it. Like those of frames, its ids depend on the order of arrival. */
struct place_table {
	struct intern_table names, labels;
	VECTOR(struct place) places;
	VECTOR(struct site) sites;
	VECTOR(struct frame) frames;
	struct word_table place_keys;
	uint32_t unknown_plus_one; /* The id of the name of no binary. */
	struct source_frame_vector source;
};

/* The sites of one frame. */
struct frame_sites {
	uint32_t own; /* Its symbol, with the innermost source line. */
	/* Its part of a stack: each inlined function from the innermost, and then its symbol. */
	uint32_t first, count;
};

void place_table_free(struct place_table *table);

MUST_CHECK struct pmukit_error *place_table_add_name(struct place_table *table, const char *name,
                                                     uint32_t *id);
MUST_CHECK struct pmukit_error *place_table_add_frame(struct place_table *table,
                                                      const struct analysis *analysis,
                                                      const struct naming_options *options,
                                                      const struct frame *frame,
                                                      struct frame_sites *sites);
/*
 * The same, quickly, for user code with no binary, no source lines and no frames kept. The table
 * must not have its address yet. Where code has no frame pointers, most frames are such stray
 * words.
 */
MUST_CHECK struct pmukit_error *place_table_add_stray(struct place_table *table, uint64_t address,
                                                      struct frame_sites *sites);
/* From another table. The copy outlives that table's analysis. */
MUST_CHECK struct pmukit_error *place_table_copy_place(struct place_table *table,
                                                       const struct place *place, uint32_t *id);

static inline const char *name_of_id(const struct place_table *table, uint64_t id)
{
	return table->names.keys.items[id].bytes;
}

static inline const struct access_label *label_of_id(const struct place_table *table, uint64_t id)
{
	return (const void *)table->labels.keys.items[id].bytes;
}

/* Demangled. NULL for an address. */
const char *place_name(const struct place *place);
/* By name, without demangling; addresses come last. */
int place_compare(const struct place *a, const struct place *b);
