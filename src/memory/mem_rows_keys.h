/* What memory accesses can be grouped by. */
#pragma once

#include "memory/accesses.h"
#include "profile/places.h"

/* A name that is cut short means the first of these that it starts. */
enum mem_key {
	MEM_LEVEL,
	MEM_OBJECT,
	MEM_FIELD,
	MEM_OP,
	MEM_SYMBOL,
	MEM_SRCLINE,
	MEM_SNOOP,
	MEM_TLB,
	MEM_LOCK,
	MEM_DSO,
	MEM_COMM,
	MEM_PID,
	MEM_TID,
	MEM_CPU,
	MEM_PAGE,
	MEM_CACHELINE,
	MEM_ADDRESS,
	MEM_TYPE,
	MEM_KEY_COUNT,
};

enum mem_value_kind {
	MEM_NAME,
	MEM_NUMBER,
	MEM_HEX,
};

struct mem_key_facts {
	const char *name, *title;
	enum mem_value_kind kind;
	const char *perf_name; /* Where perf's differs. */
};

extern const struct mem_key_facts mem_key_facts[MEM_KEY_COUNT];

struct mem_order {
	enum mem_key keys[MEM_KEY_COUNT];
	size_t count;
};

/* Names with commas between them. A key that is repeated counts once. */
MUST_CHECK struct pmukit_error *mem_order_parse(const char *list, struct mem_order *order);
bool mem_order_has(const struct mem_order *order, enum mem_key key);

/* Why a key has no value. Each cause has rows of its own. */
enum mem_gap {
	GAP_NONE,
	GAP_UNKNOWN,
	GAP_UNRESOLVED, /* There is no address. */
	GAP_NO_ACCESS,
	GAP_BASE_ONLY, /* The object is known, but not the address within it. */
	GAP_TYPE_ONLY, /* There is no address, but a type and a field. */
};

/* It has no padding, and equal values have equal bytes. */
struct mem_value {
	uint64_t gap;    /* An enum mem_gap. Unless it is GAP_NONE, the rest is zero. */
	uint64_t number; /* With a name, it tells apart the things that have that name. */
	const char *name;
};

int mem_value_compare(const struct mem_value *a, const struct mem_value *b);

/* Set the first part and zero the rest. Values point into it and into the stream. */
struct mem_namer {
	const struct analysis *analysis;
	const struct frame_table *frames;
	uint64_t page_size, line_size; /* Powers of two. */
	bool source_lines;             /* MEM_SRCLINE needs it. */

	struct place_table places;
	VECTOR(uint32_t) site_of_frame;
};

void mem_namer_free(struct mem_namer *namer);

/* It is cheap to get. Accesses with the same word, event and outcome have the same value. */
uint64_t mem_key_word(const struct mem_namer *namer, enum mem_key key,
                      const struct memory_access *access);
MUST_CHECK struct pmukit_error *mem_key_value(struct mem_namer *namer, enum mem_key key,
                                              const struct memory_access *access,
                                              struct mem_value *value);
