/* A function of a jitdump as an ELF file, the only form in which perf reads one. */
#pragma once

#include "base/text.h"
#include "symbol/jit_dump.h"

/* The code's offset in the file, which is also its address there. */
#define JIT_ELF_CODE_OFFSET 0x80

/*
 * Fills an empty `file` with the code, its name, its source lines and its rules for unwinding, in
 * this host's byte order. The build id is a hash of those.
 */
MUST_CHECK struct pmukit_error *jit_make_elf(const struct symbol_store *store,
                                             const struct binary *binary,
                                             const struct jit_code *code, struct text *file,
                                             struct build_id *id);
