#include "perfdata/writer_bytes.h"

#include <string.h>

void put_u32(struct text *bytes, uint32_t value)
{
	text_add_bytes(bytes, &value, sizeof(value));
}

void put_u64(struct text *bytes, uint64_t value)
{
	text_add_bytes(bytes, &value, sizeof(value));
}

void put_zeros(struct text *bytes, size_t count)
{
	while (count--)
		text_add_char(bytes, 0);
}

static size_t padded_length(const char *string, size_t alignment)
{
	return (strlen(string) / alignment + 1) * alignment;
}

void put_padded(struct text *bytes, const char *string, size_t alignment)
{
	text_add(bytes, string);
	put_zeros(bytes, padded_length(string, alignment) - strlen(string));
}

void put_string(struct text *bytes, const char *string)
{
	put_u32(bytes, padded_length(string, STRING_ALIGNMENT));
	put_padded(bytes, string, STRING_ALIGNMENT);
}

size_t put_record_start(struct text *bytes, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };
	size_t start = bytes->length;

	text_add_bytes(bytes, &header, sizeof(header));
	return start;
}

void put_record_end(struct text *bytes, size_t start)
{
	uint16_t size = bytes->length - start;

	if (!bytes->failed)
		memcpy(bytes->data + start + offsetof(struct perf_event_header, size), &size,
		       sizeof(size));
}

void put_build_id(struct text *bytes, const struct recorded_file *file)
{
	struct build_id_record record = {
		.header = { RECORD_HEADER_BUILD_ID, file->cpumode | BUILD_ID_HAS_SIZE, 0 },
		.pid = -1,
		.size = file->build_id.size,
	};
	size_t start = bytes->length;

	memcpy(record.bytes, file->build_id.bytes, record.size);
	text_add_bytes(bytes, &record, sizeof(record));
	put_padded(bytes, file->path, sizeof(uint64_t));
	/* Keeps the records after it aligned. */
	put_zeros(bytes, -sizeof(record) % sizeof(uint64_t));
	put_record_end(bytes, start);
}
