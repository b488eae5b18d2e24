/* Decoding the kernel's records other than samples. */
#include "perfdata/state.h"
#include <sys/mman.h>

static void decode_task(struct cursor *cursor, struct task_record *record)
{
	record->pid = (int32_t)cursor_u32(cursor);
	record->tid = (int32_t)cursor_u32(cursor);
}

static void decode_mmap(struct cursor *cursor, uint32_t type, struct task_record *record)
{
	decode_task(cursor, record);
	record->start = cursor_u64(cursor);
	record->length = cursor_u64(cursor);
	record->file_offset = cursor_u64(cursor);
	record->protection =
		PROT_READ | (record->misc & PERF_RECORD_MISC_MMAP_DATA ? 0 : PROT_EXEC);
	if (type == PERF_RECORD_MMAP2) {
		/* A device and an inode, or a size, three spare bytes and a build id. */
		const uint8_t *identity = cursor_take(cursor, 4 + MAX_BUILD_ID);

		if (identity && record->misc & MMAP_HAS_BUILD_ID) {
			record->build_id.size = MIN(identity[0], MAX_BUILD_ID);
			memcpy(record->build_id.bytes, identity + 4, record->build_id.size);
		} else if (identity) {
			memcpy(&record->inode, identity, sizeof(record->inode));
		}
		record->protection = cursor_u32(cursor);
		record->flags = cursor_u32(cursor);
	}
	record->name = cursor_string(cursor);
}

static void decode_body(struct cursor *cursor, uint32_t type, struct task_record *record)
{
	switch (type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		record->kind = TASK_MMAP;
		decode_mmap(cursor, type, record);
		break;
	case PERF_RECORD_COMM:
		record->kind = TASK_COMM;
		decode_task(cursor, record);
		record->name = cursor_string(cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = type == PERF_RECORD_FORK ? TASK_FORK : TASK_EXIT;
		record->pid = (int32_t)cursor_u32(cursor);
		record->parent_pid = (int32_t)cursor_u32(cursor);
		record->tid = (int32_t)cursor_u32(cursor);
		record->parent_tid = (int32_t)cursor_u32(cursor);
		cursor_u64(cursor); /* A time, but not always from the samples' clock. */
		break;
	case PERF_RECORD_KSYMBOL:
		record->kind = TASK_KERNEL_SYMBOL;
		record->start = cursor_u64(cursor);
		record->length = cursor_u32(cursor);
		cursor_u16(cursor); /* Its type. */
		record->flags = cursor_u16(cursor);
		record->name = cursor_string(cursor);
		break;
	case PERF_RECORD_CGROUP:
		record->kind = TASK_CGROUP;
		record->cgroup = cursor_u64(cursor);
		record->name = cursor_string(cursor);
		break;
	default:
		break;
	}
}

struct pmukit_error *task_record_decode(const struct recording *recording,
                                        const struct window *window, const struct window_mark *mark,
                                        struct task_record *record)
{
	const uint8_t *bytes = window->bytes + mark->position;
	struct perf_event_header header = record_header(bytes);
	struct cursor cursor =
		cursor_over(bytes + RECORD_HEADER_SIZE, header.size - RECORD_HEADER_SIZE, false);

	*record = (struct task_record){ .kind = TASK_OTHER, .misc = header.misc };
	if (header.type >= RECORD_HEADER_ATTR)
		return NULL;
	decode_body(&cursor, header.type, record);
	if (cursor.overran)
		return error_in_record(window, bytes, "is too short for its fields");

	struct pmukit_error *error = record->name ? check_name_length(record->name) : NULL;

	if (error)
		return error_wrap_at(recording, window_offset(window, mark->position), error);

	const struct sample_layout *layout = trailer_event(recording, bytes, false)->layout;

	if (layout->trailer_time && cursor_left(&cursor) >= layout->trailer_size)
		record->time = word_at(cursor.end - layout->trailer_time);
	if (record->time == UINT64_MAX)
		record->time = 0;
	return NULL;
}

struct sample_id record_sample_id(const struct recording *recording, const uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	struct sample_id id = { recording->header.events.items[0], 0, NO_ID, NO_ID, NO_ID };
	const uint8_t *end = record + header.size;

	if (header.type >= RECORD_HEADER_ATTR)
		return id;
	id.event = trailer_event(recording, record, false);

	const struct sample_layout *layout = id.event->layout;

	if (header.size < RECORD_HEADER_SIZE + layout->trailer_size)
		return id;
	if (layout->trailer_time && word_at(end - layout->trailer_time) != UINT64_MAX)
		id.time = word_at(end - layout->trailer_time);
	if (layout->trailer_task) {
		memcpy(&id.pid, end - layout->trailer_task, sizeof(id.pid));
		memcpy(&id.tid, end - layout->trailer_task + sizeof(id.pid), sizeof(id.tid));
	}
	if (layout->trailer_cpu)
		memcpy(&id.cpu, end - layout->trailer_cpu, sizeof(id.cpu));
	return id;
}

static struct cursor body_of(const uint8_t *record)
{
	return cursor_over(record + RECORD_HEADER_SIZE,
	                   record_header(record).size - RECORD_HEADER_SIZE, false);
}

struct context_switch context_switch_decode(const uint8_t *record)
{
	struct perf_event_header header = record_header(record);
	struct cursor cursor = body_of(record);
	struct context_switch change = { header.misc & PERF_RECORD_MISC_SWITCH_OUT,
		                         header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, NO_ID,
		                         NO_ID };

	if (header.type == PERF_RECORD_SWITCH_CPU_WIDE && cursor_left(&cursor) >= WORD) {
		change.other_pid = (int32_t)cursor_u32(&cursor);
		change.other_tid = (int32_t)cursor_u32(&cursor);
	}
	return change;
}

struct pmukit_error *deferred_chain_decode(const struct window *window,
                                           const struct window_mark *mark,
                                           struct deferred_chain *chain)
{
	const uint8_t *record = window->bytes + mark->position;
	struct cursor cursor = body_of(record);

	chain->cookie = cursor_u64(&cursor);
	chain->count = cursor_u64(&cursor);
	chain->words = cursor_array(&cursor, chain->count, WORD);
	return cursor.overran ? error_in_record(window, record, "is too short for its fields")
	                      : NULL;
}
