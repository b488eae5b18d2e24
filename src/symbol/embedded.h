/* Answers from a recording's embedded names. What they lack is left to the binaries. */
#pragma once

#include "symbol/debug_info.h"
#include "symbol/embedded_format.h"
#include "symbol/function_code.h"

struct embedded;

/* Leaves the store without any if the recording has none. Damage is a notice. */
MUST_CHECK struct pmukit_error *embedded_open(struct symbol_store *store);
void embedded_free(struct embedded *embedded);

/* `*is_known` says whether the answer was there. */
MUST_CHECK struct pmukit_error *embedded_locate(struct symbol_store *store,
                                                const struct mapping *mapping, uint64_t address,
                                                uint64_t time, struct location *location,
                                                bool *is_known);
MUST_CHECK struct pmukit_error *embedded_source_frames(struct symbol_store *store,
                                                       struct binary *binary, uint64_t address,
                                                       struct source_frame_vector *frames,
                                                       bool *is_known);
/* `*is_known` says whether the symbol is an embedded one, even if it has no code. */
MUST_CHECK struct pmukit_error *embedded_read_code(const struct symbol_store *store,
                                                   const struct symbol *symbol,
                                                   struct function_code *code, bool *is_known);
/* Returns whether the function's operands are embedded. */
bool embedded_name_operands(const struct symbol_store *store, const struct symbol *function,
                            uint64_t address, struct operand_names *names);
/* As debug_unwind(). Any thread may ask. */
MUST_CHECK struct pmukit_error *embedded_unwind(const struct symbol_store *store,
                                                const struct sample *sample,
                                                struct address_vector *addresses, bool *whole,
                                                bool *is_known);

/* For the tables that other folders read. Each gives NULL if there is no such row or string. */
const struct embedded_access *embedded_find_access(const struct symbol_store *store,
                                                   const struct sample *sample);
const void *embedded_row(const struct symbol_store *store, enum embedded_table table,
                         uint64_t index);
const char *embedded_string(const struct symbol_store *store, uint64_t offset);
/* Once an access has been found. */
MUST_CHECK struct pmukit_error *embedded_access_notices(const struct symbol_store *store,
                                                        struct notices *notices);

bool embedded_has_kernel(const struct symbol_store *store);
/* Whether the process's JIT has sampled code in that mapping. */
bool embedded_has_jit_code(const struct symbol_store *store, const struct task_record *mapping);
