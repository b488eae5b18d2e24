/*
 * Cutting the data into windows. A window is one run of records that lie side by side, in the file
 * or in what it decompresses to. Three kinds of record end a run, because they carry a payload that
 * is no record: compressed blocks, AUX data and a pipe's tracing data.
 */
#include "perfdata/state.h"
#include <poll.h>

#define LOST_BY_FILTER (1 << 15) /* In header.misc: the user asked for those to be dropped. */

/*
 * Work and memory follow the number of records, which the limit on decompressed bytes leaves too
 * high. So records have a cost, and each compressed byte pays for some. Real records differ at
 * least in their time or their address, and take several bytes each.
 */
#define SAMPLE_COST 4
#define LEAST_OTHER_COST 256 /* A longer one costs its size. */
#define COST_PAID_BY_BYTE 128
#define FREE_COST (32 << 20)

static bool has_payload(uint32_t type)
{
	return type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2 || type == RECORD_AUXTRACE ||
	       type == RECORD_HEADER_TRACING_DATA;
}

static inline struct perf_event_header header_in_file(const uint8_t *record, bool swap)
{
	struct perf_event_header header = record_header(record);

	if (!swap)
		return header;
	return (struct perf_event_header){ __builtin_bswap32(header.type),
		                           __builtin_bswap16(header.misc),
		                           __builtin_bswap16(header.size) };
}

static bool is_sound(struct perf_event_header header)
{
	return header.size >= RECORD_HEADER_SIZE && header.type && header.type < RECORD_TYPE_LIMIT;
}

static struct pmukit_error *bad_header(const struct recording *recording, uint64_t offset,
                                       struct perf_event_header header)
{
	return error_at(recording, PMUKIT_INVALID, offset,
	                "the data is damaged: no record has type %u and size %u", header.type,
	                header.size);
}

static struct pmukit_error *count_losses(struct recording *recording, const struct window *run,
                                         const uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor cursor = cursor_over(record, header.size, false);

	cursor_take(&cursor, RECORD_HEADER_SIZE + (header.type == PERF_RECORD_LOST ? WORD : 0));
	if (header.type == PERF_RECORD_LOST)
		recording->lost_records += cursor_u64(&cursor);
	else if (!(header.misc & LOST_BY_FILTER))
		recording->reported_lost_samples += cursor_u64(&cursor);
	return cursor.overran ? error_in_record(run, record, "is too short") : NULL;
}

/* Everything but a sample that can stay as it is. */
static struct pmukit_error *take_record(struct recording *recording, struct window *run, size_t at,
                                        struct perf_event_header header)
{
	uint8_t *record = run->bytes + at;

	memcpy(record, &header, sizeof(header));
	if (header.type == PERF_RECORD_SAMPLE)
		return rewrite_sample(recording, run, record);
	recording->totals.records[header.type]++;
	if (run->was_compressed)
		recording->inflated_cost += MAX(header.size, LEAST_OTHER_COST);
	if (header.type >= RECORD_HEADER_ATTR)
		TRY(apply_user_record(
			recording, header.type,
			(struct section){ record, header.size, window_offset(run, at) }));
	else if (recording->swap)
		swap_kernel_record(recording, record);
	if (header.type == PERF_RECORD_LOST || header.type == PERF_RECORD_LOST_SAMPLES)
		TRY(count_losses(recording, run, record));
	if (header.type == PERF_RECORD_READ)
		TRY(keep_thread_count(recording, record));
	return vector_push(&run->marks, (struct window_mark){ at, header.type });
}

/* Finds how many of the `size` bytes of the run are whole records. The hot path. */
static struct pmukit_error *scan(struct recording *recording, struct window *run, size_t size)
{
	const bool swap = recording->swap, rewrites = recording->rewrites_samples;
	const uint8_t *bytes = run->bytes;
	size_t at = 0, samples = 0;

	while (size - at >= RECORD_HEADER_SIZE) {
		struct perf_event_header header = header_in_file(bytes + at, swap);
		bool is_sample = header.type == PERF_RECORD_SAMPLE;

		prefetch_records(bytes + at);
		if (header.size > size - at || header.size < RECORD_HEADER_SIZE)
			break;
		if (!is_sample || rewrites) {
			if (!is_sound(header) || has_payload(header.type))
				break;
			TRY(take_record(recording, run, at, header));
		}
		samples += is_sample;
		at += header.size;
	}
	run->size = at;
	run->sample_count = samples;
	recording->totals.records[PERF_RECORD_SAMPLE] += samples;
	return NULL;
}

