/* What the descriptors say of a model, by its folder's name, for checking event tables. */
#pragma once

#include "machine/arch.h"
#include <stdbool.h>

/*
 * `pmu` is "" for the core PMU. An unknown model has its architecture's usual core format. Returns
 * false if the PMU's format, or that field of it, is unknown.
 */
bool family_field_width(enum arch arch, const char *model, const char *pmu, const char *field,
                        unsigned *bits);
/* Whether the kernel's drivers publish this name in sysfs, on any PMU. Ignores letter case. */
bool family_has_alias(enum arch arch, const char *model, const char *name);
