/* mapfile.csv, in the kernel's four columns or Intel's seven. */
#pragma once

#include "catalog/tree.h"

#define MAPFILE_NAME "mapfile.csv"

struct mapfile_row {
	struct origin origin;
	const char *pattern;
	const char *path; /* A model's folder, or one of Intel's files. */
	const char *type;
	const char *core_role; /* "Core", "Atom" and so on in a hybrid CPU, else "". */
};

struct mapfile VECTOR_OF(struct mapfile_row);

MUST_CHECK struct pmukit_error *mapfile_read(struct tree *tree, const char *folder,
                                             struct mapfile *mapfile);
/* Fails if a row's pattern is not of the architecture's form. */
MUST_CHECK struct pmukit_error *mapfile_check(const struct mapfile *mapfile, enum arch arch);
/* By the form of the first row's pattern; ARCH_UNKNOWN if that says nothing. */
enum arch mapfile_arch(const struct mapfile *mapfile);
