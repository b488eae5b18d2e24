/* The fields that show the CPU's own state: registers and branch records. */
#pragma once

#include "script/addresses.h"

void script_add_registers(struct text *out, enum arch arch, const struct sample *sample,
                          uint32_t fields);
MUST_CHECK struct pmukit_error *script_add_branches(struct text *out, struct address_texts *texts,
                                                    const struct sample *sample,
                                                    const struct task_view *task, uint32_t fields);
