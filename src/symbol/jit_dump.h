/*
 * A jitdump: the log in which a just-in-time compiler says what code it put where and when, where
 * it moved it, and from which source lines it came. Linux specifies the format in
 * tools/perf/Documentation/jitdump-specification.txt.
 *
 * Each piece of code is given own addresses that no other has, from JIT_DUMP_BASE up. They tell
 * apart what shared an address in the process, and stay the same when the code moves.
 */
#pragma once

#include "symbol/span_history.h"
#include "symbol/symbols.h"

#define JIT_DUMP_BASE BIT(62)

struct jit_line {
	uint64_t offset;  /* In its code. */
	const char *file; /* NULL if it is not known. */
	uint32_t line;
};

struct jit_code {
	struct symbol symbol;
	uint64_t address; /* Where it was loaded. */
	const char *path;
	uint64_t file_offset; /* Of its bytes; 0 if the record lacks them. */
	struct {
		const struct jit_line *items;
		size_t count;
	} lines;
	uint32_t frames_plus_one; /* In the dump's `eh_frames`; 0 if it has none. */
};

/* What was put at an address, by a load or a move. */
struct jit_placement {
	uint64_t time, address;
	struct jit_code *code;
};

/* Zero-initialise it. It may take several files of one process. */
struct jit_dump {
	VECTOR(struct jit_code *) codes; /* By their own addresses. */
	VECTOR(struct jit_placement) placements;
	struct span_history history; /* Numbered as `placements` are. */
	uint32_t machine;            /* As in ELF; some runtimes leave it 0. */
	bool has_processor_time;     /* It is not stamped by CLOCK_MONOTONIC. */
	uint64_t latest_time;
	struct intern_table file_names;
	struct intern_table eh_frames; /* Each is for one function, and many share one. */
	struct arena arena;
};

/* How far a file has been read. Zero-initialise it. */
struct jit_dump_file {
	const char *recorded_path;
	uint64_t bytes_read;
	bool is_cut;
	bool has_exact_lines;        /* Its lines' addresses are known to have nothing added. */
	struct intern_table indexes; /* The runtime's numbers for its code, which moves refer to. */
	VECTOR(struct jit_code *) code_by_index;
};

void jit_dump_free(struct jit_dump *dump);
void jit_dump_file_free(struct jit_dump_file *file);

/* Reads what the file has gained since the last call. What precedes any damage is kept. */
MUST_CHECK struct pmukit_error *jit_dump_read(struct jit_dump *dump, struct jit_dump_file *file,
                                              const char *path);
/* Brings `history` up to date. */
MUST_CHECK struct pmukit_error *jit_dump_index(struct jit_dump *dump);
/*
 * Leaves the location as it is if no code was at the address by then. With UNKNOWN_TIME it gives
 * the last, and `*is_doubtful` says whether there was other code before.
 */
MUST_CHECK struct pmukit_error *jit_dump_find(struct jit_dump *dump, uint64_t address,
                                              uint64_t time, struct location *location,
                                              bool *is_doubtful);
/* Each gives NULL if there is none for that own address. */
struct jit_code *jit_dump_code(const struct jit_dump *dump, uint64_t own_address);
const struct jit_line *jit_code_line(const struct jit_code *code, uint64_t own_address);
