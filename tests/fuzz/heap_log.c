/* Heap logs. So that inputs stay small, each piece of one fills the start of a unit of the file. */
#include "fuzz.h"
#include "heap/log.h"
#include "heap/reader.h"
#include <string.h>

#define PIECE 256
#define ID 0xabc

static const char *write_log(const uint8_t *data, size_t size)
{
	size_t length = size / PIECE * HEAP_UNIT + size % PIECE;
	AUTO_FREE uint8_t *bytes = calloc(length + 1, 1);

	REQUIRE(bytes);
	for (size_t at = 0; at < size; at += PIECE)
		memcpy(bytes + at / PIECE * HEAP_UNIT, data + at, MIN(PIECE, size - at));
	fuzz_file("perf.data" HEAP_SUFFIX, bytes, length);
	return fuzz_file("perf.data", "", 0);
}

static void look_up(struct heap_log *log, const struct heap_record *record, uint64_t address)
{
	const struct heap_allocation *block;

	REQUIRE(succeeded(heap_log_find(log, record->pid, record->time, address, &block)));
	REQUIRE(!block || (address - block->start < block->size && block->time <= record->time));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *word = HEAP_ID_WORD "abc";
	struct recording_header header = { .path = write_log(data, size),
		                           .command_line = { &word, 1, 1 } };
	AUTO(heap_reader_free) struct heap_reader reader = { .fd = -1 };
	AUTO_POINTER(heap_log_free) struct heap_log *log = NULL;
	struct heap_record record;
	uint64_t latest = 0;
	bool found;

	REQUIRE(succeeded(heap_log_open(&header, &log)));
	REQUIRE(succeeded(heap_reader_open(&reader, header.path, ID)));
	for (;;) {
		REQUIRE(succeeded(heap_reader_next(&reader, UINT64_MAX, &record, &found)));
		if (!found)
			return 0;
		REQUIRE(record.time >= latest);
		latest = record.time;
		look_up(log, &record, record.subject);
		look_up(log, &record, record.subject + record.size - 1);
	}
}
