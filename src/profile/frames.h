/* Each distinct place in the code, looked up once however many processes and samples reach it. */
#pragma once

#include "profile/analysis.h"
#include "profile/word_table.h"

/* A mapping, moved to the addresses that a location has. */
struct frame_span {
	uint64_t start, end, file_offset;
};

struct frame {
	struct binary *binary; /* NULL if nothing was mapped there. */
	struct location
		location; /* With no binary, just the address. For a return, that of its call. */
	uint8_t cpumode;
	struct frame_span span; /* Only with a binary. */
};

/* Zero it. Ids depend on the order of arrival: never sort or print by them. */
struct frame_table {
	VECTOR(struct frame) frames; /* By id. */
	/* If set, all the addresses of a symbol are one frame, whose `location.address` is any of
	 * them. */
	bool by_function;

	struct word_table ids, addresses; /* Ids plus one: by location or symbol, and by address. */
};

void frame_table_free(struct frame_table *table);

/* `mapping` is NULL if nothing is mapped there. `time` may be UNKNOWN_TIME. */
MUST_CHECK struct pmukit_error *frame_in_mapping(struct frame_table *table,
                                                 struct symbol_store *symbols,
                                                 const struct mapping *mapping, uint8_t cpumode,
                                                 uint64_t address, uint64_t time, uint32_t *id);

/* The same, without remembering the address: for one that is not likely to come again. */
MUST_CHECK struct pmukit_error *frame_look_up(struct frame_table *table,
                                              struct symbol_store *symbols,
                                              const struct mapping *mapping, uint8_t cpumode,
                                              uint64_t address, uint64_t time, uint32_t *id);

/* Brings into the cache what frame_look_up() will need for an address with no mapping. */
void frame_fetch_unmapped(const struct frame_table *table, uint8_t cpumode, uint64_t address);

static inline MUST_CHECK struct pmukit_error *
frame_of(struct frame_table *table, struct symbol_store *symbols, const struct task_view *task,
         uint8_t cpumode, uint64_t address, uint32_t *id)
{
	return frame_in_mapping(table, symbols, task_find(task, cpumode, address), cpumode, address,
	                        task->time, id);
}
