#include "record/open_spans.h"

#include "base/clock.h"
#include "perfdata/thread_state.h"

/* By then the baseline has folded a thread's fork. */
#define TIME_TO_BE_KNOWN (5 * SECOND)
#define FEW_SPANS 64

struct timed_record {
	struct text bytes;
	size_t time_offset;
	uint64_t time;
};

/* The CPUs' records come in no order, so each is the latest by its own time. */
struct open_span {
	int32_t tid;
	uint64_t arrival, switched_in;
	struct timed_record change, stack;
};

static void span_free(struct open_span *span)
{
	text_free(&span->change.bytes);
	text_free(&span->stack.bytes);
}

void open_spans_free(struct open_spans *open)
{
	vector_for_each(span, &open->spans)
		span_free(span);
	vector_free(&open->spans);
	intern_table_free(&open->tids);
}

static bool is_alive(const struct open_spans *open, const struct open_span *span)
{
	return !span->tid || baseline_has_thread(open->baseline, span->tid);
}

static struct pmukit_error *forget_ended(struct open_spans *open, uint64_t arrival)
{
	size_t kept = 0;
	uint32_t id;

	vector_for_each(span, &open->spans) {
		if (is_alive(open, span) || arrival - span->arrival < TIME_TO_BE_KNOWN)
			open->spans.items[kept++] = *span;
		else
			span_free(span);
	}
	open->spans.count = open->swept_count = kept;
	intern_table_free(&open->tids);
	vector_for_each(span, &open->spans)
		TRY(intern_add(&open->tids, &span->tid, sizeof(span->tid), &id));
	return NULL;
}

static struct pmukit_error *add_record(struct open_spans *open,
                                       const struct perf_event_header *header, size_t offset,
                                       uint64_t arrival)
{
	const struct task_and_time *at = (const void *)((const char *)header + offset);
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	uint32_t id;

	/* The idle task has tid 0 too. A mark follows its time. */
	if (at->tid < 0 ||
	    (!at->tid &&
	     (!is_sample || *(const uint64_t *)(header + 1) != open->off_cpu->state_event_id ||
	      *(const uint64_t *)(at + 1) == MARK_END)))
		return NULL;
	TRY(intern_add(&open->tids, &at->tid, sizeof(at->tid), &id));
	if (id == open->spans.count)
		TRY(vector_push(&open->spans, (struct open_span){ .tid = at->tid }));

	struct open_span *span = &open->spans.items[id];
	struct timed_record *latest = is_sample ? &span->stack : &span->change;

	span->arrival = arrival;
	if (!is_sample && !(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		span->switched_in = MAX(span->switched_in, at->time);
	if (at->time < latest->time)
		return NULL;
	latest->time = at->time;
	latest->time_offset = offset + offsetof(struct task_and_time, time);
	text_truncate(&latest->bytes, 0);
	text_add_bytes(&latest->bytes, header, header->size);
	return text_check(&latest->bytes);
}

struct pmukit_error *open_spans_add(struct open_spans *open, const char *records, size_t size,
                                    uint64_t arrival)
{
	const struct perf_event_header *header;

	for (size_t at = 0; at < size; at += header->size) {
		header = (const void *)(records + at);

		size_t offset = off_cpu_task_offset(open->off_cpu, header);

		if (offset)
			TRY(add_record(open, header, offset, arrival));
	}
	return open->spans.count > 2 * open->swept_count + FEW_SPANS ? forget_ended(open, arrival)
	                                                             : NULL;
}

static uint64_t earliest_time(const struct open_spans *open, const char *records, size_t size)
{
	const struct perf_event_header *header;
	uint64_t time = UINT64_MAX;

	for (size_t at = 0; at < size; at += header->size) {
		header = (const void *)(records + at);

		size_t offset = off_cpu_task_offset(open->off_cpu, header);

		if (offset)
			time = MIN(time,
			           ((const struct task_and_time *)(records + at + offset))->time);
	}
	return time;
}

static void put_moved(struct text *records, const struct timed_record *record, uint64_t time)
{
	size_t start = records->length;

	if (!record->bytes.length)
		return;
	time = MAX(time, record->time);
	text_add_bytes(records, record->bytes.data, record->bytes.length);
	if (!records->failed)
		memcpy(records->data + start + record->time_offset, &time, sizeof(time));
}

struct pmukit_error *open_spans_describe(const struct open_spans *open, uint64_t time,
                                         const char *kept, size_t kept_size, struct text *records)
{
	time = MIN(time, earliest_time(open, kept, kept_size));
	/* Records of the same time are read in the order of the file. */
	vector_for_each(span, &open->spans) {
		bool has_stack = span->stack.time > span->switched_in;
		bool stack_is_first = span->stack.time <= span->change.time;

		if (!is_alive(open, span))
			continue;
		if (has_stack && stack_is_first)
			put_moved(records, &span->stack, time);
		put_moved(records, &span->change, time);
		if (has_stack && !stack_is_first)
			put_moved(records, &span->stack, time);
	}
	return text_check(records);
}
