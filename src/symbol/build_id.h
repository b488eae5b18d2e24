/* The hash by which the linker tells one build of a binary from another. */
#pragma once

#include "perfdata/recording.h"

struct Elf;

/* Each leaves the size 0 if there is no build id. A longer one is cut to 20 bytes, as by perf. */
void elf_find_build_id(struct Elf *elf, struct build_id *id);
/* From bare notes in this host's byte order, as sysfs shows them. */
void notes_find_build_id(const char *notes, size_t size, struct build_id *id);
/* Fails if the path is not a readable ELF file. */
MUST_CHECK struct pmukit_error *elf_read_build_id(const char *path, struct build_id *id);
void running_kernel_build_id(struct build_id *id);
/* `name` is as in /proc/modules. */
void running_module_build_id(const char *name, struct build_id *id);

/* This process's own vDSO, as an ELF file in memory. NULL if it has none. */
const void *running_vdso_image(size_t *size);

/* Old recordings pad every build id to 20 bytes, so zeros at the end make no difference. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

#define BUILD_ID_TEXT_SIZE (2 * MAX_BUILD_ID + 1)

/* Returns `text`, filled with lower-case hexadecimal digits. */
const char *build_id_format(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
