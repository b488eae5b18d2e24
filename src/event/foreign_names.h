/* PAPI's presets, and libpfm4's names where they are not the vendor's. */
#pragma once

#include "model/platform.h"

/* A name has a row for each event that can give it, and those rows are adjacent. */
struct foreign_name {
	const char *name, *ours;
	const char *approximation;
};

/* Its first row, or NULL. */
const struct foreign_name *foreign_name_find(const char *name, size_t length);
/* Moves on to the row whose event this CPU has, or fails. */
MUST_CHECK struct pmukit_error *foreign_name_choose(struct platform *platform,
                                                    const struct foreign_name **row);
