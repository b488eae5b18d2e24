/* The bytes of a recording's data, as the file has them and as zstd gives them back. */
#pragma once

#include "base/error.h"

#define BUFFER_SIZE (256 << 10) /* Several times the largest record, and within a core's cache. */

/* The bytes from `start` to `end` are yet to be used. */
struct buffer {
	uint8_t *bytes;
	size_t start, end;
};

static inline size_t buffer_left(const struct buffer *buffer)
{
	return buffer->end - buffer->start;
}

struct input {
	const char *name;
	int fd;
	bool can_seek;
	bool has_shrunk; /* It ended before `size`. */
	uint64_t size;   /* When it was opened; 0 unless it can seek. */
	uint64_t next;   /* The offset of the byte that follows the buffer. */
	uint64_t limit;  /* Where the data ends; UINT64_MAX for wherever the file does. */
	struct buffer buffer;
};

/* "-" is standard input. Close it whether or not this succeeds. */
MUST_CHECK struct pmukit_error *input_open(struct input *input, const char *path);
void input_close(struct input *input);

static inline uint64_t input_offset(const struct input *input)
{
	return input->next - buffer_left(&input->buffer);
}

/* Reads until the buffer holds `wanted` bytes, which is at most a record's worth, or all there is.
 */
MUST_CHECK struct pmukit_error *input_fill(struct input *input, size_t wanted);
/* Steps over `size` bytes, or as many as there are. */
MUST_CHECK struct pmukit_error *input_skip(struct input *input, uint64_t size);
/* Reads exactly `size` bytes of a file that can seek. From any thread. */
MUST_CHECK struct pmukit_error *input_read_at(const struct input *input, uint64_t offset,
                                              void *bytes, size_t size);

/* All the blocks of a recording are one zstd stream. Zero-initialise it. */
struct inflater {
	struct ZSTD_DCtx_s *stream;
	const uint8_t
		*block; /* What is left of it. The caller keeps it in place while `is_busy`. */
	size_t block_size;
	uint64_t block_offset;
	bool is_busy; /* The block may have more to give. */
	uint64_t bytes_in, bytes_out;
	struct buffer buffer;
};

void inflater_free(struct inflater *inflater);
MUST_CHECK struct pmukit_error *inflater_give(struct inflater *inflater, const uint8_t *block,
                                              size_t size, uint64_t offset);
/* For another stream. The counts of bytes go on. */
void inflater_restart(struct inflater *inflater);
/* Adds to the buffer. */
MUST_CHECK struct pmukit_error *inflater_fill(struct inflater *inflater);
