/* The cgroups that the user's patterns match at the moment. */
#pragma once

#include "base/text.h"
#include "base/vector.h"
#include <sys/types.h>

struct cgroup_match {
	char *path;        /* To open it by. */
	struct text label; /* cgroup="/system.slice" */
	ino_t inode;
};

struct cgroup_matches VECTOR_OF(struct cgroup_match);

void cgroup_matches_free(struct cgroup_matches *matches);
/* Each cgroup comes once, in order of inode. `root_fd` is the hierarchy's folder. */
MUST_CHECK struct pmukit_error *cgroups_match(int root_fd, const struct string_vector *patterns,
                                              struct cgroup_matches *matches);
bool cgroup_matches_have(const struct cgroup_matches *matches, ino_t inode,
                         const struct text *label);
