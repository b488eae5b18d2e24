/* Version 1 of the heap log: each thread's chunks, merged. */
#include "heap/reader.h"
#include <endian.h>
#include <errno.h>

/* Each thread has a chunk open, so each is read a part at a time. */
#define WINDOW_WORDS 2048
#define LONGEST_RECORD 4

struct heap_chunk {
	uint64_t stamp;  /* The first word of its next record. */
	uint64_t offset; /* Of `words` in the file. */
	uint32_t pid;
	uint32_t word_count;       /* From `offset` on. */
	uint32_t position, loaded; /* In `words`. */
	uint64_t *words;           /* Only while its records are being merged. */
};

void heap_chunks_free(struct heap_reader *reader)
{
	vector_for_each(chunk, &reader->chunks)
		free(chunk->words);
	vector_free(&reader->chunks);
	vector_free(&reader->open);
}

static int compare_chunks(const void *left, const void *right)
{
	const struct heap_chunk *a = left, *b = right;

	return COMPARE(a->stamp, b->stamp) ?: COMPARE(a->offset, b->offset);
}

/* How far it is to the next unit that is not in a hole. */
static uint64_t step_over_holes(int fd, uint64_t offset, uint64_t end)
{
	off_t data = lseek(fd, (off_t)(offset + HEAP_UNIT), SEEK_DATA);

	if (data < 0)
		return errno == ENXIO ? end - offset : HEAP_UNIT;
	return ((uint64_t)data - offset) / HEAP_UNIT * HEAP_UNIT;
}

struct pmukit_error *heap_chunks_list(struct heap_reader *reader, uint64_t end)
{
	for (uint64_t offset = HEAP_UNIT, size; offset < end; offset += size) {
		struct {
			struct heap_chunk_header header;
			uint64_t stamp;
		} start = { 0 };

		if (pread(reader->fd, &start, sizeof(start), (off_t)offset) < 0)
			return error_system(errno, "cannot read %s", reader->path);
		size = le64toh(start.header.size);
		if (le32toh(start.header.magic) != HEAP_CHUNK_MAGIC || !size || size % HEAP_UNIT ||
		    size > HEAP_MAX_CHUNK) {
			if (start.stamp)
				TRY(heap_reader_note_damage(reader, "damaged", offset));
			size = step_over_holes(reader->fd, offset, end);
		} else if (start.stamp && end - offset > sizeof(start.header)) {
			uint64_t first = offset + sizeof(start.header);
			struct heap_chunk chunk = {
				.stamp = le64toh(start.stamp),
				.offset = first,
				.pid = le32toh(start.header.pid),
				.word_count = (MIN(offset + size, end) - first) / sizeof(uint64_t),
			};

			if (chunk.word_count >=
			    heap_record_words(chunk.stamp % BIT(HEAP_KIND_BITS)))
				TRY(vector_push(&reader->chunks, chunk));
		}
	}
	vector_sort(&reader->chunks, compare_chunks);
	return NULL;
}

/* Moves the window on to the next record. The chunk ends early if the file has shrunk. */
static struct pmukit_error *load_window(struct heap_reader *reader, struct heap_chunk *chunk)
{
	chunk->offset += chunk->position * sizeof(uint64_t);
	chunk->word_count -= chunk->position;
	chunk->position = 0;
	chunk->loaded = MIN(chunk->word_count, WINDOW_WORDS);

	size_t size = chunk->loaded * sizeof(uint64_t);
	ssize_t got =
		TEMP_FAILURE_RETRY(pread(reader->fd, chunk->words, size, (off_t)chunk->offset));

	if (got < 0)
		return error_system(errno, "cannot read %s", reader->path);
	if ((size_t)got == size)
		return NULL;
	chunk->word_count = chunk->loaded = got / sizeof(uint64_t);
	return heap_reader_note_damage(reader, "cut short", chunk->offset + got);
}

/* Sets the stamp to that of the next record, or to 0 if there is no whole one. */
static inline struct pmukit_error *read_stamp(struct heap_reader *reader, struct heap_chunk *chunk)
{
	uint64_t earlier = chunk->stamp >> HEAP_KIND_BITS;

	if (chunk->loaded - chunk->position < LONGEST_RECORD && chunk->loaded < chunk->word_count)
		TRY(load_window(reader, chunk));

	uint32_t left = chunk->loaded - chunk->position;

	chunk->stamp = left ? le64toh(chunk->words[chunk->position]) : 0;
	if (!chunk->stamp || (chunk->stamp >> HEAP_KIND_BITS >= earlier &&
	                      left >= heap_record_words(chunk->stamp % BIT(HEAP_KIND_BITS))))
		return NULL;
	chunk->stamp = 0;
	return heap_reader_note_damage(reader, "damaged",
	                               chunk->offset + chunk->position * sizeof(uint64_t));
}

static struct pmukit_error *start_chunk(struct heap_reader *reader, struct heap_chunk *chunk)
{
	TRY_ALLOC(chunk->words = calloc(MIN(chunk->word_count, WINDOW_WORDS), sizeof(uint64_t)));
	TRY(read_stamp(reader, chunk));
	if (!chunk->stamp) {
		free(TAKE(chunk->words));
		return NULL;
	}
	TRY(vector_push(&reader->open, chunk));

	struct heap_chunk **open = reader->open.items;
	size_t at = reader->open.count - 1;

	for (; at && compare_chunks(chunk, open[(at - 1) / 2]) < 0; at = (at - 1) / 2)
		open[at] = open[(at - 1) / 2];
	open[at] = chunk;
	return NULL;
}

static void sink_first(struct heap_reader *reader)
{
	struct heap_chunk **open = reader->open.items, *chunk = open[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < reader->open.count; at = child) {
		if (child + 1 < reader->open.count &&
		    compare_chunks(open[child + 1], open[child]) < 0)
			child++;
		if (compare_chunks(chunk, open[child]) < 0)
			break;
		open[at] = open[child];
	}
	open[at] = chunk;
}

static struct pmukit_error *take_record(struct heap_reader *reader, struct heap_record *record)
{
	struct heap_chunk *chunk = reader->open.items[0];
	const uint64_t *words = chunk->words + chunk->position;

	*record = (struct heap_record){ .kind = chunk->stamp % BIT(HEAP_KIND_BITS),
		                        .pid = chunk->pid,
		                        .time = chunk->stamp >> HEAP_KIND_BITS,
		                        .subject = le64toh(words[1]) };
	if (record->kind == HEAP_ALLOCATE) {
		record->size = le64toh(words[2]);
		record->allocation_time = record->time;
		record->allocating_pid = record->pid;
		TRY(intern_add(&reader->stacks, &(uint64_t){ le64toh(words[3]) }, sizeof(uint64_t),
		               &record->stack));
	}
	chunk->position += heap_record_words(record->kind);

	TRY(read_stamp(reader, chunk));
	if (!chunk->stamp) {
		free(TAKE(chunk->words));
		reader->open.items[0] = reader->open.items[--reader->open.count];
	}
	sink_first(reader);
	return NULL;
}

struct pmukit_error *heap_chunks_next(struct heap_reader *reader, uint64_t until,
                                      struct heap_record *record, bool *found)
{
	while (reader->started < reader->chunks.count) {
		struct heap_chunk *next = &reader->chunks.items[reader->started];

		if (reader->open.count && compare_chunks(next, reader->open.items[0]) > 0)
			break;
		reader->started++;
		TRY(start_chunk(reader, next));
	}
	*found = reader->open.count && reader->open.items[0]->stamp >> HEAP_KIND_BITS <= until;
	return *found ? take_record(reader, record) : NULL;
}
