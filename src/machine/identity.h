/* One reader for each architecture. Each fills machine->identity as far as the files allow. */
#pragma once

#include "machine/fields.h"
#include "machine/state.h"

MUST_CHECK struct pmukit_error *identify_arm(struct machine *machine,
                                             const struct field_vector *cpuinfo);
MUST_CHECK struct pmukit_error *identify_s390(struct machine *machine,
                                              const struct field_vector *cpuinfo);

/* Gives every CPU this id. NULL is an allocation that failed. */
MUST_CHECK struct pmukit_error *identity_set_id(struct machine *machine, const char *cpu_id);
