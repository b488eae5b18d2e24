#include "heap/tracker.h"

#include "heap/format.h"
#include "heap/small_blocks.h"
#include <endian.h>
#include <errno.h>
#include <signal.h>

/* Code may reach an array this large with no register that points into it, so all are kept. */
#define LARGE_BLOCK 65536
#define MOST_LARGE_BLOCKS 1024
#define LOWEST_POINTER 4096
#define NOT_WRITTEN UINT32_MAX

struct tracked_process {
	uint32_t serial, pid;
	/* A fork shares the tree, so the small blocks from before one are there too. */
	struct small_blocks small;
	struct heap_node *live, *written;
	VECTOR(uint64_t) large; /* Allocated since its last sample. */
	uint64_t end_time;      /* When it was found to have ended, or 0. */
	bool has_gone;
};

struct tracked_stack {
	uint64_t frames[SPOOL_MOST_FRAMES];
	uint32_t number; /* In the log. */
};

static void forget_blocks(struct tracked_process *process)
{
	small_blocks_free(&process->small);
	heap_blocks_assign(&process->live, NULL);
	heap_blocks_assign(&process->written, NULL);
	vector_free(&process->large);
}

void heap_tracker_free(struct heap_tracker *tracker)
{
	vector_for_each(process, &tracker->processes)
		forget_blocks(process);
	text_free(&tracker->entries);
	intern_table_free(&tracker->serials);
	intern_table_free(&tracker->pids);
	intern_table_free(&tracker->stack_hashes);
	vector_free(&tracker->processes);
	vector_free(&tracker->process_of_pid);
	vector_free(&tracker->living);
	vector_free(&tracker->stacks);
}

/* A thread can be preempted between reading the clock and storing its record, which is then late.
 */
static void add_entry(struct heap_tracker *tracker, enum heap_entry_kind kind, uint32_t pid,
                      uint64_t time, const uint64_t *words, size_t count)
{
	tracker->time = MAX(tracker->time, time);

	struct heap_entry entry = { htole64(tracker->time), htole32(pid), htole16(kind),
		                    htole16(count) };

	text_add_bytes(&tracker->entries, &entry, sizeof(entry));
	for (size_t i = 0; i < count; i++)
		text_add_bytes(&tracker->entries, &(uint64_t){ htole64(words[i]) }, sizeof(*words));
}

static struct pmukit_error *find_process(struct heap_tracker *tracker, uint32_t serial,
                                         uint32_t *id)
{
	if (!tracker->processes.count ||
	    tracker->processes.items[tracker->latest].serial != serial) {
		TRY(intern_add(&tracker->serials, &serial, sizeof(serial), &tracker->latest));
		if (tracker->latest == tracker->processes.count)
			TRY(vector_push(&tracker->processes,
			                (struct tracked_process){ .serial = serial }));
	}
	*id = tracker->latest;
	return NULL;
}

static struct tracked_process *process_with_pid(const struct heap_tracker *tracker, uint32_t pid)
{
	uint32_t id;

	if (!intern_find(&tracker->pids, &pid, sizeof(pid), &id))
		return NULL;

	struct tracked_process *process =
		&tracker->processes.items[tracker->process_of_pid.items[id]];

	return process->has_gone ? NULL : process;
}

static void retire(struct heap_tracker *tracker, struct tracked_process *process, uint64_t time)
{
	if (process->written)
		add_entry(tracker, HEAP_ENTRY_EXIT, process->pid, time, NULL, 0);
	forget_blocks(process);
	process->has_gone = true;
}

/* An earlier process with the pid has called exec, or has ended. */
static struct pmukit_error *begin(struct heap_tracker *tracker, uint32_t id, uint32_t pid,
                                  uint64_t time)
{
	struct tracked_process *earlier = process_with_pid(tracker, pid);
	uint32_t index;

	if (earlier)
		retire(tracker, earlier, time);
	tracker->processes.items[id].pid = pid;
	TRY(intern_add(&tracker->pids, &pid, sizeof(pid), &index));
	if (index == tracker->process_of_pid.count)
		TRY(vector_push(&tracker->process_of_pid, 0));
	tracker->process_of_pid.items[index] = id;
	return vector_push(&tracker->living, id);
}

static struct pmukit_error *allocate(struct tracked_process *process,
                                     const struct spool_record *record)
{
	struct heap_allocation block = { .start = record->values[0],
		                         .size = record->values[1],
		                         .time = record->time,
		                         .stack = record->values[2],
		                         .pid = process->pid };

	if (block.start + block.size <= block.start || process->has_gone)
		return NULL;
	if (is_small_block(&block))
		return small_blocks_add(&process->small, &block);
	if (block.size >= LARGE_BLOCK && process->large.count < MOST_LARGE_BLOCKS)
		TRY(vector_push(&process->large, block.start));
	return heap_blocks_add(&process->live, &block);
}

static struct pmukit_error *write_free(struct heap_tracker *tracker,
                                       struct tracked_process *process, uint64_t start,
                                       uint64_t time)
{
	if (!heap_blocks_find(process->written, start))
		return NULL;
	add_entry(tracker, HEAP_ENTRY_FREE, process->pid, time, &start, 1);
	return heap_blocks_remove(&process->written, start);
}

static void unlist_large(struct tracked_process *process, uint64_t start)
{
	for (size_t i = process->large.count; i-- > 0;) {
		if (process->large.items[i] == start) {
			process->large.items[i] = process->large.items[--process->large.count];
			return;
		}
	}
}

