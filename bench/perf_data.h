/* Just enough of perf.data for the benchmarks' own files: native, one event, IP, TID and TIME
 * first. */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum header_word {
	DATA_OFFSET = 5,
	DATA_SIZE,
	FIRST_FEATURE_WORD = 9,
	HEADER_WORDS = 13,
};

enum sample_word {
	SAMPLE_IP = 1,
	SAMPLE_TIME = 3,
};

/* A private copy, which may be written. */
static inline char *map_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		err(2, "%s", path);

	char *bytes = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		err(2, "%s", path);
	*size = status.st_size;
	return bytes;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `record` is a name.
#define for_each_record(record, file) \
	for (struct perf_event_header *record = (void *)(file + ((uint64_t *)file)[DATA_OFFSET]), \
	                              *end_ = (void *)((char *)record + \
	                                               ((uint64_t *)file)[DATA_SIZE]); \
	     record < end_; record = (void *)((char *)record + record->size))
// NOLINTEND(bugprone-macro-parentheses)
