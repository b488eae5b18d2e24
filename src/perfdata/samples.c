/* Decoding samples, and finding the event that a record belongs to. */
#include "perfdata/state.h"

typedef int32_t unaligned_i32 __attribute__((aligned(1), may_alias));

static inline uint64_t id_at(const uint8_t *bytes, bool swap)
{
	return swap ? __builtin_bswap64(word_at(bytes)) : word_at(bytes);
}

static inline const struct recorded_event *find_sample_event(const struct recording *recording,
                                                             const uint8_t *record, bool swap)
{
	/* One that is too short for its id is too short for any event. */
	if (!recording->sample_id || record_header(record).size < recording->sample_id + WORD)
		return recording->header.events.items[0];
	return event_by_id(recording, id_at(record + recording->sample_id, swap));
}

const struct recorded_event *sample_event(const struct recording *recording, const uint8_t *record,
                                          bool swap)
{
	return find_sample_event(recording, record, swap);
}

const struct recorded_event *trailer_event(const struct recording *recording, const uint8_t *record,
                                           bool swap)
{
	size_t size = record_header(record).size;
	const struct recorded_event *event = NULL;

	if (recording->trailer_id && size >= RECORD_HEADER_SIZE + recording->trailer_id)
		event = event_by_id(recording, id_at(record + size - recording->trailer_id, swap));
	return event ?: recording->header.events.items[0];
}

static inline void decode_reads(struct cursor *cursor, struct sample *sample)
{
	const struct sample_layout *layout = sample->event->layout;
	uint64_t count = 1;

	if (sample->event->attr.read_format & PERF_FORMAT_GROUP) {
		count = cursor_u64(cursor);
		cursor_array(cursor, layout->read_times, WORD);
	}
	sample->reads = cursor_array(cursor, count, layout->read_stride * WORD);
	/* Without ids nothing says whose values they are. */
	sample->read_count = layout->read_id ? count : 0;
}

static inline void decode_branches(struct cursor *cursor, struct sample *sample)
{
	uint64_t kinds = sample->event->attr.branch_sample_type, count = cursor_u64(cursor);

	if (kinds & BRANCH_HARDWARE_INDEX)
		cursor_u64(cursor);
	sample->branch_count = count;
	sample->branches = cursor_array(cursor, count, WORDS_PER_BRANCH * WORD);
	if (kinds & BRANCH_COUNTERS)
		cursor_array(cursor, count, WORD);
}

static inline void decode_stack(struct cursor *cursor, struct sample *sample)
{
	uint64_t room = cursor_u64(cursor);

	if (!room)
		return;
	sample->stack = cursor_take(cursor, room);

	uint64_t copied = cursor_u64(cursor);

	sample->stack_size = copied;
	cursor->overran |= copied > room;
}

static inline void decode_state(struct cursor *cursor, uint64_t type, struct sample *sample)
{
	const struct sample_layout *layout = sample->event->layout;
	uint64_t abi = type & PERF_SAMPLE_REGS_USER ? cursor_u64(cursor) : 0;

	if (abi) {
		sample->register_abi = abi;
		sample->registers = cursor_take(cursor, layout->user_register_bytes);
	}
	if (type & PERF_SAMPLE_STACK_USER)
		decode_stack(cursor, sample);
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		sample->weight = cursor_u64(cursor);
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		sample->instruction_latency = sample->weight >> 32;
		sample->weight &= UINT32_MAX;
	}
	if (type & PERF_SAMPLE_DATA_SRC)
		sample->data_source = cursor_u64(cursor);
	if (type & PERF_SAMPLE_TRANSACTION)
		cursor_u64(cursor);
	if (type & PERF_SAMPLE_REGS_INTR) {
		abi = cursor_u64(cursor);
		sample->interrupt_abi = abi;
		sample->interrupt_registers =
			abi ? cursor_take(cursor, layout->interrupt_register_bytes) : NULL;
	}
	if (type & PERF_SAMPLE_PHYS_ADDR)
		sample->physical_address = cursor_u64(cursor);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = cursor_u64(cursor);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = cursor_u64(cursor);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = cursor_u64(cursor);
}

