/*
 * Reaching files through a running process, which may be in a container. Its paths are not trusted:
 * nothing leads out of its root, and a file is only pinned (O_PATH), which has no effect on a FIFO
 * or a device. named_file_open() then checks it, by the name from descriptor_path().
 *
 * Each returns a descriptor, or -1.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

int process_pin_path(int32_t pid, const char *path);
int process_pin_program(int32_t pid);
/* Even if it was deleted. The addresses must be those of one whole mapping, and it takes root. */
int process_pin_mapping(int32_t pid, uint64_t start, uint64_t length);

struct descriptor_path {
	char text[32];
};

struct descriptor_path descriptor_path(int fd);
/* Whether it can stay open and leave enough descriptors for the work in hand. */
bool descriptor_is_spare(int fd);
/* Whether we have the same file at that path. */
bool descriptor_is_at(int fd, const char *path);

#define START_TIME_SLACK 2 /* Seconds: the start of a process is known only so well. */

struct live_process {
	int32_t inner_pid; /* As the process knows itself. */
	uid_t user;
	time_t start_time;
	uint64_t cpu_ticks;
	uint64_t reaped_ticks; /* Of the children that it has waited for. */
};

/* False if it has gone. */
bool process_describe(int32_t pid, struct live_process *process);
/* Whether the pinned file was last written before the process began. */
bool process_is_younger_than(const struct live_process *process, int pinned);
/* Where it writes /tmp/perf-PID.map. The file must be its user's or root's, and no link. */
int process_pin_jit_map(int tmp_folder, const struct live_process *process);
