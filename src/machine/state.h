/* The inside of a machine, for the files of this folder only. */
#pragma once

#include "base/scan.h"
#include "machine/machine.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

struct machine {
	struct arena arena;
	const char *root; /* Goes before every path: "" if live, NULL if there are no files. */
	bool live;
	bool identity_loaded, online_loaded, topology_loaded, pmus_loaded;
	struct cpu_identity identity;
	bool cpuinfo_denies_smt;
	struct topology topology;
	const struct cpu_caches *caches; /* By CPU; NULL unless they come from a recording. */
	struct pmu_vector pmus;
};

/* Passes on any other error. */
MUST_CHECK struct pmukit_error *ignore_missing_file(struct pmukit_error *error);
/* A small file's trimmed text, or NULL if there is no such file. */
MUST_CHECK PRINTF_LIKE(3, 4) struct pmukit_error *read_small_file(struct arena *arena,
                                                                  const char **contents,
                                                                  const char *path_format, ...);
/* As folder_list(), but a missing folder is an empty one. */
MUST_CHECK PRINTF_LIKE(3, 4) struct pmukit_error *list_optional_folder(struct arena *arena,
                                                                       struct string_vector *names,
                                                                       const char *path_format,
                                                                       ...);
/* As machine_read(), for facts that the caller can do without: NULL on any failure. */
PRINTF_LIKE(2, 3) const char *machine_peek(struct machine *machine, const char *path_format, ...);

/* Fills machine->pmus from sysfs. */
MUST_CHECK struct pmukit_error *discover_pmus(struct machine *machine);
void pmu_release(struct pmu *pmu);