/* A late free must spare a block that has taken the address since. */
static struct pmukit_error *release(struct heap_tracker *tracker, struct tracked_process *process,
                                    uint64_t start, uint64_t time)
{
	enum small_removal removal = small_blocks_remove(&process->small, start, time);

	if (removal != SMALL_ABSENT)
		return removal == SMALL_REMOVED_TOUCHED ? write_free(tracker, process, start, time)
		                                        : NULL;

	const struct heap_allocation *block = heap_blocks_find(process->live, start);

	if (!block || block->start != start || block->time > time)
		return NULL;
	if (block->size >= LARGE_BLOCK)
		unlist_large(process, start);
	return write_free(tracker, process, start, time)
	               ?: heap_blocks_remove(&process->live, start);
}

struct pmukit_error *heap_tracker_add_stack(struct heap_tracker *tracker, const uint64_t *values)
{
	struct tracked_stack stack = { .number = NOT_WRITTEN };
	uint32_t id;

	memcpy(stack.frames, values + 1, sizeof(stack.frames));
	TRY(intern_add(&tracker->stack_hashes, values, sizeof(*values), &id));
	return id < tracker->stacks.count ? NULL : vector_push(&tracker->stacks, stack);
}

struct pmukit_error *heap_tracker_apply(struct heap_tracker *tracker,
                                        const struct spool_record *record)
{
	uint32_t id, child;

	TRY(find_process(tracker, record->process, &id));

	struct tracked_process *process = &tracker->processes.items[id];

	switch (record->kind) {
	case SPOOL_FORK:
		TRY(small_blocks_move(&process->small, process->pid, &process->live));
		TRY(find_process(tracker, (uint32_t)record->values[0], &child));
		heap_blocks_assign(&tracker->processes.items[child].live,
		                   tracker->processes.items[id].live);
		return NULL;
	case SPOOL_BEGIN:
		return (int32_t)record->values[0] > 0
		               ? begin(tracker, id, (uint32_t)record->values[0], record->time)
		               : NULL;
	case SPOOL_FREE:
		return release(tracker, process, record->values[0], record->time);
	case SPOOL_STACK:
		return heap_tracker_add_stack(tracker, record->values);
	case SPOOL_ALLOCATE:
		return allocate(process, record);
	}
	return NULL;
}

struct pmukit_error *heap_tracker_apply_to_pid(struct heap_tracker *tracker, uint32_t pid,
                                               struct spool_record record)
{
	const struct tracked_process *process = process_with_pid(tracker, pid);

	if (!process)
		return NULL;
	record.process = process->serial;
	return heap_tracker_apply(tracker, &record);
}

static struct pmukit_error *write_block(struct heap_tracker *tracker,
                                        struct tracked_process *process,
                                        const struct heap_allocation *block, uint64_t time)
{
	const struct heap_allocation *written = heap_blocks_find(process->written, block->start);
	uint32_t id;

	if ((written && written->start == block->start && written->time == block->time) ||
	    !intern_find(&tracker->stack_hashes, &block->stack, sizeof(block->stack), &id))
		return NULL;

	struct tracked_stack *stack = &tracker->stacks.items[id];

	if (stack->number == NOT_WRITTEN) {
		size_t count = 1;

		while (count < SPOOL_MOST_FRAMES && stack->frames[count])
			count++;
		add_entry(tracker, HEAP_ENTRY_STACK, 0, time, stack->frames, count);
		stack->number = tracker->stacks_written++;
	}
	add_entry(tracker, HEAP_ENTRY_BLOCK, process->pid, time,
	          (uint64_t[]){ block->start, block->size, stack->number, block->time, block->pid },
	          HEAP_BLOCK_WORDS);
	return heap_blocks_add(&process->written, block);
}

static struct pmukit_error *write_near(struct heap_tracker *tracker,
                                       struct tracked_process *process, uint64_t pointer,
                                       uint64_t time)
{
	/* A loop's pointer may have stepped past the end, or may start a little before the block.
	 */
	static const int64_t offsets[] = { 0, -1, 32 };

	array_for_each(offset, offsets) {
		struct heap_allocation small;
		const struct heap_allocation *block = &small;

		if (small_blocks_touch(&process->small, pointer + *offset, &small))
			small.pid = process->pid;
		else
			block = heap_blocks_find(process->live, pointer + *offset);
		if (block)
			return write_block(tracker, process, block, time);
	}
	return NULL;
}

struct pmukit_error *heap_tracker_touch(struct heap_tracker *tracker, uint32_t pid, uint64_t time,
                                        const uint64_t *pointers, size_t count)
{
	struct tracked_process *process = process_with_pid(tracker, pid);

	tracker->samples++;
	tracker->unlogged_samples += !process;
	if (!process)
		return NULL;
	vector_for_each(start, &process->large)
		TRY(write_near(tracker, process, *start, time));
	process->large.count = 0;
	for (size_t i = 0; i < count; i++)
		if (pointers[i] >= LOWEST_POINTER)
			TRY(write_near(tracker, process, pointers[i], time));
	return NULL;
}

void heap_tracker_reap(struct heap_tracker *tracker, uint64_t now, uint64_t applied_until)
{
	size_t kept = 0;

	vector_for_each(id, &tracker->living) {
		struct tracked_process *process = &tracker->processes.items[*id];

		if (!process->has_gone && !process->end_time && kill((pid_t)process->pid, 0) &&
		    errno == ESRCH)
			process->end_time = now;
		else if (!process->has_gone && process->end_time &&
		         process->end_time < applied_until)
			retire(tracker, process, process->end_time);
		if (!process->has_gone)
			tracker->living.items[kept++] = *id;
	}
	tracker->living.count = kept;
}

bool heap_tracker_has_gone(void *tracker, uint32_t serial)
{
	const struct heap_tracker *self = tracker;
	uint32_t id;

	return intern_find(&self->serials, &serial, sizeof(serial), &id) &&
	       self->processes.items[id].has_gone;
}
