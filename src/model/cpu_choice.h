/* What --cpu means. */
#pragma once

#include "base/arena.h"
#include "catalog/catalog.h"

struct cpu_choice {
	enum arch arch;
	const char *cpu_id;                /* Spelled as the kernel's mapfiles expect it. */
	const struct catalog_model *model; /* NULL unless the catalog has a model of that name. */
};

/* `name` is a model's name or a CPU id, in any letter case. `catalog` may be NULL. */
MUST_CHECK struct pmukit_error *cpu_choose(struct catalog *catalog, const char *name,
                                           struct arena *arena, struct cpu_choice *choice);
