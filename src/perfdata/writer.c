#include "perfdata/writer.h"

#include "base/file.h"
#include <errno.h>
#include <string.h>
#include <zstd.h>

/* So little that it fits one record even if it does not shrink. */
#define COMPRESSION_BLOCK 64000

void writer_free(struct writer *writer)
{
	array_for_each(feature, writer->features)
		text_free(feature);
	ZSTD_freeCCtx(writer->compressor);
}

struct text *writer_feature(struct writer *writer, enum feature feature)
{
	writer->header.features[feature / 64] |= BIT(feature % 64);
	return &writer->features[feature];
}

static bool has_feature(const struct writer *writer, unsigned feature)
{
	return writer->header.features[feature / 64] & BIT(feature % 64);
}

static struct pmukit_error *write_bytes(struct writer *writer, const void *bytes, size_t size)
{
	if (writer->fd < 0)
		return NULL;
	TRY(file_write_all(writer->fd, bytes, size, writer->name));
	writer->size += size;
	return NULL;
}

static struct pmukit_error *write_text(struct writer *writer, const struct text *bytes)
{
	TRY(text_check(bytes));
	return write_bytes(writer, text_string(bytes), bytes->length);
}

static void put_ids(struct text *bytes, const struct written_event *event)
{
	vector_for_each(id, &event->ids)
		put_u64(bytes, *id);
}

static void describe_events(struct writer *writer, const struct written_events *events)
{
	struct text *bytes = writer_feature(writer, FEATURE_EVENT_DESCRIPTIONS);

	put_u32(bytes, events->count);
	put_u32(bytes, sizeof(struct perf_event_attr));
	vector_for_each(event, events) {
		text_add_bytes(bytes, &event->attr, sizeof(event->attr));
		put_u32(bytes, event->ids.count);
		put_string(bytes, event->name);
		put_ids(bytes, event);
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			writer_feature(writer, FEATURE_BRANCH_STACK);
	}
}

static void describe_groups(struct writer *writer, const struct written_events *events)
{
	uint32_t count = 0;

	vector_for_each(event, events)
		count += event->group_size > 1;
	if (!count)
		return;

	struct text *bytes = writer_feature(writer, FEATURE_GROUPS);

	put_u32(bytes, count);
	vector_for_each(event, events) {
		if (event->group_size < 2)
			continue;
		put_string(bytes, "{anon_group}");
		put_u32(bytes, event - events->items);
		put_u32(bytes, event->group_size);
	}
}

static void describe_compression(struct writer *writer)
{
	struct text *bytes = writer_feature(writer, FEATURE_COMPRESSED);
	uint64_t packed = writer->compressed_bytes;

	text_truncate(bytes, 0);
	put_u32(bytes, 0); /* The feature's version. */
	put_u32(bytes, COMPRESSION_ZSTD);
	put_u32(bytes, writer->compression_level);
	put_u32(bytes, packed ? (writer->plain_bytes + packed / 2) / packed : 0);
	put_u32(bytes, 2 * COMPRESSION_BLOCK); /* The room that perf gives a record to expand. */
}

/* Features come last in a file, so only these records name the events of an unfinished one. */
static void put_event_names(struct text *bytes, const struct written_events *events)
{
	vector_for_each(event, events) {
		if (!event->ids.count)
			continue;

		size_t start = put_record_start(bytes, RECORD_EVENT_UPDATE, 0);

		put_u64(bytes, EVENT_UPDATE_NAME);
		put_u64(bytes, event->ids.items[0]);
		put_padded(bytes, event->name, sizeof(uint64_t));
		put_record_end(bytes, start);
	}
}

static void put_file_start(struct writer *writer, const struct written_events *events,
                           struct text *bytes)
{
	struct file_header header = {
		.magic = FILE_MAGIC,
		.size = sizeof(header),
		.entry_size = sizeof(struct perf_event_attr) + sizeof(struct file_section),
		.attrs.offset = sizeof(header),
	};
	struct file_section ids = { .offset = sizeof(header) };

	vector_for_each(event, events)
		header.attrs.offset += event->ids.count * sizeof(uint64_t);
	header.attrs.size = events->count * header.entry_size;
	header.data.offset = header.attrs.offset + header.attrs.size;
	text_add_bytes(bytes, &header, sizeof(header));
	vector_for_each(event, events)
		put_ids(bytes, event);
	vector_for_each(event, events) {
		ids = (struct file_section){ ids.offset + ids.size,
			                     event->ids.count * sizeof(uint64_t) };
		text_add_bytes(bytes, &event->attr, sizeof(event->attr));
		text_add_bytes(bytes, &ids, sizeof(ids));
	}
	memcpy(header.features, writer->header.features, sizeof(header.features));
	writer->header = header;
}

static void put_stream_feature(struct text *bytes, unsigned feature, const struct text *contents)
{
	size_t padding = -contents->length % sizeof(uint64_t);
	size_t start;

	if (feature == FEATURE_TRACING_DATA) {
		start = put_record_start(bytes, RECORD_HEADER_TRACING_DATA, 0);
		put_u32(bytes, contents->length + padding);
		put_u32(bytes, 0);
		put_record_end(bytes, start);
		text_add_bytes(bytes, text_string(contents), contents->length);
		put_zeros(bytes, padding);
	} else if (2 * sizeof(uint64_t) + contents->length + padding <= UINT16_MAX) {
		/* The format has no way to carry a longer one, and samples are read without it. */
		start = put_record_start(bytes, RECORD_HEADER_FEATURE, 0);
		put_u64(bytes, feature);
		text_add_bytes(bytes, text_string(contents), contents->length);
		put_zeros(bytes, padding);
		put_record_end(bytes, start);
	}
}

