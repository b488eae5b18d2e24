#include "perfdata/trailer.h"

#include "base/file.h"
#include "perfdata/state.h"
#include "perfdata/writer_bytes.h"
#include <endian.h>

#define TRAILER_CHUNK 65000
#define CHUNK_START_SIZE 48
#define CHUNK_NAME "[pmukit]"

static const char trailer_magic[8] = "PMUKTAIL";

struct trailer_end {
	uint64_t offset, size;
	char magic[8];
};

static uint64_t packed_size(uint64_t size)
{
	uint64_t records = (size + TRAILER_CHUNK - 1) / TRAILER_CHUNK + 1;

	return records * CHUNK_START_SIZE + size + -size % WORD + sizeof(struct trailer_end);
}

/* A file that was cut within its trailer has the start of a chunk near its end. */
static struct pmukit_error *mention_cut(struct recording *recording)
{
	static const char start[CHUNK_START_SIZE - sizeof(struct perf_event_header)] =
		"\xff\xff\xff\xff\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" CHUNK_NAME;
	struct input *input = &recording->input;
	size_t size = MIN(input->size, TRAILER_CHUNK + 2 * CHUNK_START_SIZE);
	AUTO_FREE char *tail = malloc(size);

	TRY_ALLOC(tail);
	TRY(input_read_at(input, input->size - size, tail, size));
	if (!memmem(tail, size, start, sizeof(start)))
		return NULL;
	return notices_add(&recording->totals.notices, NOTICE_CUT_FILE, "copy it again",
	                   "%s is cut short, so the names embedded in it are lost", input->name);
}

struct pmukit_error *read_trailer(struct recording *recording)
{
	struct input *input = &recording->input;
	struct trailer_end end;

	if (input->size < PIPE_HEADER_SIZE + packed_size(0))
		return NULL;
	TRY(input_read_at(input, input->size - sizeof(end), &end, sizeof(end)));
	if (memcmp(end.magic, trailer_magic, sizeof(trailer_magic)) != 0)
		return mention_cut(recording);

	uint64_t offset = le64toh(end.offset), size = le64toh(end.size);

	if (size > MAX_TRAILER_SIZE || offset > input->size ||
	    input->size - offset != packed_size(size))
		return notices_add(&recording->totals.notices, NOTICE_CUT_FILE, NULL,
		                   "the names embedded in %s are damaged", input->name);

	uint8_t *bytes = arena_alloc(&recording->arena, size, 1);

	TRY_ALLOC(bytes);
	for (uint64_t done = 0, at = offset + CHUNK_START_SIZE; done < size;
	     done += TRAILER_CHUNK, at += CHUNK_START_SIZE + TRAILER_CHUNK)
		TRY(input_read_at(input, at, bytes + done, MIN(size - done, TRAILER_CHUNK)));
	recording->header.trailer = bytes;
	recording->header.trailer_size = size;
	input->size = offset;
	return NULL;
}

struct pmukit_error *recording_copy(const struct recording *recording, int fd, const char *name)
{
	AUTO_FREE char *chunk = malloc(BUFFER_SIZE);
	uint64_t size = recording->input.size;

	TRY_ALLOC(chunk);
	for (uint64_t at = 0; at < size; at += BUFFER_SIZE) {
		TRY(input_read_at(&recording->input, at, chunk, MIN(size - at, BUFFER_SIZE)));
		TRY(file_write_all(fd, chunk, MIN(size - at, BUFFER_SIZE), name));
	}
	return NULL;
}

static void put_chunk(struct text *bytes, const void *chunk, size_t size, bool swap)
{
	struct build_id_record record = {
		.header = { RECORD_HEADER_BUILD_ID, 0, CHUNK_START_SIZE + size + -size % WORD },
		.pid = -1,
	};

	if (swap)
		swap_fields((uint8_t *)&record, (uint8_t *)(&record + 1), "422");
	text_add_bytes(bytes, &record, sizeof(record));
	put_padded(bytes, CHUNK_NAME, CHUNK_START_SIZE - sizeof(record));
	text_add_bytes(bytes, chunk, size);
	put_zeros(bytes, -size % WORD);
}

struct pmukit_error *trailer_write(const struct recording *recording, const struct text *contents,
                                   int fd, const char *name)
{
	struct trailer_end end = { htole64(recording->input.size), htole64(contents->length), "" };
	AUTO_TEXT struct text bytes = { 0 };

	if (contents->length > MAX_TRAILER_SIZE)
		return error_new(PMUKIT_LIMIT, "the names are past the limit of %d MiB",
		                 MAX_TRAILER_SIZE >> 20);
	for (size_t done = 0; done < contents->length; done += TRAILER_CHUNK)
		put_chunk(&bytes, contents->data + done,
		          MIN(contents->length - done, TRAILER_CHUNK), recording->swap);
	memcpy(end.magic, trailer_magic, sizeof(trailer_magic));
	put_chunk(&bytes, &end, sizeof(end), recording->swap);
	TRY(text_check(&bytes));
	return file_write_all(fd, bytes.data, bytes.length, name);
}
