#include "perfdata/state.h"

/* A group's record repeats its members' values, and each of them has a record of its own. */
struct pmukit_error *keep_thread_count(struct recording *recording, const uint8_t *record)
{
	struct cursor cursor = recording_cursor(recording, record + RECORD_HEADER_SIZE,
	                                        record_header(record).size - RECORD_HEADER_SIZE);
	const struct recorded_event *event = trailer_event(recording, record, false);
	const struct sample_layout *layout = event->layout;
	struct thread_count count = { .event = event->index };

	count.pid = (int32_t)cursor_u32(&cursor);
	count.tid = (int32_t)cursor_u32(&cursor);
	if (event->attr.read_format & PERF_FORMAT_GROUP) {
		uint64_t members = cursor_u64(&cursor);

		cursor_array(&cursor, layout->read_times, WORD);
		if (members > 1)
			cursor_array(&cursor, event->index - event->leader,
			             layout->read_stride * WORD);
	}
	count.value = cursor_u64(&cursor);
	return cursor.overran ? NULL : vector_push(&recording->thread_counts, count);
}

const struct thread_counts *recording_thread_counts(const struct recording *recording)
{
	return &recording->thread_counts;
}
