/* The fields that show the CPU's own state: registers and branch records. */
#pragma once

#include "script/places.h"

void add_registers(struct text *out, enum arch arch, const struct sample *sample);
MUST_CHECK struct pmukit_error *add_branches(struct text *out, struct places *places,
                                             const struct sample *sample,
                                             const struct task_view *task, uint32_t fields);
