/* Decoding the records that change tasks, address spaces and the kernel's symbols. */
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