/* A run that is most of the buffer is not copied: the window and the buffer trade their memory. */
static struct pmukit_error *move_run(struct buffer *buffer, struct window *window)
{
	bool trade = !buffer->start && window->size >= BUFFER_SIZE / 2;
	size_t needed = trade ? BUFFER_SIZE : window->size;

	if (window->capacity < needed) {
		free(window->bytes);
		window->capacity = 0;
		TRY_ALLOC(window->bytes = malloc(needed));
		window->capacity = needed;
	}
	if (!trade) {
		memcpy(window->bytes, buffer->bytes + buffer->start, window->size);
		buffer->start += window->size;
		return NULL;
	}

	uint8_t *spare = window->bytes;

	buffer->end -= window->size;
	memcpy(spare, buffer->bytes + window->size, buffer->end);
	window->bytes = buffer->bytes;
	buffer->bytes = spare;
	return NULL;
}

/* Leaves the window empty unless the buffer starts with a whole record that has no payload. */
static struct pmukit_error *take_run(struct recording *recording, struct buffer *buffer,
                                     struct window *window)
{
	if (!buffer_left(buffer))
		return NULL;

	uint8_t *own = window->bytes;

	window->source = recording->input.name;
	window->was_compressed = buffer == &recording->inflater.buffer;
	window->offset = window->was_compressed ? recording->inflater.block_offset
	                                        : input_offset(&recording->input);
	window->can_reload = recording->input.can_seek && !window->was_compressed &&
	                     !recording->rewrites_samples;
	window->bytes = buffer->bytes + buffer->start;

	struct pmukit_error *error = scan(recording, window, buffer_left(buffer));

	window->bytes = own;
	return error ?: window->size ? move_run(buffer, window) : NULL;
}

/* The data has ended; what is whole of it ends at `offset`. */
static struct pmukit_error *finish(struct recording *recording, uint64_t offset)
{
	const struct input *input = &recording->input;
	bool is_partial = offset < input->next;

	recording->at_end = true;
	if (is_partial && input->next == input->limit)
		return error_at(recording, PMUKIT_INVALID, offset,
		                "the data is damaged: a record runs past its end");
	if (input->has_shrunk)
		return notices_add(&recording->totals.notices, NOTICE_CUT_FILE, NULL,
		                   "%s shrank while it was read: read the whole records, up to "
		                   "offset %" PRIu64,
		                   input->name, offset);
	if (recording->is_unfinished)
		return notices_add(&recording->totals.notices, NOTICE_CUT_FILE, NULL,
		                   "%s was not finished (its recorder was killed, ran out of disk "
		                   "or still runs): read the whole records, up to offset %" PRIu64
		                   "; event names and build ids may be missing",
		                   input->name, offset);
	if (is_partial || recording->is_cut || buffer_left(&recording->inflater.buffer))
		return notices_add(&recording->totals.notices, NOTICE_CUT_FILE, NULL,
		                   "%s is cut short: read the whole records, up to offset %" PRIu64,
		                   input->name, offset);
	return NULL;
}

static bool is_text(uint8_t byte)
{
	return byte >= ' ' || (byte >= '\a' && byte <= '\r') || byte == '\033';
}

struct pmukit_error *skip_text(struct recording *recording,
                               bool (*is_over)(const struct recording *, const uint8_t *),
                               size_t limit)
{
	struct input *input = &recording->input;
	struct buffer *buffer = &input->buffer;

	for (bool is_in_text = false; limit; limit--) {
		TRY(input_fill(input, WORD));

		const uint8_t *next = buffer->bytes + buffer->start;
		size_t left = buffer_left(buffer);

		/* Too few bytes to tell are the end of the text, or else the start of a cut record.
		 */
		if (left < WORD ? !left || !is_in_text : is_over(recording, next))
			break;
		if (!is_text(*next))
			break;
		if (!recording->text_bytes++)
			recording->first_text_offset = input_offset(input);
		is_in_text = true;
		buffer->start++;
	}
	return NULL;
}

/* A record's type has three zero bytes, which text never has. */
static bool starts_record(const struct recording *recording, const uint8_t *bytes)
{
	return header_in_file(bytes, recording->swap).type < RECORD_TYPE_LIMIT;
}

/* Makes the next record whole in the input's buffer, or ends the data. */
static struct pmukit_error *await_record(struct recording *recording,
                                         struct perf_event_header *header)
{
	struct input *input = &recording->input;
	const struct buffer *buffer = &input->buffer;

	/* With 2>&1, the recorder's messages and the workload's output land between the records. */
	if (recording->header.is_pipe_format)
		TRY(skip_text(recording, starts_record, SIZE_MAX));

