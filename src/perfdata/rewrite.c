/*
 * What has to change in a record before any thread can decode it on its own: the byte order, the
 * bit order of branch flags, and counter values, which mean something only beside the last ones.
 */
#include "perfdata/state.h"

void swap_fields(uint8_t *at, const uint8_t *end, const char *widths)
{
	for (; *widths && *widths - '0' <= end - at; at += *widths++ - '0') {
		for (uint8_t *low = at, *high = at + (*widths - '1'); low < high; low++, high--) {
			uint8_t byte = *low;

			*low = *high;
			*high = byte;
		}
	}
}

/* The cursor is over bytes that may be written. Returns the first word, in this host's order. */
static uint64_t swap_words(struct cursor *cursor, uint64_t count)
{
	unaligned_u64 *words = (unaligned_u64 *)cursor_array(cursor, count, WORD);

	if (!words || !count)
		return 0;
	for (uint64_t i = 0; i < count; i++)
		words[i] = __builtin_bswap64(words[i]);
	return words[0];
}

/* Two 32-bit fields that were swapped as one word have changed places. */
static void unswap_halves(uint8_t *bytes)
{
	uint64_t word = word_at(bytes);

	*(unaligned_u64 *)bytes = word << 32 | word >> 32;
}

/* Tracepoint data and the copy of the stack stay as they are; all else that is decoded is words. */
static void swap_sample(const struct recorded_event *event, uint8_t *record)
{
	const struct sample_layout *layout = event->layout;
	const struct perf_event_attr *attr = &event->attr;
	struct cursor cursor = cursor_over(record + RECORD_HEADER_SIZE,
	                                   record_header(record).size - RECORD_HEADER_SIZE, true);
	uint64_t type = attr->sample_type;

	swap_words(&cursor, layout->fixed_size / WORD - 1);
	if (cursor.overran)
		return;
	if (layout->task)
		unswap_halves(record + layout->task);
	if (layout->cpu)
		unswap_halves(record + layout->cpu);
	if (type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_GROUP)
		swap_words(&cursor,
		           swap_words(&cursor, 1) * layout->read_stride + layout->read_times);
	else if (type & PERF_SAMPLE_READ)
		swap_words(&cursor, layout->read_stride);
	if (type & PERF_SAMPLE_CALLCHAIN)
		swap_words(&cursor, swap_words(&cursor, 1));
	if (type & PERF_SAMPLE_RAW) {
		uint8_t *size = (uint8_t *)cursor.at;

		cursor_take(&cursor, cursor_u32(&cursor));
		swap_fields(size, cursor.end, "4");
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		bool has_index = attr->branch_sample_type & BRANCH_HARDWARE_INDEX;
		bool has_counters = attr->branch_sample_type & BRANCH_COUNTERS;

		swap_words(&cursor,
		           swap_words(&cursor, 1) * (WORDS_PER_BRANCH + has_counters) + has_index);
	}
	if (type & PERF_SAMPLE_REGS_USER && swap_words(&cursor, 1))
		swap_words(&cursor, layout->user_register_bytes / WORD);
	if (type & PERF_SAMPLE_STACK_USER)
		cursor_take(&cursor, swap_words(&cursor, 1));
	swap_words(&cursor, cursor_left(&cursor) / WORD);
}

/* A big-endian compiler fills the word from its top. */
static uint64_t flags_from_bottom(uint64_t flags)
{
	/* mispred, predicted, in_tx, abort, cycles, type, spec, new_type, priv */
	static const uint8_t widths[] = { 1, 1, 1, 1, 16, 4, 2, 4, 3 };
	uint64_t result = 0;
	unsigned used = 0;

	array_for_each(width, widths) {
		result |= (flags >> (64 - used - *width) & (BIT(*width) - 1)) << used;
		used += *width;
	}
	return result;
}

static struct pmukit_error *rewrite_reads(struct recording *recording, const struct sample *sample)
{
	const struct sample_layout *layout = sample->event->layout;
	unaligned_u64 *value = (unaligned_u64 *)sample->reads;

	for (uint32_t i = 0; i < sample->read_count; i++, value += layout->read_stride) {
		/* The threads that inherit a counter share its id, and each counts on its own. */
		uint64_t key[] = { value[layout->read_id],
			           sample->event->attr.inherit ? sample->tid : 0 };
		uint32_t counter;

		TRY(intern_add(&recording->counters, key, sizeof(key), &counter));
		if (counter == recording->last_values.count)
			TRY(vector_push(&recording->last_values, 0));

		uint64_t now = *value, last = recording->last_values.items[counter];

		recording->last_values.items[counter] = now;
		recording->backward_reads += now < last;
		*value = now < last ? 0 : now - last;
	}
	return NULL;
}

struct pmukit_error *rewrite_sample(struct recording *recording, const struct window *window,
                                    uint8_t *record)
{
	const struct recorded_event *event = sample_event(recording, record, recording->swap);
	struct sample sample;

	if (!event)
		return error_in_record(window, record, "has the id of no event");
	if (recording->swap)
		swap_sample(event, record);
	if (!(event->attr.sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK)))
		return NULL;
	TRY(sample_decode(recording, window, record, &sample));
	for (size_t i = 0; recording->header.big_endian && i < sample.branch_count; i++) {
		unaligned_u64 *flags = (unaligned_u64 *)&sample.branches[i * WORDS_PER_BRANCH + 2];

		*flags = flags_from_bottom(*flags);
	}
	for (uint32_t i = 0; i < sample.read_count; i++) {
		uint64_t total;

		sample_read_value(recording, &sample, i, &event, &total);
		if (!event)
			return error_in_record(window, record,
			                       "holds a value with the id of no event");
	}
	return rewrite_reads(recording, &sample);
}

/* The numbers before a record's name or trailer. */
static const char *body_widths(struct perf_event_header header)
{
	switch (header.type) {
	case PERF_RECORD_MMAP:
		return "44888";
	case PERF_RECORD_MMAP2:
		return header.misc & MMAP_HAS_BUILD_ID ? "44888"
		                                         "111111111111111111111111"
		                                         "44"
		                                       : "44888448844";
	case PERF_RECORD_COMM:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return "44";
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return "44448";
	case PERF_RECORD_KSYMBOL:
		return "8422";
	case PERF_RECORD_LOST:
		return "88";
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_CGROUP:
		return "8";
	default:
		return "";
	}
}

void swap_kernel_record(const struct recording *recording, uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	const struct sample_layout *layout = trailer_event(recording, record, true)->layout;
	uint8_t *end = record + header.size;

	swap_fields(record + RECORD_HEADER_SIZE, end, body_widths(header));
	if (header.size < RECORD_HEADER_SIZE + layout->trailer_size)
		return;
	if (header.type == RECORD_CALLCHAIN_DEFERRED)
		for (uint8_t *at = record + RECORD_HEADER_SIZE; at < end - layout->trailer_size;
		     at += WORD)
			swap_fields(at, end, "8");
	if (layout->trailer_task)
		swap_fields(end - layout->trailer_task, end, "44");
	if (layout->trailer_cpu)
		swap_fields(end - layout->trailer_cpu, end, "4");
	if (layout->trailer_time)
		swap_fields(end - layout->trailer_time, end, "8");
	if (layout->trailer_id)
		swap_fields(end - layout->trailer_id, end, "8");
}
