/*
 * Turns an address in a process into one that every process with the same code shares, without
 * reading any file. A thousand runs of a compiler then make one set of keys.
 */
#pragma once

#include "profile/frames.h"

/* The first mapping met of a part of a binary. Addresses in the others are moved to this one's. */
struct code_region {
	struct mapping mapping; /* With no binary, it stands for all that is not mapped. */
	uint8_t cpumode;
	/* Code that changes over time is looked up at once, and its addresses are frames' ids. */
	bool holds_frames;
};

struct code_address {
	uint64_t address;
	uint32_t region;
};

struct recent_range {
	uint64_t space; /* Its id. */
	uint64_t start, size, shift;
	uint32_t region;
};

#define RECENT_RANGE_BITS 11
#define CODE_GRANULE_BITS 18

/* Set the first two members and zero the rest. */
struct code_map {
	struct symbol_store *symbols;
	struct frame_table *frames;

	VECTOR(struct code_region) regions;
	struct intern_table region_keys;
	uint32_t unmapped_plus_one[PERF_RECORD_MISC_CPUMODE_MASK + 1]; /* Regions, by mode. */
	struct recent_range recent[1 << RECENT_RANGE_BITS];
};

void code_map_free(struct code_map *map);

/* A thread's two address spaces, by cpumode, ready for look-ups. */
struct code_spaces {
	struct task_view task;
	uint64_t ids[PERF_RECORD_MISC_CPUMODE_MASK + 1];
};

void code_spaces_set(struct code_spaces *spaces, const struct task_view *task);

static inline struct recent_range *code_map_slot(struct code_map *map, uint64_t space,
                                                 uint64_t address)
{
	return &map->recent[((address >> CODE_GRANULE_BITS) + space * 0x9e3779b1) &
	                    (ARRAY_SIZE(map->recent) - 1)];
}

MUST_CHECK struct pmukit_error *code_map_search(struct code_map *map,
                                                const struct code_spaces *spaces, uint8_t cpumode,
                                                uint64_t address, uint64_t time,
                                                struct code_address *code);

static inline MUST_CHECK struct pmukit_error *
code_map_find(struct code_map *map, const struct code_spaces *spaces, uint8_t cpumode,
              uint64_t address, uint64_t time, struct code_address *code)
{
	uint64_t space = spaces->ids[cpumode];
	const struct recent_range *range = code_map_slot(map, space, address);

	if (__builtin_expect(range->space != space || address - range->start >= range->size, false))
		return code_map_search(map, spaces, cpumode, address, time, code);
	*code = (struct code_address){ address + range->shift, range->region };
	return NULL;
}

/* Looks the symbol up. `remembers` is for an address that is likely to come again. */
MUST_CHECK struct pmukit_error *code_map_frame(struct code_map *map, struct code_address code,
                                               bool remembers, uint32_t *frame);
