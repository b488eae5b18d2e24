/*
 * A tracepoint's format: its fields, and the C expressions that the kernel would print them with.
 * The text comes from the recording, and libtraceevent crashes on text that no kernel wrote.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/vector.h"

/* The kernel's own lines end at two pages. */
#define LONGEST_TRACE_LINE 65536
#define WIDEST_TRACE_COLUMN 1024

struct trace_type {
	uint8_t size; /* 0 if it is not known. */
	bool is_signed;
};

struct trace_field {
	const char *name;
	uint32_t offset, size;
	struct trace_type type; /* Of an array's items. */
	bool is_common;         /* Every tracepoint has it. */
	bool is_array, is_text;
	bool is_dynamic, is_relative; /* The field holds the array's length and place. */
};

struct trace_value {
	enum {
		TRACE_UNKNOWN, /* It needs the kernel's memory, or has no value. */
		TRACE_NUMBER,
		TRACE_BYTES,
	} kind;
	struct trace_type type;
	uint64_t number; /* Extended from its type; for bytes, how many there are. */
	const uint8_t *bytes;
};

enum trace_operation {
	TRACE_CONSTANT,
	TRACE_FIELD,
	TRACE_CAST,
	TRACE_POINTER_CAST,
	TRACE_INDEX,
	TRACE_LENGTH,
	TRACE_CHOICE,
	TRACE_EITHER,
	TRACE_BOTH,
	TRACE_OR,
	TRACE_XOR,
	TRACE_AND,
	TRACE_EQUAL,
	TRACE_UNEQUAL,
	TRACE_BELOW,
	TRACE_AT_MOST,
	TRACE_ABOVE,
	TRACE_AT_LEAST,
	TRACE_SHIFT_LEFT,
	TRACE_SHIFT_RIGHT,
	TRACE_ADD,
	TRACE_SUBTRACT,
	TRACE_MULTIPLY,
	TRACE_DIVIDE,
	TRACE_REMAINDER,
	/* These make text. A table's entries are TRACE_ENTRY, with a number and a name. */
	TRACE_FLAGS,
	TRACE_SYMBOLIC,
	TRACE_HEX,
	TRACE_HEX_STRING,
	TRACE_ARRAY,
	TRACE_BITMASK,
	TRACE_ENTRY,
};

struct trace_node {
	enum trace_operation operation;
	struct trace_value value; /* A constant, or the type of a cast. */
	const struct trace_field *field;
	struct trace_node *operands, *next; /* A list. */
	unsigned height;
};

struct trace_count {
	int fixed;
	const struct trace_node *argument; /* Gives the count instead, unless it is NULL. */
};

/* Part of a format string: plain text, and then a conversion unless `letter` is 0. */
struct trace_step {
	const char *text;
	size_t text_length;
	char letter, padding;
	bool is_left_aligned, has_prefix, skips_printf;
	struct trace_type type;
	struct trace_count width, precision; /* The precision is negative if there is none. */
	const struct trace_node *argument;
	char form[16]; /* The letters after "%p", or a number's format for printf(). */
};

struct trace_format {
	struct trace_field *fields;
	size_t field_count;
	uint64_t least_size; /* Of a record that holds every field. */
	bool has_dynamic_fields;
	struct trace_step
		*steps; /* NULL if the format string or its arguments are not understood. */
	size_t step_count;
};

/* The data of one sample, within which every field of the format lies. */
struct trace_record {
	const uint8_t *bytes;
	size_t size;
	bool swap;
	uint8_t long_size;
};

/* format.c. It changes `text`, and points into it. */
MUST_CHECK struct pmukit_error *trace_format_parse(struct trace_format *format, char *text,
                                                   uint8_t long_size, struct arena *arena);
/* By C's names and the kernel's. */
struct trace_type trace_type_named(const char *words, size_t length, uint8_t long_size);

/* parse.c. `*print` is the format string, then its arguments; NULL if they are not understood. */
MUST_CHECK struct pmukit_error *trace_parse_print(const struct trace_format *format,
                                                  const char *text, uint8_t long_size,
                                                  struct arena *arena,
                                                  const struct trace_node **print);

/* compile.c. Sets the format's steps, if it can be printed. */
MUST_CHECK struct pmukit_error *trace_compile(struct trace_format *format,
                                              const struct trace_node *print, uint8_t long_size,
                                              struct arena *arena);

/* Cut to the type, extended from it, and promoted as in C. */
static inline struct trace_value trace_number(uint64_t bits, struct trace_type type)
{
	unsigned unused = 64 - 8U * type.size;

	bits <<= unused;
	return (struct trace_value){
		TRACE_NUMBER, type.size < 4 ? (struct trace_type){ 4, true } : type,
		type.is_signed ? (uint64_t)((int64_t)bits >> unused) : bits >> unused, NULL
	};
}

static inline struct trace_value trace_load(const uint8_t *bytes, struct trace_type type, bool swap)
{
	struct cursor item = cursor_over(bytes, type.size, swap);

	return trace_number(type.size == 8   ? cursor_u64(&item)
	                    : type.size == 4 ? cursor_u32(&item)
	                    : type.size == 2 ? cursor_u16(&item)
	                                     : *bytes,
	                    type);
}

/* value.c */
/* Unknown if it is not within the record. */
struct trace_value trace_field_value(const struct trace_field *field,
                                     const struct trace_record *record);
struct trace_value trace_item(struct trace_value array, uint64_t index,
                              const struct trace_record *record);
struct trace_value trace_evaluate(const struct trace_node *node, const struct trace_record *record);
/* What a run of ?: comes to. NULL if a condition is unknown. */
const struct trace_node *trace_choose(const struct trace_node *node,
                                      const struct trace_record *record);
