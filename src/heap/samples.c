#include "heap/samples.h"

#include "base/cursor.h"
#include "base/scan.h"
#include <sys/mman.h>

#define SKIPPED_WORDS \
	(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)
#define WORDS_PER_BRANCH_ENTRY 3

/* Several events all sample their identifier, which comes first. */
static const struct perf_event_attr *find_attr(const struct written_events *events,
                                               struct cursor *cursor)
{
	if (!(events->items->attr.sample_type & PERF_SAMPLE_IDENTIFIER))
		return &events->items->attr;

	uint64_t wanted = cursor_u64(cursor);

	vector_for_each(event, events)
		vector_for_each(id, &event->ids)
			if (*id == wanted)
				return &event->attr;
	return NULL;
}

static void read_registers(const struct perf_event_attr *attr, struct cursor *cursor,
                           struct heap_sample *sample)
{
	uint64_t type = attr->sample_type;

	if (!(type & PERF_SAMPLE_REGS_USER) || type & (PERF_SAMPLE_READ | PERF_SAMPLE_RAW))
		return;
	cursor_array(cursor, __builtin_popcountll(type & SKIPPED_WORDS), sizeof(uint64_t));
	if (type & PERF_SAMPLE_CALLCHAIN)
		cursor_array(cursor, cursor_u64(cursor), sizeof(uint64_t));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		cursor_array(cursor, cursor_u64(cursor), WORDS_PER_BRANCH_ENTRY * sizeof(uint64_t));
	if (cursor_u64(cursor) != PERF_SAMPLE_REGS_ABI_NONE)
		sample->count =
			MIN(__builtin_popcountll(attr->sample_regs_user), MOST_SAMPLE_POINTERS);
	for (uint32_t i = 0; i < sample->count; i++)
		sample->pointers[i] = cursor_u64(cursor);
}

bool heap_sample_decode(const struct written_events *events, const struct perf_event_header *record,
                        struct heap_sample *sample)
{
	struct cursor cursor = cursor_over(record + 1, record->size - sizeof(*record), false);
	const struct perf_event_attr *attr =
		record->type == PERF_RECORD_SAMPLE ? find_attr(events, &cursor) : NULL;

	if (!attr || !(attr->sample_type & PERF_SAMPLE_TIME))
		return false;
	cursor_u64(&cursor); /* The instruction's address. */
	sample->pid = cursor_u32(&cursor);
	cursor_u32(&cursor);
	sample->time = cursor_u64(&cursor);
	sample->pointers[0] = attr->sample_type & PERF_SAMPLE_ADDR ? cursor_u64(&cursor) : 0;
	sample->count = sample->pointers[0] != 0;
	if (!sample->count)
		read_registers(attr, &cursor, sample);
	return sample->count && !cursor.overran;
}

bool heap_announcement_decode(const struct perf_event_header *record, const char *file_name,
                              uint32_t *pid, uint64_t *offset)
{
	struct cursor cursor = cursor_over(record + 1, record->size - sizeof(*record), false);

	if (record->type != PERF_RECORD_MMAP2)
		return false;
	*pid = cursor_u32(&cursor);
	cursor_take(&cursor, sizeof(uint32_t) + 2 * sizeof(uint64_t));
	*offset = cursor_u64(&cursor);
	cursor_take(&cursor, sizeof(struct inode_id));

	uint32_t protection = cursor_u32(&cursor);

	cursor_u32(&cursor);

	const char *path = cursor_string(&cursor);

	return path && protection == PROT_WRITE && has_suffix(path, file_name);
}
