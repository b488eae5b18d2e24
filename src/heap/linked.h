/* An allocator that is linked into the program, which preloading cannot reach. x86-64 only. */
#pragma once

#include "base/intern.h"
#include "heap/spool_format.h"
#include "symbol/elf_file.h"
#include <elfutils/libdw.h>

/* Which arguments give the block and its size. */
enum allocator_role {
	ROLE_SIZE_FIRST,
	ROLE_SIZE_SECOND,
	ROLE_SIZE_PRODUCT,
	ROLE_RESIZE,
	ROLE_FREE,
};

struct linked_function {
	const char *name;
	enum allocator_role role;
	uint64_t address, file_offset;
};

/* Zero it. */
struct linked_allocator {
	char *path;
	VECTOR(struct linked_function)
	functions; /* None if the program has no allocator of its own. */

	struct elf_file file;
	Dwarf_CFI *frames;
	struct intern_table rule_keys;
	VECTOR(struct linked_rule) rules;
};

/* `command` is found as execvp() finds it. A program that cannot be read has no functions. */
MUST_CHECK struct pmukit_error *linked_allocator_find(struct linked_allocator *allocator,
                                                      const char *command);
void linked_allocator_free(struct linked_allocator *allocator);

/* The top of a thread's stack as it enters one of the functions. */
struct entry_stack {
	uint64_t bias, stack_pointer, frame_pointer;
	const uint64_t *words;
	size_t count;
};

/* It goes as far as the program's own code and the copied words do. `frames` must be zeroed. */
MUST_CHECK struct pmukit_error *linked_allocator_unwind(struct linked_allocator *allocator,
                                                        struct entry_stack stack,
                                                        uint64_t frames[SPOOL_MOST_FRAMES]);
