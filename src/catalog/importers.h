/* The two layouts that tree_read() knows. */
#pragma once

#include "catalog/entry.h"
#include "catalog/mapfile.h"

/* One architecture's folder of the kernel's tree. */
MUST_CHECK struct pmukit_error *kernel_arch_read(struct tree *tree, const char *folder,
                                                 enum arch arch, const struct mapfile *mapfile);
MUST_CHECK struct pmukit_error *perfmon_read(struct tree *tree, const char *folder,
                                             const struct mapfile *mapfile);
/* Adds one of Intel's metric files to a model whose events are settled. Latencies are optional. */
MUST_CHECK struct pmukit_error *perfmon_read_metrics(const struct entry_context *context,
                                                     const char *path, const char *latency_path);

bool is_folder(const char *path);