/* Whether the fields whose place varies are all within the record. */
static inline bool decode_rest(struct cursor cursor, struct sample *sample)
{
	uint64_t type = sample->event->attr.sample_type;

	if (type & PERF_SAMPLE_READ)
		decode_reads(&cursor, sample);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t count = cursor_u64(&cursor);

		sample->callchain_size = count;
		sample->callchain = cursor_array(&cursor, count, WORD);
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(&cursor);
		sample->raw = cursor_take(&cursor, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		decode_branches(&cursor, sample);
	if (type >= PERF_SAMPLE_REGS_USER)
		decode_state(&cursor, type, sample);
	return !cursor.overran;
}

/* Field by field: a compiler clears a whole struct of this size with a slow string instruction. */
static inline void clear_rest(struct sample *sample)
{
	sample->callchain_size = sample->branch_count = sample->read_count = 0;
	sample->raw_size = sample->stack_size = 0;
	sample->callchain = sample->branches = sample->reads = sample->registers = NULL;
	sample->raw = sample->stack = NULL;
	sample->register_abi = PERF_SAMPLE_REGS_ABI_NONE;
	sample->weight = sample->data_source = sample->physical_address = sample->cgroup = 0;
	sample->instruction_latency = 0;
}

static inline void decode_fixed(const struct sample_layout *layout, const uint8_t *record,
                                struct sample *sample)
{
	const unaligned_i32 *task = (const unaligned_i32 *)(record + layout->task);

	sample->misc = record_header(record).misc;
	sample->cpumode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->ip = layout->ip ? word_at(record + layout->ip) : 0;
	sample->time = layout->time ? word_at(record + layout->time) : 0;
	sample->address = layout->address ? word_at(record + layout->address) : 0;
	sample->period = layout->period ? word_at(record + layout->period) : layout->default_period;
	sample->pid = layout->task ? task[0] : NO_ID;
	sample->tid = layout->task ? task[1] : NO_ID;
	sample->cpu = layout->cpu ? *(const unaligned_i32 *)(record + layout->cpu) : NO_ID;
}

static struct pmukit_error *bad_sample(const struct window *window, const uint8_t *record,
                                       const struct recorded_event *event)
{
	return error_in_record(window, record,
	                       event ? "is too short for its fields" : "has the id of no event");
}

/* Flattened, because a second caller would keep the parts from being inlined here. */
__attribute__((flatten)) struct pmukit_error *sample_decode(const struct recording *recording,
                                                            const struct window *window,
                                                            const uint8_t *record,
                                                            struct sample *sample)
{
	size_t size = record_header(record).size;
	const struct recorded_event *event = find_sample_event(recording, record, false);

	if (!event || size < event->layout->fixed_size)
		return bad_sample(window, record, event);

	size_t fixed = event->layout->fixed_size;

	sample->event = event;
	decode_fixed(event->layout, record, sample);
	clear_rest(sample);
	if (event->layout->more &&
	    !decode_rest(cursor_over(record + fixed, size - fixed, false), sample))
		return bad_sample(window, record, event);
	return NULL;
}

/* What perf and pmukit sample of a single event unless told otherwise, and where that lies. */
#define USUAL_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD)
#define USUAL_LAYOUT(further) \
	((struct sample_layout){ .ip = 8, \
	                         .task = 16, \
	                         .time = 24, \
	                         .period = 32, \
	                         .fixed_size = 40, \
	                         .more = (further) })

struct place_reader {
	const struct window *window;
	size_t at;
	struct sample_place *next, *last;
};

/* For a record that holds the fixed fields. */
static bool is_whole(const struct recorded_event *event, const uint8_t *record, size_t size)
{
	size_t fixed = event->layout->fixed_size;
	struct sample unused;

	unused.event = event;
	unused.weight = 0;
	return decode_rest(cursor_over(record + fixed, size - fixed, false), &unused);
}

/*
 * Decodes samples until another record or event comes, or one that is damaged. Inlined with a
 * constant layout, its offsets and tests fold away.
 */
static inline __attribute__((always_inline)) void decode_run(struct place_reader *reader,
                                                             const struct recorded_event *event,
                                                             const struct sample_layout layout,
                                                             uint8_t id)
{
	const uint8_t *bytes = reader->window->bytes;
	size_t at = reader->at, end = reader->window->size;
	struct sample_place *place = reader->next, *last = reader->last;
	const uint64_t first_id = id ? word_at(bytes + at + id) : 0;
	const uint16_t index = event->index;

	while (at < end && place < last) {
		const uint8_t *record = bytes + at;
		struct perf_event_header header = record_header(record);
		size_t rest = header.size - layout.fixed_size;

		prefetch_records(record);
		if (header.type != PERF_RECORD_SAMPLE || header.size < layout.fixed_size ||
		    (id && word_at(record + id) != first_id))
			break;
		if (layout.more == PERF_SAMPLE_CALLCHAIN
		            ? rest < WORD || word_at(record + layout.fixed_size) >= rest / WORD
		            : layout.more && !is_whole(event, record, header.size))
			break;

		struct sample sample;

		decode_fixed(&layout, record, &sample);
		*place++ = (struct sample_place){ sample.ip,  sample.time,   sample.period,
			                          sample.pid, sample.tid,    at,
			                          index,      sample.cpumode };
		at += header.size;
	}
	reader->at = at;
	reader->next = place;
}

struct pmukit_error *decode_sample_places(const struct recording *recording,
                                          const struct window *window, size_t *position,
                                          struct sample_place *places, size_t *count)
{
	struct place_reader reader = { window, *position, places, places + *count };

	while (reader.at < window->size && reader.next < reader.last) {
		const uint8_t *record = window->bytes + reader.at;
		struct perf_event_header header = record_header(record);

		if (header.type != PERF_RECORD_SAMPLE) {
			reader.at += header.size;
			continue;
		}

		const struct recorded_event *event = find_sample_event(recording, record, false);

		if (!event || header.size < event->layout->fixed_size)
			return bad_sample(window, record, event);

		const struct sample_layout *layout = event->layout;

		if (!recording->sample_id && event->attr.sample_type == USUAL_FIELDS)
			decode_run(&reader, event, USUAL_LAYOUT(0), 0);
		else if (!recording->sample_id &&
		         event->attr.sample_type == (USUAL_FIELDS | PERF_SAMPLE_CALLCHAIN))
			decode_run(&reader, event, USUAL_LAYOUT(PERF_SAMPLE_CALLCHAIN), 0);
		else
			decode_run(&reader, event, *layout, recording->sample_id);
		if (window->bytes + reader.at == record)
			return bad_sample(window, record, event);
	}
	*position = reader.at;
	*count = reader.next - places;
	return NULL;
}

bool sample_read_value(const struct recording *recording, const struct sample *sample,
                       uint32_t index, const struct recorded_event **event, uint64_t *period)
{
	const struct sample_layout *layout = sample->event->layout;
	const unaligned_u64 *value = sample->reads + (size_t)index * layout->read_stride;

	*event = event_by_id(recording, value[layout->read_id]);
	*period = value[0];
	return *event && *period;
}

bool sample_register(const struct sample *sample, unsigned number, uint64_t *value)
{
	uint64_t mask = sample->event->attr.sample_regs_user;

	if (!sample->registers || number >= 64 || !(mask & BIT(number)))
		return false;
	*value = sample->registers[__builtin_popcountll(mask & (BIT(number) - 1))];
	return true;
}
