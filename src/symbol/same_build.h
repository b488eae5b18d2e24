/* Whether a file, the kernel or the host is the one that was recorded. */
#pragma once

#include "symbol/store.h"

/* Stands among the paths for this process's own vDSO. */
extern const char own_vdso[];

MUST_CHECK struct pmukit_error *open_candidate(struct symbol_store *store, const char *path,
                                               struct elf_file *file);
/* Each passes if `wanted` is empty. */
MUST_CHECK struct pmukit_error *check_build_id(Elf *elf, const char *path,
                                               const struct build_id *wanted);
MUST_CHECK struct pmukit_error *check_fingerprint(const struct elf_file *file, const char *path,
                                                  const struct build_id *wanted);
/* Whether the recording has either for it. */
bool binary_is_identified(const struct binary *binary);
/* For a binary that was found: a notice if nothing identifies it, and there is cause for doubt. */
MUST_CHECK struct pmukit_error *warn_if_unproven(struct symbol_store *store,
                                                 const struct binary *binary);
/* Opens one of the found files again. Fails if another build has taken its place. */
MUST_CHECK struct pmukit_error *open_found_file(struct symbol_store *store,
                                                const struct binary *binary, const char *path,
                                                struct elf_file *file);

/* By its build id, or by its release and architecture where the recording has none. */
bool recorded_kernel_is_running(const struct symbol_store *store);
bool recording_is_from_another_host(const struct symbol_store *store);
