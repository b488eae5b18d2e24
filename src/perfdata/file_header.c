/* The start of a recording, and in the file format the sections that it points to. */
#include "perfdata/state.h"

#define MOST_LEADING_TEXT 65536
#define HEADER_SIZE_WITHOUT_FEATURES offsetof(struct file_header, features)
#define EVENT_TYPE_SIZE 72
#define MAX_ENTRY_SIZE 4096 /* The kernel takes no attr that is larger than a page. */
#define MAX_FEATURE_GAP (1 << 24)

static struct file_section take_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct file_section){ offset, cursor_u64(cursor) };
}

static bool is_in_file(const struct recording *recording, struct file_section place)
{
	uint64_t size = recording->input.size;

	return place.offset <= size && place.size <= size - place.offset;
}

static struct pmukit_error *load(struct recording *recording, struct file_section place,
                                 const char *what, struct section *section)
{
	if (place.size && !is_in_file(recording, place))
		return error_at(recording, PMUKIT_INVALID, place.offset,
		                "the file is cut or damaged: it ends at offset %" PRIu64
		                ", before the end of %s",
		                recording->input.size, what);
	if (place.size > MAX_SECTION_SIZE)
		return error_at(recording, PMUKIT_LIMIT, place.offset,
		                "the size of %s is past the limit of %d MiB", what,
		                MAX_SECTION_SIZE >> 20);

	uint8_t *bytes = arena_alloc(&recording->arena, place.size, 1);

	TRY_ALLOC(bytes);
	*section = (struct section){ bytes, place.size, place.offset };
	return input_read_at(&recording->input, place.offset, bytes, place.size);
}

static struct pmukit_error *read_events(struct recording *recording,
                                        const struct file_header *header)
{
	uint64_t step = header->entry_size, attr_size = step - sizeof(struct file_section);
	struct section entries = { 0 }, ids = { 0 }, types = { 0 };

	if (step < PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) || step > MAX_ENTRY_SIZE ||
	    header->attrs.size % step)
		return error_at(recording, PMUKIT_INVALID, offsetof(struct file_header, entry_size),
		                "%" PRIu64 " bytes cannot hold events of %" PRIu64 " bytes each",
		                header->attrs.size, step);
	TRY(load(recording, header->attrs, "the list of events", &entries));
	for (size_t at = 0; at < entries.size; at += step) {
		struct section attr = { entries.bytes + at, attr_size, entries.offset + at };
		struct cursor rest =
			recording_cursor(recording, attr.bytes + attr_size, step - attr_size);

		TRY(load(recording, take_section(&rest), "an event's ids", &ids));
		TRY(add_event(recording, attr, ids));
		if (recording->ids.count > recording->input.size / WORD)
			return error_at(recording, PMUKIT_INVALID, attr.offset,
			                "the events have more ids than the file has room for");
	}
	TRY(load(recording, header->event_types, "the events' names", &types));
	for (size_t at = 0; at + EVENT_TYPE_SIZE <= types.size; at += EVENT_TYPE_SIZE)
		TRY(add_event_type(recording, (struct section){ types.bytes + at, EVENT_TYPE_SIZE,
		                                                types.offset + at }));
	return NULL;
}

static struct pmukit_error *warn_of_cut_features(struct recording *recording)
{
	return notices_add(&recording->totals.notices, NOTICE_CUT_FILE, NULL,
	                   "%s is cut at offset %" PRIu64 ", after its last sample: event names, "
	                   "build ids and the machine's description may be missing",
	                   recording->input.name, recording->input.size);
}

static struct pmukit_error *read_features(struct recording *recording,
                                          const struct file_header *header, struct cursor table)
{
	bool is_cut = false;

	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!(header->features[feature / 64] & BIT(feature % 64)))
			continue;

		struct file_section place = take_section(&table);

		if (!is_in_file(recording, place))
			is_cut = true;
		else if (feature_is_used(recording, feature))
			TRY(load(recording, place, "a feature", &recording->features[feature]));
	}
	return is_cut ? warn_of_cut_features(recording) : NULL;
}

/*
 * A recorder that is killed leaves the data's size at 0 or at an earlier value, whatever features
 * the header promises. So what follows the data decides: a table of features, or more records.
 */
static struct pmukit_error *find_end_of_data(struct recording *recording,
                                             const struct file_header *header)
{
	struct input *input = &recording->input;
	struct file_section place = { header->data.offset + header->data.size, 0 };
	struct section table = { 0 };

	if (!is_in_file(recording, header->data)) {
		recording->is_cut = true;
		return NULL;
	}
	array_for_each(bits, header->features)
		place.size += __builtin_popcountll(*bits) * sizeof(struct file_section);

	struct file_section present = { place.offset, MIN(place.size, input->size - place.offset) };

	TRY(load(recording, present, "the list of features", &table));

	struct cursor cursor = recording_cursor(recording, table.bytes, table.size), peek = cursor;
	bool is_table = cursor_u64(&peek) - (place.offset + place.size) < MAX_FEATURE_GAP;
	bool more_follows = input->size - place.offset >= RECORD_HEADER_SIZE &&
	                    header->attrs.offset < place.offset;

	recording->is_unfinished = !is_table && (more_follows || !header->data.size);
	if (recording->is_unfinished)
		return NULL;
	input->limit = place.offset;
	if (table.size < place.size)
		return warn_of_cut_features(recording);
	return read_features(recording, header, cursor);
}

/* The bitmap is of the recorder's longs. Every recorder that writes more than build ids names its
 * host. */
