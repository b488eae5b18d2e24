#include "perfdata/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Copied stacks, the most repetitive data, shrink some hundreds of times. */
#define MAX_INFLATION 4096
#define FREE_INFLATION (256 << 20)
#define MAX_WINDOW_LOG 27 /* What the highest level of compression uses. */

/* Moves what is left to the front. */
static struct pmukit_error *make_room(struct buffer *buffer)
{
	if (!buffer->bytes)
		TRY_ALLOC(buffer->bytes = malloc(BUFFER_SIZE));
	if (buffer->start)
		memmove(buffer->bytes, buffer->bytes + buffer->start, buffer_left(buffer));
	buffer->end -= buffer->start;
	buffer->start = 0;
	return NULL;
}

struct pmukit_error *input_open(struct input *input, const char *path)
{
	bool is_standard = strcmp(path, "-") == 0;
	struct stat status;

	*input = (struct input){ .name = is_standard ? "standard input" : path,
		                 .fd = -1,
		                 .limit = UINT64_MAX };
	/* Only to open a device may wait for ever, or set it going. */
	if (!is_standard && !stat(path, &status) &&
	    (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)))
		return error_new(PMUKIT_INVALID, "%s is a device, not a recording", path);
	input->fd = is_standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
	                        : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0 || fstat(input->fd, &status))
		return error_system(errno, "cannot open %s", input->name);
	if (S_ISDIR(status.st_mode))
		return error_new(PMUKIT_INVALID, "%s is a directory, not a recording", input->name);
	if (isatty(input->fd))
		return error_new(PMUKIT_INVALID, "%s is a terminal, not a recording", input->name);
	input->can_seek = S_ISREG(status.st_mode);
	input->size = input->can_seek ? status.st_size : 0;
	return NULL;
}

void input_close(struct input *input)
{
	close_at(&input->fd);
	free(input->buffer.bytes);
}

struct pmukit_error *input_fill(struct input *input, size_t wanted)
{
	struct buffer *buffer = &input->buffer;
	/* What a running recorder adds later may be its features, which are no records. */
	uint64_t end = input->can_seek ? MIN(input->limit, input->size) : input->limit;

	while (buffer_left(buffer) < wanted && input->next < end) {
		TRY(make_room(buffer));

		size_t room = MIN(BUFFER_SIZE - buffer->end, end - input->next);
		uint8_t *to = buffer->bytes + buffer->end;
		ssize_t count = input->can_seek ? pread(input->fd, to, room, (off_t)input->next)
		                                : read(input->fd, to, room);

		/* Whoever shares the pipe may have made it non-blocking. */
		if (count < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = input->fd, .events = POLLIN }, 1, -1);
		if (count < 0 && (errno == EINTR || errno == EAGAIN))
			continue;
		if (count < 0)
			return error_system(errno, "cannot read %s at offset %" PRIu64, input->name,
			                    input->next);
		if (!count) {
			input->has_shrunk = input->can_seek;
			break;
		}
		buffer->end += count;
		input->next += count;
	}
	return NULL;
}

struct pmukit_error *input_skip(struct input *input, uint64_t size)
{
	struct buffer *buffer = &input->buffer;

	while (size > buffer_left(buffer)) {
		size -= buffer_left(buffer);
		buffer->start = buffer->end;
		if (input->can_seek) {
			uint64_t end = MAX(MIN(input->size, input->limit), input->next);

			input->next += MIN(size, end - input->next);
			return NULL;
		}
		TRY(input_fill(input, 1));
		if (!buffer_left(buffer))
			return NULL;
	}
	buffer->start += size;
	return NULL;
}

struct pmukit_error *input_read_at(const struct input *input, uint64_t offset, void *bytes,
                                   size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			pread(input->fd, (char *)bytes + done, size - done, (off_t)(offset + done));

		if (count < 0 && errno != EINTR)
			return error_system(errno, "cannot read %s at offset %" PRIu64, input->name,
			                    offset + done);
		if (!count)
			return error_new(PMUKIT_INVALID,
			                 "%s: at offset %" PRIu64 ": it shrank while it was read",
			                 input->name, offset + done);
		done += MAX(count, 0);
	}
	return NULL;
}

void inflater_free(struct inflater *inflater)
{
	ZSTD_freeDStream(inflater->stream);
	free(inflater->buffer.bytes);
}

struct pmukit_error *inflater_give(struct inflater *inflater, const uint8_t *block, size_t size,
                                   uint64_t offset)
{
	if (!inflater->stream) {
		TRY_ALLOC(inflater->stream = ZSTD_createDStream());
		ZSTD_DCtx_setParameter(inflater->stream, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
	}
	inflater->block = block;
	inflater->block_size = size;
	inflater->block_offset = offset;
	inflater->bytes_in += size;
	inflater->is_busy = size > 0;
	return NULL;
}

void inflater_restart(struct inflater *inflater)
{
	if (inflater->stream)
		ZSTD_DCtx_reset(inflater->stream, ZSTD_reset_session_only);
	inflater->buffer.start = inflater->buffer.end = 0;
}

struct pmukit_error *inflater_fill(struct inflater *inflater)
{
	struct buffer *buffer = &inflater->buffer;

	TRY(make_room(buffer));

	ZSTD_inBuffer in = { inflater->block, inflater->block_size, 0 };
	ZSTD_outBuffer out = { buffer->bytes, BUFFER_SIZE, buffer->end };
	size_t result = ZSTD_decompressStream(inflater->stream, &out, &in);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return error_no_memory();
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return error_new(PMUKIT_LIMIT,
		                 "the compressed data asks for a window past the limit of %d MiB",
		                 1 << (MAX_WINDOW_LOG - 20));
	if (ZSTD_isError(result))
		return error_new(PMUKIT_INVALID, "the compressed data is damaged (%s)",
		                 ZSTD_getErrorName(result));
	inflater->block += in.pos;
	inflater->block_size -= in.pos;
	inflater->is_busy = inflater->block_size || out.pos == out.size;
	inflater->bytes_out += out.pos - buffer->end;
	buffer->end = out.pos;
	if (inflater->bytes_out > FREE_INFLATION + inflater->bytes_in * MAX_INFLATION)
		return error_new(PMUKIT_LIMIT,
		                 "the compressed data grows past the limit of %d times",
		                 MAX_INFLATION);
	return NULL;
}