	uint64_t offset = input_offset(input);

	TRY(input_fill(input, RECORD_HEADER_SIZE));
	if (buffer_left(buffer) < RECORD_HEADER_SIZE)
		return finish(recording, offset);
	*header = header_in_file(buffer->bytes + buffer->start, recording->swap);
	/* After a crash, a file system may show blocks that were never written as zeros. */
	if (recording->is_unfinished && !word_at(buffer->bytes + buffer->start))
		return finish(recording, offset);
	if (!is_sound(*header))
		return bad_header(recording, offset, *header);
	TRY(input_fill(input, header->size));
	return buffer_left(buffer) < header->size ? finish(recording, offset) : NULL;
}

static struct pmukit_error *read_tracing_data(struct recording *recording, uint64_t size)
{
	struct input *input = &recording->input;
	struct text *data = &recording->piped_tracing_data;

	while (data->length < size) {
		TRY(input_fill(input, 1));

		size_t count = MIN(buffer_left(&input->buffer), size - data->length);

		if (!count)
			return NULL;
		text_add_bytes(data, input->buffer.bytes + input->buffer.start, count);
		TRY(text_check(data));
		input->buffer.start += count;
	}
	recording->header.tracing_data = (const uint8_t *)data->data;
	recording->header.tracing_data_size = size;
	return NULL;
}

/* Takes the record at the start of the input's buffer, with its payload. */
static struct pmukit_error *take_payload(struct recording *recording,
                                         struct perf_event_header header)
{
	struct input *input = &recording->input;
	uint64_t offset = input_offset(input);
	struct cursor cursor =
		recording_cursor(recording, input->buffer.bytes + input->buffer.start, header.size);
	bool is_block = header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED2;
	bool is_tracing = header.type == RECORD_HEADER_TRACING_DATA;

	cursor_take(&cursor, RECORD_HEADER_SIZE);

	uint64_t size = header.type == RECORD_COMPRESSED ? cursor_left(&cursor)
	                : is_tracing                     ? cursor_u32(&cursor)
	                                                 : cursor_u64(&cursor);
	const uint8_t *block = is_block ? cursor_take(&cursor, size) : NULL;

	if (is_tracing && size > MAX_SECTION_SIZE)
		return error_at(recording, PMUKIT_LIMIT, offset,
		                "the size of the tracing data is past the limit of %d MiB",
		                MAX_SECTION_SIZE >> 20);
	if (cursor.overran)
		return error_at(recording, PMUKIT_INVALID, offset, "a %s record has a wrong size",
		                record_type_name(header.type));
	recording->totals.records[header.type]++;
	input->buffer.start += header.size;
	if (is_block)
		return inflater_give(&recording->inflater, block, size, offset);
	if (is_tracing && !recording->piped_tracing_data.length)
		TRY(read_tracing_data(recording, size));
	else
		TRY(input_skip(input, size));

	uint64_t taken = input_offset(input) - offset - header.size;

	recording->totals.aux_bytes += is_tracing ? 0 : taken;
	return taken < size ? finish(recording, offset) : NULL;
}

/* For when the decompressed bytes do not start with a record that a window can take. */
static struct pmukit_error *inflate_more(struct recording *recording)
{
	struct inflater *inflater = &recording->inflater;
	struct pmukit_error *error = inflater_fill(inflater);

	return error ? error_wrap_at(recording, inflater->block_offset, error) : NULL;
}

static struct pmukit_error *check_inflated(const struct recording *recording)
{
	const struct buffer *buffer = &recording->inflater.buffer;

	if (buffer_left(buffer) < RECORD_HEADER_SIZE)
		return NULL;

	struct perf_event_header header =
		header_in_file(buffer->bytes + buffer->start, recording->swap);

	if (is_sound(header) && !has_payload(header.type))
		return NULL;
	return bad_header(recording, recording->inflater.block_offset, header);
}

static struct pmukit_error *charge_inflated(struct recording *recording,
                                            const struct window *window)
{
	recording->inflated_cost += window->sample_count * SAMPLE_COST;
	if (recording->inflated_cost <=
	    FREE_COST + recording->inflater.bytes_in * COST_PAID_BY_BYTE)
		return NULL;
	return error_at(recording, PMUKIT_LIMIT, window->offset,
	                "the compressed data is past the limit of %d samples for each byte, or one "
	                "other record for %d bytes",
	                COST_PAID_BY_BYTE / SAMPLE_COST, LEAST_OTHER_COST / COST_PAID_BY_BYTE);
}

