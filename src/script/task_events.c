#include "script/task_events.h"
#include "base/cursor.h"
#include "symbol/build_id.h"
#include <inttypes.h>
#include <sys/mman.h>

const char *task_event_name(const struct script_settings *settings, uint32_t type)
{
	const struct {
		const char *name;
		bool is_shown;
	} types[] = {
		[PERF_RECORD_COMM] = { "PERF_RECORD_COMM", settings->with_tasks },
		[PERF_RECORD_FORK] = { "PERF_RECORD_FORK", settings->with_tasks },
		[PERF_RECORD_EXIT] = { "PERF_RECORD_EXIT", settings->with_tasks },
		[PERF_RECORD_MMAP] = { "PERF_RECORD_MMAP", settings->with_mappings },
		[PERF_RECORD_MMAP2] = { "PERF_RECORD_MMAP2", settings->with_mappings },
		[PERF_RECORD_LOST] = { "PERF_RECORD_LOST", settings->with_losses },
		[PERF_RECORD_CGROUP] = { "PERF_RECORD_CGROUP", settings->with_cgroups },
		[PERF_RECORD_SWITCH] = { "PERF_RECORD_SWITCH", settings->with_switches },
		[PERF_RECORD_SWITCH_CPU_WIDE] = { "PERF_RECORD_SWITCH_CPU_WIDE",
		                                  settings->with_switches },
	};

	return type < ARRAY_SIZE(types) && types[type].is_shown ? types[type].name : NULL;
}

static void add_mapping(struct text *out, const struct replayed_record *record)
{
	const struct task_record *map = &record->change;
	char build_id[BUILD_ID_TEXT_SIZE];

	text_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, map->pid, map->tid,
	            map->start, map->length, map->file_offset);
	if (record->header.type == PERF_RECORD_MMAP) {
		text_printf(out, "]: %c %s", map->misc & PERF_RECORD_MISC_MMAP_DATA ? 'r' : 'x',
		            map->name);
		return;
	}
	if (map->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		text_printf(out, " <%s>", build_id_format(&map->build_id, build_id));
	else
		text_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, map->inode.major,
		            map->inode.minor, map->inode.number, map->inode.generation);
	text_printf(out, "]: %c%c%c%c %s", map->protection & PROT_READ ? 'r' : '-',
	            map->protection & PROT_WRITE ? 'w' : '-',
	            map->protection & PROT_EXEC ? 'x' : '-', map->flags & MAP_SHARED ? 's' : 'p',
	            map->name);
}

static void add_switch(struct text *out, const struct replayed_record *record)
{
	struct context_switch change = context_switch_decode(record->bytes);

	text_add(out, !change.is_out        ? " IN         "
	              : change.is_preempted ? " OUT preempt"
	                                    : " OUT        ");
	if (record->header.type == PERF_RECORD_SWITCH_CPU_WIDE)
		text_printf(out, "  %s pid/tid: %5d/%-5d", change.is_out ? "next" : "prev",
		            change.other_pid, change.other_tid);
}

static void add_loss(struct text *out, const struct replayed_record *record)
{
	struct cursor body = cursor_over(record->bytes, record->header.size, false);

	cursor_take(&body, sizeof(record->header));
	if (record->header.type == PERF_RECORD_LOST)
		cursor_u64(&body); /* The event's id. */
	text_printf(out, " lost %" PRIu64, cursor_u64(&body));
}

void task_event_add_details(struct text *out, const struct replayed_record *record)
{
	const struct task_record *task = &record->change;
	uint32_t type = record->header.type;

	if (task->kind == TASK_COMM)
		text_printf(out, "%s: %s:%d/%d",
		            task->misc & PERF_RECORD_MISC_COMM_EXEC ? " exec" : "", task->name,
		            task->pid, task->tid);
	else if (task->kind == TASK_FORK || task->kind == TASK_EXIT)
		text_printf(out, "(%d:%d):(%d:%d)", task->pid, task->tid, task->parent_pid,
		            task->parent_tid);
	else if (task->kind == TASK_MMAP)
		add_mapping(out, record);
	else if (task->kind == TASK_CGROUP)
		text_printf(out, " cgroup: %" PRIu64 " %s", task->cgroup, task->name);
	else if (task->kind == TASK_KERNEL_SYMBOL)
		text_printf(out, " addr %" PRIx64 " len %" PRIu64 " flags 0x%x name %s",
		            task->start, task->length, task->flags, task->name);
	else if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
		add_loss(out, record);
	else if (type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE)
		add_switch(out, record);
}
