/*
 * Finding the very file that a process has mapped, while the process may be in a container or
 * already gone. Results are descriptors as in symbol/live_process.h, or -1. The time of a mapping
 * is the time of day.
 */
#pragma once

#include "perfdata/records.h"

#define KNOWN_PARENTS 4096

/* Of the latest processes. Zero it. */
struct known_parents {
	struct parent_link {
		int32_t pid, parent;
	} links[KNOWN_PARENTS];
};

void known_parents_add(struct known_parents *parents, int32_t pid, int32_t parent);

int pin_by_id(const struct known_parents *parents, const struct task_record *mapping,
              const struct build_id *wanted);
/* Unless the file `is_appended_to`, it must not have changed since it was mapped. */
int pin_by_inode(const struct known_parents *parents, const struct task_record *mapping,
                 bool is_appended_to);
/* A debug file that may go when the pinned binary does. */
int pin_debug_file(const struct task_record *mapping, int pinned, const struct build_id *id);

/* False unless it is an ELF file that can be read. */
bool identify_pinned(int pinned, struct build_id *id);
