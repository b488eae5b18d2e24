/* A recording's events: their attrs, where their fields lie, and which ids are theirs. */
#include "perfdata/state.h"

#define FIXED_FIELDS \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_PERIOD)
#define KNOWN_READ_FORMATS (2 * READ_FORMAT_LOST - 1)

/* Compilers fill bit fields from the end at which the bytes start, so each byte is mirrored. */
static void swap_attr(struct perf_event_attr *attr)
{
	uint8_t *bytes = (uint8_t *)attr;
	uint8_t *flags = bytes + offsetof(struct perf_event_attr, read_format) + WORD;

	swap_fields(bytes, flags, "448888");
	swap_fields(flags + WORD, bytes + sizeof(*attr), "448888448422448888");
	for (size_t i = 0; i < WORD; i++) {
		unsigned mirrored = 0;

		for (unsigned bit = 0; bit < 8; bit++)
			mirrored |= (flags[i] >> bit & 1) << (7 - bit);
		flags[i] = mirrored;
	}
	attr->precise_ip = attr->precise_ip >> 1 | (attr->precise_ip & 1) << 1;
}

/* Gives the field the next word, if the event has it. */
static uint8_t place(uint64_t present, uint8_t *next)
{
	if (!present)
		return 0;
	*next += WORD;
	return *next - WORD;
}

static void lay_out_sample(const struct perf_event_attr *attr, struct sample_layout *layout)
{
	uint64_t type = attr->sample_type;
	uint8_t next = RECORD_HEADER_SIZE;
	uint8_t identifier = place(type & PERF_SAMPLE_IDENTIFIER, &next);

	layout->ip = place(type & PERF_SAMPLE_IP, &next);
	layout->task = place(type & PERF_SAMPLE_TID, &next);
	layout->time = place(type & PERF_SAMPLE_TIME, &next);
	layout->address = place(type & PERF_SAMPLE_ADDR, &next);
	layout->id = place(type & PERF_SAMPLE_ID, &next);
	layout->id = identifier ?: layout->id;
	place(type & PERF_SAMPLE_STREAM_ID, &next);
	layout->cpu = place(type & PERF_SAMPLE_CPU, &next);
	layout->period = place(type & PERF_SAMPLE_PERIOD, &next);
	layout->fixed_size = next;
	layout->more = type & ~(uint64_t)FIXED_FIELDS;
	layout->default_period = attr->freq || !attr->sample_period ? 1 : attr->sample_period;
	layout->user_register_bytes = __builtin_popcountll(attr->sample_regs_user) * WORD;
	layout->interrupt_register_bytes = __builtin_popcountll(attr->sample_regs_intr) * WORD;
}

/* A group has its times once, before the values; a lone event has them between value and id. */
static void lay_out_reads(uint64_t format, struct sample_layout *layout)
{
	layout->read_times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	uint8_t after_value = 1 + (format & PERF_FORMAT_GROUP ? 0 : layout->read_times);

	layout->read_id = format & PERF_FORMAT_ID ? after_value : 0;
	layout->read_stride =
		after_value + __builtin_popcountll(format & (PERF_FORMAT_ID | READ_FORMAT_LOST));
}

static void lay_out_trailer(uint64_t type, struct sample_layout *layout)
{
	uint8_t next = WORD;
	uint8_t identifier = place(type & PERF_SAMPLE_IDENTIFIER, &next);

	layout->trailer_cpu = place(type & PERF_SAMPLE_CPU, &next);
	place(type & PERF_SAMPLE_STREAM_ID, &next);
	layout->trailer_id = place(type & PERF_SAMPLE_ID, &next);
	layout->trailer_id = identifier ?: layout->trailer_id;
	layout->trailer_time = place(type & PERF_SAMPLE_TIME, &next);
	layout->trailer_task = place(type & PERF_SAMPLE_TID, &next);
	layout->trailer_size = next - WORD;
}

static struct pmukit_error *check_event(struct recording *recording,
                                        const struct recorded_event *event, uint64_t offset)
{
	if (event->attr.sample_type & PERF_SAMPLE_READ &&
	    event->attr.read_format & ~KNOWN_READ_FORMATS)
		return error_at(recording, PMUKIT_UNSUPPORTED, offset,
		                "an event's samples have the unknown read format %#" PRIx64,
		                (uint64_t)event->attr.read_format);
	if (!event->index)
		return NULL;
	if (!event->layout->id ||
	    event->layout->id != recording->header.events.items[0]->layout->id)
		recording->unmarked_event = recording->unmarked_event ?: offset;
	return NULL;
}

struct pmukit_error *add_event(struct recording *recording, struct section attr, struct section ids)
{
	struct cursor cursor = recording_cursor(recording, ids.bytes, ids.size);
	struct recorded_event *event = ARENA_NEW(&recording->arena, struct recorded_event, 1);
	struct sample_layout *layout = ARENA_NEW(&recording->arena, struct sample_layout, 1);

	TRY_ALLOC(event && layout);
	if (recording->header.events.count == MAX_RECORDED_EVENTS ||
	    recording->ids.count + ids.size / WORD > MAX_IDS)
		return error_at(recording, PMUKIT_LIMIT, attr.offset,
		                "it has more than %d events or %d event ids", MAX_RECORDED_EVENTS,
		                MAX_IDS);
	memcpy(&event->attr, attr.bytes, MIN(attr.size, sizeof(event->attr)));
	if (recording->swap)
		swap_attr(&event->attr);
	event->attr.size = sizeof(event->attr);
	event->index = event->leader = recording->header.events.count;
	event->layout = layout;
	lay_out_sample(&event->attr, layout);
	lay_out_reads(event->attr.read_format, layout);
	if (event->attr.sample_id_all)
		lay_out_trailer(event->attr.sample_type, layout);
	TRY(check_event(recording, event, attr.offset));
	while (cursor_left(&cursor) >= WORD)
		TRY(vector_push(&recording->ids, (struct id_slot){ cursor_u64(&cursor), event }));
	return vector_push(&recording->header.events, event);
}

struct pmukit_error *index_events(struct recording *recording)
{
	const struct recording_header *header = &recording->header;
	uint64_t rewritten = PERF_SAMPLE_READ | (header->big_endian ? PERF_SAMPLE_BRANCH_STACK : 0);
	unsigned bits = 4;

	if (!header->events.count)
		return error_at(recording, PMUKIT_INVALID, input_offset(&recording->input),
		                "the recording is cut or damaged: it describes no event");
	if (recording->unmarked_event && !recording->has_counts)
		return error_at(recording, PMUKIT_INVALID, recording->unmarked_event,
		                "the events' samples cannot be told apart: they do not all have an "
		                "id in the same place");
	while (BIT(bits) < 2 * recording->ids.count)
		bits++;
	recording->id_shift = 64 - bits;
	TRY_ALLOC(recording->id_slots = ARENA_NEW(&recording->arena, struct id_slot, BIT(bits)));
	vector_for_each(known, &recording->ids)
		*id_slot(recording, known->id) = *known;
	vector_free(&recording->ids);
	if (header->events.count > 1) {
		recording->sample_id = header->events.items[0]->layout->id;
		recording->trailer_id = header->events.items[0]->layout->trailer_id;
	}
	recording->rewrites_samples = recording->swap;
	vector_for_each(event, &header->events)
		recording->rewrites_samples |= ((*event)->attr.sample_type & rewritten) != 0;
	return NULL;
}
