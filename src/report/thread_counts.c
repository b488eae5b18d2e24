/* `report -T`: what each thread had counted when it exited. */
#include "perfdata/thread_counts.h"
#include "report/parts.h"

#define TABLE_ALLOWANCE (64 << 20)

static int compare_counts(const void *left, const void *right)
{
	const struct thread_count *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid) ?: COMPARE(a->event, b->event);
}

/* One for each thread and event, in that order. */
static struct pmukit_error *sum_counts(const struct report *report, struct thread_counts *sums)
{
	size_t kept = 0;

	vector_for_each(count, recording_thread_counts(report->analysis->recording))
		TRY(vector_push(sums, *count));
	vector_sort(sums, compare_counts);
	vector_for_each(count, sums) {
		if (kept && !compare_counts(count, &sums->items[kept - 1]))
			sums->items[kept - 1].value += count->value;
		else
			sums->items[kept++] = *count;
	}
	sums->count = kept;
	return NULL;
}

struct pmukit_error *report_note_thread_counts(const struct report *report)
{
	bool was_asked_for = false;

	vector_for_each(event, &report->analysis->header->events)
		was_asked_for |= (*event)->attr.inherit_stat;
	if (!was_asked_for)
		return notices_add(report->notices, NOTICE_NOT_COUNTED, "record with -s",
		                   "%s has no counts of threads", report->analysis->header->path);
	/* It swaps two threads' counts by their place in two lists, whose orders may differ. */
	if (report->analysis->header->events.count > 1)
		TRY(notices_add(report->notices, NOTICE_NOISE, "record one event at a time",
		                "the threads' counts may be wrong: with several events, the kernel "
		                "can give "
		                "one's count to another"));
	return notices_add(report->notices, NOTICE_HINT, "stat --per-thread counts running threads",
	                   "the kernel gives no count for threads that outlast the recording, nor "
	                   "for the one that exits with the original counters");
}

struct pmukit_error *report_put_thread_counts(const struct report *report, struct json_writer *json)
{
	AUTO_VECTOR struct thread_counts sums = { 0 };

	TRY(sum_counts(report, &sums));
	json_begin_array(json, "thread_counts");
	vector_for_each(sum, &sums) {
		json_begin_object(json, NULL);
		json_put_int(json, "pid", sum->pid);
		json_put_int(json, "tid", sum->tid);
		json_put_string(json, "event", report->analysis->event_names[sum->event]);
		json_put_uint(json, "count", sum->value);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

struct pmukit_error *report_print_thread_counts(const struct report *report,
                                                const struct output *output)
{
	const struct analysis *analysis = report->analysis;
	AUTO_VECTOR struct thread_counts sums = { 0 };
	AUTO_VECTOR VECTOR(struct table_column) columns = { 0 };
	AUTO_VECTOR VECTOR(uint32_t) events = { 0 };

	TRY(sum_counts(report, &sums));
	TRY(vector_push(&columns, (struct table_column){ "PID", .kind = COLUMN_INTEGER }));
	TRY(vector_push(&columns, (struct table_column){ "TID", .kind = COLUMN_INTEGER }));
	vector_for_each(event, &analysis->header->events) {
		if (!(*event)->attr.inherit_stat)
			continue;
		TRY(vector_push(&events, (*event)->index));
		TRY(vector_push(&columns,
		                (struct table_column){ analysis->event_names[(*event)->index],
		                                       .kind = COLUMN_INTEGER }));
	}

	AUTO_TABLE struct table table = { .columns = columns.items,
		                          .column_count = columns.count,
		                          .indent = 2,
		                          .is_like_perf = true };

	vector_for_each(sum, &sums) {
		if (sum > sums.items && sum->tid == sum[-1].tid && sum->pid == sum[-1].pid)
			continue;
		table_add_int(&table, sum->pid);
		table_add_int(&table, sum->tid);
		vector_for_each(event, &events) {
			struct thread_count wanted = { sum->pid, sum->tid, .event = *event };
			const struct thread_count *found = bsearch(&wanted, sums.items, sums.count,
			                                           sizeof(wanted), compare_counts);

			table_add_known(&table, found, found ? found->value : 0);
		}
		TRY(analysis_check_memory(analysis, table.cells.count * sizeof(*table.cells.items),
		                          TABLE_ALLOWANCE, "the threads' counts"));
	}
	return sums.count ? table_write(&table, output) : NULL;
}
