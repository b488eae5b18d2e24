/* Names for the code that a process compiled as it ran, from its jitdump or else its map. */
#pragma once

#include "symbol/debug_info.h"
#include "symbol/function_code.h"

struct jit_dump;
struct jit_process;

void jit_process_free(struct jit_process *process);

/*
 * Sees each new mapping with the binary that its path suggests. It takes note of a jitdump, and
 * puts the process's JIT in the place of a file that only backs a JIT's memory.
 */
MUST_CHECK struct pmukit_error *
jit_see_mapping(struct symbol_store *store, const struct task_record *file, struct binary **binary);
MUST_CHECK struct pmukit_error *jit_locate(struct symbol_store *store, struct binary *binary,
                                           uint64_t time, struct location *location);
/* For a binary that jit_locate() has seen. It is empty if the process wrote none. */
const struct jit_dump *jit_dump_of(const struct binary *binary);
/* Appends the line of a location's address, if the jitdump has it. */
MUST_CHECK struct pmukit_error *jit_source_frames(struct symbol_store *store,
                                                  const struct binary *binary, uint64_t address,
                                                  struct source_frame_vector *frames);

/* Adds no bytes unless the symbol is from a jitdump. */
MUST_CHECK struct pmukit_error *jit_read_code(const struct symbol_store *store,
                                              const struct binary *binary,
                                              const struct symbol *symbol,
                                              struct function_code *code);

/*
 * For unwinding: a number for the address that is the same wherever the rules are, or 0 if the
 * jitdump has none for it. jit_eh_frame() turns it into a function's table and an offset in its
 * code.
 */
MUST_CHECK struct pmukit_error *jit_frame_address(struct symbol_store *store,
                                                  const struct binary *binary, uint64_t time,
                                                  uint64_t address, uint64_t *frame_address);
struct interned jit_eh_frame(const struct binary *binary, uint64_t frame_address, uint64_t *offset);

/*
 * jit_files.c: where a process's map or jitdump is now. `recorded_path` is where the process had
 * it. The error says why there is none to trust.
 */
MUST_CHECK struct pmukit_error *jit_find_file(struct symbol_store *store, int32_t pid,
                                              const char *recorded_path, const char **path);