static struct pmukit_error *advance(struct recording *recording, struct window *window)
{
	struct perf_event_header header = { 0 };

	TRY(take_run(recording, &recording->inflater.buffer, window));
	if (window->size)
		return charge_inflated(recording, window);
	TRY(check_inflated(recording));
	if (recording->inflater.is_busy)
		return inflate_more(recording);
	TRY(await_record(recording, &header));
	if (recording->at_end)
		return NULL;
	if (has_payload(header.type))
		return take_payload(recording, header);
	return take_run(recording, &recording->input.buffer, window);
}

static bool has_whole_record(const struct recording *recording, const struct buffer *buffer)
{
	return buffer_left(buffer) >= RECORD_HEADER_SIZE &&
	       header_in_file(buffer->bytes + buffer->start, recording->swap).size <=
	               buffer_left(buffer);
}

bool recording_wait(struct recording *recording, int timeout_ms)
{
	const struct buffer *buffer = &recording->input.buffer;
	const struct buffer *inflated = &recording->inflater.buffer;

	return recording->input.can_seek || recording->at_end || recording->inflater.is_busy ||
	       has_whole_record(recording, buffer) || has_whole_record(recording, inflated) ||
	       poll(&(struct pollfd){ .fd = recording->input.fd, .events = POLLIN }, 1,
	            timeout_ms) > 0;
}

struct pmukit_error *recording_read(struct recording *recording, struct window *window)
{
	window->size = window->sample_count = window->marks.count = 0;
	if (recording->has_counts && !recording->gives_counts)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "%s is from 'perf stat record' or pmukit's, and holds counts, not "
		                 "samples; use pmukit stat report",
		                 recording->input.name);
	while (!window->size &&
	       (!recording->at_end || recording->parts_opened < recording->header.parts.count))
		TRY(recording->at_end ? open_next_part(recording) : advance(recording, window));
	recording->totals.bytes_read = recording->earlier_bytes + input_offset(&recording->input);
	if (window->size || recording->has_warned)
		return NULL;
	recording->has_warned = true;
	return warn_of_gaps(recording);
}

struct pmukit_error *read_pipe_header(struct recording *recording)
{
	struct buffer *buffer = &recording->input.buffer;
	struct perf_event_header header = { 0 };

	for (;;) {
		TRY(await_record(recording, &header));
		recording->has_counts = !recording->at_end && header.type == RECORD_STAT_CONFIG;
		if (recording->at_end || recording->has_counts ||
		    header.type < RECORD_HEADER_ATTR || header.type == RECORD_COMPRESSED ||
		    header.type == RECORD_COMPRESSED2)
			return NULL;
		if (has_payload(header.type)) {
			TRY(take_payload(recording, header));
			if (recording->at_end)
				return NULL;
			continue;
		}

		uint8_t *record = buffer->bytes + buffer->start;

		memcpy(record, &header, sizeof(header));
		recording->totals.records[header.type]++;
		TRY(apply_user_record(
			recording, header.type,
			(struct section){ record, header.size, input_offset(&recording->input) }));
		if (recording->is_verbatim && header.type != RECORD_HEADER_ATTR &&
		    header.type != RECORD_HEADER_FEATURE && header.type != RECORD_HEADER_BUILD_ID)
			text_add_bytes(&recording->leading_records, record, header.size);
		buffer->start += header.size;
	}
}

void window_free(struct window *window)
{
	free(window->bytes);
	vector_free(&window->marks);
	*window = (struct window){ 0 };
}

struct pmukit_error *recording_reload(const struct recording *recording,
                                      const struct window *window, uint8_t *bytes)
{
	size_t at = 0, samples = 0;
	AUTO(input_close) struct input part = { .fd = -1 };
	bool has_parts = recording->header.parts.count;

	/* There may be more parts than descriptors, so only the latest stays open. */
	if (has_parts)
		TRY(input_open(&part, window->source));
	TRY(input_read_at(has_parts ? &part : &recording->input, window->offset, bytes,
	                  window->size));
	while (window->size - at >= RECORD_HEADER_SIZE) {
		struct perf_event_header header = record_header(bytes + at);

		if (header.size < RECORD_HEADER_SIZE || header.size > window->size - at)
			break;
		samples += header.type == PERF_RECORD_SAMPLE;
		at += header.size;
	}
	if (at != window->size || samples != window->sample_count)
		return error_new(PMUKIT_INVALID,
		                 "%s: at offset %" PRIu64 ": it changed while it was read",
		                 window->source, window->offset);
	return NULL;
}