static void take_feature_bits(struct cursor *cursor, bool big_endian, uint64_t *features)
{
	for (size_t i = 0; i < FEATURE_LIMIT / 64; i++)
		features[i] = cursor_u64(cursor);
	if (!big_endian || features[0] & BITS(FEATURE_TRACING_DATA, FEATURE_HOSTNAME) ||
	    !(features[0] >> 32 & BITS(FEATURE_TRACING_DATA, FEATURE_HOSTNAME)))
		return;
	for (size_t i = 0; i < FEATURE_LIMIT / 64; i++)
		features[i] = features[i] << 32 | features[i] >> 32;
}

/* The records that open the data name the events, in case the features are never written. */
static struct pmukit_error *read_leading_updates(struct recording *recording, uint64_t offset)
{
	uint64_t end = MIN(recording->input.size, recording->input.limit);

	while (recording->event_updates.count < MAX_RECORDED_EVENTS &&
	       offset + RECORD_HEADER_SIZE <= end) {
		struct file_section place = { offset, RECORD_HEADER_SIZE };
		struct section bytes = { 0 };

		TRY(load(recording, place, "a record", &bytes));

		struct cursor cursor = recording_cursor(recording, bytes.bytes, bytes.size);
		uint32_t type = cursor_u32(&cursor);

		cursor_u16(&cursor);

		uint16_t size = cursor_u16(&cursor);

		if (type != RECORD_EVENT_UPDATE || size <= RECORD_HEADER_SIZE ||
		    size > end - offset)
			break;
		place = (struct file_section){ offset + RECORD_HEADER_SIZE,
			                       size - RECORD_HEADER_SIZE };
		TRY(load(recording, place, "a record", &bytes));
		TRY(vector_push(&recording->event_updates, bytes));
		offset += size;
	}
	return NULL;
}

static struct pmukit_error *read_sections(struct recording *recording, uint64_t size)
{
	struct input *input = &recording->input;
	struct file_header header = { 0 };
	struct section bytes = { 0 };

	if (!input->can_seek)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "%s: a recording that was written to a file cannot be read from a "
		                 "pipe; name the file with -i, or record with '-o -'",
		                 input->name);
	TRY(load(recording, (struct file_section){ 0, size }, "the header", &bytes));

	struct cursor cursor = recording_cursor(recording, bytes.bytes, bytes.size);

	cursor_take(&cursor, PIPE_HEADER_SIZE);
	header.entry_size = cursor_u64(&cursor);
	header.attrs = take_section(&cursor);
	header.data = take_section(&cursor);
	header.event_types = take_section(&cursor);
	take_feature_bits(&cursor, recording->header.big_endian, header.features);
	TRY(read_events(recording, &header));
	if (header.data.offset < size || header.data.offset > input->size)
		return error_at(
			recording, PMUKIT_INVALID, offsetof(struct file_header, data),
			"the file is cut or damaged: its data cannot start at offset %" PRIu64,
			header.data.offset);
	input->buffer.start = input->buffer.end = 0;
	input->next = header.data.offset;
	TRY(find_end_of_data(recording, &header));
	if (recording->features[FEATURE_EVENT_DESCRIPTIONS].bytes)
		return NULL;
	return read_leading_updates(recording, header.data.offset);
}

static bool is_header_size(uint64_t size)
{
	return size == PIPE_HEADER_SIZE || size == HEADER_SIZE_WITHOUT_FEATURES ||
	       size == sizeof(struct file_header);
}

static bool starts_with_magic(const struct recording *recording, const uint8_t *bytes)
{
	(void)recording;
	return word_at(bytes) == FILE_MAGIC || word_at(bytes) == __builtin_bswap64(FILE_MAGIC) ||
	       !memcmp(bytes, OLD_FILE_MAGIC, WORD);
}

struct pmukit_error *read_file_header(struct recording *recording)
{
	struct input *input = &recording->input;

	/* With 2>&1, the recorder's warnings come before a pipe's header. */
	TRY(skip_text(recording, starts_with_magic, MOST_LEADING_TEXT));
	TRY(input_fill(input, PIPE_HEADER_SIZE));
	if (!input->next)
		return error_new(PMUKIT_INVALID, "%s is empty: it ends at offset 0", input->name);

	struct cursor cursor = cursor_over(input->buffer.bytes + input->buffer.start,
	                                   buffer_left(&input->buffer), false);
	uint64_t magic = cursor_u64(&cursor), size = cursor_u64(&cursor);

	if (memcmp(&magic, OLD_FILE_MAGIC, sizeof(magic)) == 0)
		recording->swap = !is_header_size(size);
	else
		recording->swap = magic != FILE_MAGIC;
	size = recording->swap ? __builtin_bswap64(size) : size;
	if (!starts_with_magic(recording, (const uint8_t *)&magic) ||
	    (recording->text_bytes && size != PIPE_HEADER_SIZE))
		return error_at(recording, PMUKIT_INVALID, 0,
		                "not a perf.data recording: it does not start with PERFILE2");
	if (!is_header_size(size))
		return error_at(recording, PMUKIT_INVALID, sizeof(magic),
		                "the header is cut or damaged: its size is %" PRIu64, size);
	recording->header.big_endian = recording->swap != HOST_IS_BIG_ENDIAN;
	recording->header.is_pipe_format = size == PIPE_HEADER_SIZE;
	if (recording->header.is_pipe_format)
		return input_skip(input, PIPE_HEADER_SIZE);
	return read_sections(recording, size);
}
