#include "heap/log.h"
#include "base/intern.h"
#include "base/scan.h"
#include "heap/blocks.h"
#include "heap/reader.h"
#include <endian.h>
#include <string.h>

struct heap_process {
	uint32_t pid;
	struct heap_node *root;
	uint64_t stop_time; /* From then on its frees are not known. */
};

struct heap_log {
	struct heap_reader reader;

	const char *recording_path;
	bool lacks_id;
	struct intern_table pids;
	VECTOR(struct heap_process) processes; /* By the id of the pid. */
	struct heap_process *latest;           /* That was looked up. */
	uint64_t generation;
};

void heap_log_free(struct heap_log *log)
{
	if (!log)
		return;
	heap_reader_free(&log->reader);
	vector_for_each(process, &log->processes)
		heap_blocks_assign(&process->root, NULL);
	intern_table_free(&log->pids);
	vector_free(&log->processes);
	free(log);
}

static struct pmukit_error *open_by_id(struct heap_log *log, uint64_t id)
{
	const struct heap_stop *stop = &log->reader.header.stops[0];

	log->lacks_id = false;
	TRY(heap_reader_open(&log->reader, log->recording_path, id));

	if (!stop->time)
		return NULL;
	if (!stop->pid)
		return notices_add(
			&log->reader.notices, NOTICE_LOST_DATA, NULL,
			"heap logging stopped early (%s); later samples have no heap object",
			strerror((int)le32toh(stop->error_number)));
	return notices_add(&log->reader.notices, NOTICE_LOST_DATA, NULL,
	                   "heap logging stopped early in process %u (%s); its later samples have "
	                   "no heap object",
	                   le32toh(stop->pid), strerror((int)le32toh(stop->error_number)));
}

struct pmukit_error *heap_log_open(const struct recording_header *recording, struct heap_log **log)
{
	AUTO_POINTER(heap_log_free) struct heap_log *opened = calloc(1, sizeof(*opened));
	const struct string_vector *words = &recording->command_line;
	const char *digits = words->count ? skip_prefix(*vector_last(words), HEAP_ID_WORD) : NULL;
	uint64_t id;

	TRY_ALLOC(opened);
	opened->reader.fd = -1;
	opened->recording_path = recording->path;
	opened->lacks_id = !words->count;
	if (digits && parse_hex(digits, &id))
		TRY(open_by_id(opened, id));
	*log = TAKE(opened);
	return NULL;
}

struct pmukit_error *heap_log_offer_mapped(struct heap_log *log, const char *path)
{
	const char *digits = skip_prefix(strrchr(path, '.') ?: "", HEAP_RUNNING_SUFFIX);
	uint64_t id;

	return log->lacks_id && digits && strlen(digits) == 2 * sizeof(id) && parse_hex(digits, &id)
	               ? open_by_id(log, id)
	               : NULL;
}

bool heap_log_is_empty(const struct heap_log *log)
{
	return !log->reader.chunks.count && !log->reader.entries;
}

const uint64_t *heap_log_stack(const struct heap_log *log, uint64_t stack, size_t *count)
{
	const struct interned *frames = &log->reader.stacks.keys.items[stack];

	*count = frames->length / sizeof(uint64_t);
	return (const void *)frames->bytes;
}

const struct notices *heap_log_notices(const struct heap_log *log)
{
	return &log->reader.notices;
}

static struct heap_process *find_process(struct heap_log *log, uint64_t pid)
{
	uint32_t id;

	if (log->latest && log->latest->pid == pid)
		return log->latest;
	if (!intern_find(&log->pids, &pid, sizeof(pid), &id))
		return NULL;
	return log->latest = &log->processes.items[id];
}

static uint64_t first_stop(const struct heap_log *log, uint32_t pid, uint64_t since)
{
	const struct heap_stop *stops = log->reader.header.stops;
	uint64_t first = le64toh(stops[HEAP_MAX_STOPS - 1].time) ?: UINT64_MAX;

	for (size_t i = 0; i < HEAP_MAX_STOPS; i++)
		if (le32toh(stops[i].pid) == pid && le64toh(stops[i].time) >= since)
			first = MIN(first, le64toh(stops[i].time));
	return first;
}

static struct heap_node *blocks_at(struct heap_log *log, uint64_t pid, uint64_t time)
{
	const struct heap_process *process = find_process(log, pid);

	return process && time < process->stop_time ? process->root : NULL;
}

static struct pmukit_error *add_process(struct heap_log *log, const struct heap_record *record,
                                        struct heap_process **process)
{
	struct heap_process added = { record->pid, NULL,
		                      first_stop(log, record->pid, record->time) };
	uint64_t pid = record->pid;
	uint32_t id;

	log->latest = NULL;
	TRY(vector_push(&log->processes, added));
	TRY(intern_add(&log->pids, &pid, sizeof(pid), &id));
	*process = vector_last(&log->processes);
	return NULL;
}

static struct pmukit_error *allocate(struct heap_log *log, struct heap_process *process,
                                     const struct heap_record *record)
{
	struct heap_allocation block = { .start = record->subject,
		                         .size = record->size,
		                         .generation = ++log->generation,
		                         .time = record->allocation_time,
		                         .stack = record->stack,
		                         .pid = record->allocating_pid };

	return block.start + block.size > block.start ? heap_blocks_add(&process->root, &block)
	                                              : NULL;
}

static struct pmukit_error *replay(struct heap_log *log, const struct heap_record *record)
{
	struct heap_process *process = find_process(log, record->pid);

	if (!process)
		TRY(add_process(log, record, &process));
	switch (record->kind) {
	case HEAP_BEGIN:
		heap_blocks_assign(&process->root, blocks_at(log, record->subject, record->time));
		process->stop_time = first_stop(log, record->pid, record->time);
		break;
	case HEAP_FREE:
		return heap_blocks_remove(&process->root, record->subject);
	case HEAP_ALLOCATE:
		return allocate(log, process, record);
	case HEAP_EXIT:
		heap_blocks_assign(&process->root, NULL);
		break;
	}
	return NULL;
}

struct pmukit_error *heap_log_find(struct heap_log *log, uint32_t pid, uint64_t time,
                                   uint64_t address, const struct heap_allocation **found)
{
	for (;;) {
		struct heap_record record;
		bool is_due;

		TRY(heap_reader_next(&log->reader, time, &record, &is_due));
		if (!is_due)
			break;
		TRY(replay(log, &record));
	}
	*found = heap_blocks_find(blocks_at(log, pid, time), address);
	if (*found && (*found)->time > time)
		*found = NULL;
	return NULL;
}