static struct pmukit_error *put_stream_start(const struct writer *writer,
                                             const struct written_events *events,
                                             struct text *bytes)
{
	put_u64(bytes, FILE_MAGIC);
	put_u64(bytes, PIPE_HEADER_SIZE);
	vector_for_each(event, events) {
		size_t start = put_record_start(bytes, RECORD_HEADER_ATTR, 0);

		text_add_bytes(bytes, &event->attr, sizeof(event->attr));
		put_ids(bytes, event);
		if (bytes->length - start > UINT16_MAX)
			return error_new(PMUKIT_LIMIT,
			                 "%s is open in %zu places, more than a stream can "
			                 "describe; record to a file",
			                 event->name, event->ids.count);
		put_record_end(bytes, start);
	}
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		TRY(text_check(&writer->features[feature]));
		if (has_feature(writer, feature))
			put_stream_feature(bytes, feature, &writer->features[feature]);
	}
	return NULL;
}

struct pmukit_error *writer_start(struct writer *writer, const struct written_events *events)
{
	AUTO_TEXT struct text bytes = { 0 };

	describe_events(writer, events);
	describe_groups(writer, events);
	if (writer->compression_level) {
		TRY_ALLOC(writer->compressor = ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
		                       writer->compression_level);
		describe_compression(writer);
	}
	if (writer->is_stream)
		TRY(put_stream_start(writer, events, &bytes));
	else
		put_file_start(writer, events, &bytes);
	put_event_names(&bytes, events);
	return write_text(writer, &bytes);
}

struct pmukit_error *writer_start_again(struct writer *writer, const struct written_events *events)
{
	text_truncate(&writer->features[FEATURE_EVENT_DESCRIPTIONS], 0);
	text_truncate(&writer->features[FEATURE_GROUPS], 0);
	ZSTD_freeCCtx(TAKE(writer->compressor));
	writer->size = writer->plain_bytes = writer->compressed_bytes = 0;
	TRY(writer_start(writer, events));
	return write_text(writer, &writer->features[FEATURE_BUILD_ID]);
}

static struct pmukit_error *write_compressed(struct writer *writer, const void *bytes, size_t size)
{
	struct {
		struct perf_event_header header;
		char payload[ZSTD_COMPRESSBOUND(COMPRESSION_BLOCK)];
	} record;
	ZSTD_inBuffer input = { bytes, size, 0 };
	ZSTD_outBuffer output = { record.payload, sizeof(record.payload), 0 };
	size_t left = ZSTD_compressStream2(writer->compressor, &output, &input, ZSTD_e_flush);

	_Static_assert(sizeof(record) <= UINT16_MAX, "a block must fit a record");
	if (left)
		return error_new(PMUKIT_LIMIT, "cannot compress %s: %s", writer->name,
		                 ZSTD_getErrorName(left));
	record.header = (struct perf_event_header){ RECORD_COMPRESSED, 0,
		                                    sizeof(record.header) + output.pos };
	writer->plain_bytes += size;
	writer->compressed_bytes += output.pos;
	return write_bytes(writer, &record, record.header.size);
}

struct pmukit_error *writer_add_records(struct writer *writer, const void *records, size_t size)
{
	if (!writer->compressor || writer->fd < 0)
		return write_bytes(writer, records, size);
	for (size_t done = 0; done < size; done += COMPRESSION_BLOCK)
		TRY(write_compressed(writer, (const char *)records + done,
		                     MIN(size - done, COMPRESSION_BLOCK)));
	return NULL;
}

struct pmukit_error *writer_add_build_id(struct writer *writer, const struct recorded_file *file)
{
	AUTO_TEXT struct text record = { 0 };

	/* The list comes last in a file, so only the record is there if the recorder is killed. */
	put_build_id(&record, file);
	put_build_id(writer->is_stream ? &writer->features[FEATURE_BUILD_ID]
	                               : writer_feature(writer, FEATURE_BUILD_ID),
	             file);
	return write_text(writer, &record);
}

struct pmukit_error *writer_end_round(struct writer *writer)
{
	struct perf_event_header record = { RECORD_FINISHED_ROUND, 0, sizeof(record) };

	return write_bytes(writer, &record, sizeof(record));
}

static struct pmukit_error *rewrite_header(const struct writer *writer,
                                           const struct file_header *header)
{
	if (pwrite(writer->fd, header, sizeof(*header), 0) != sizeof(*header))
		return error_system(errno, "cannot write %s", writer->name);
	return NULL;
}

static struct pmukit_error *write_features(struct writer *writer)
{
	AUTO_TEXT struct text table = { 0 };
	uint64_t offset = writer->size;

	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		offset += has_feature(writer, feature) * sizeof(struct file_section);
	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!has_feature(writer, feature))
			continue;
		put_u64(&table, offset);
		put_u64(&table, writer->features[feature].length);
		offset += writer->features[feature].length;
	}
	TRY(write_text(writer, &table));
	array_for_each(feature, writer->features)
		TRY(write_text(writer, feature));
	return NULL;
}

struct pmukit_error *writer_finish(struct writer *writer)
{
	if (writer->is_stream)
		return NULL;
	if (writer->compressor)
		describe_compression(writer);
	writer->header.data.size = writer->size - writer->header.data.offset;

	/* Should the features not fit on the disk, readers must not take them for records. */
	struct file_header featureless = writer->header;

	memset(featureless.features, 0, sizeof(featureless.features));
	TRY(rewrite_header(writer, &featureless));
	TRY(write_features(writer));
	return rewrite_header(writer, &writer->header);
}
