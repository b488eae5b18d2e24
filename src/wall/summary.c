#include "wall/summary.h"

#include "output/number.h"

void wall_summary_free(struct wall_summary *summary)
{
	vector_free(&summary->delays);
	arena_free(&summary->arena);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

struct pmukit_error *wall_summary_add(struct wall_summary *summary, struct thread_time *thread)
{
	struct run_queue_delay delay = { .pid = thread->pid,
		                         .tid = thread->tid,
		                         .waits = thread->delays.count };

	if (!delay.waits)
		return NULL;
	vector_sort(&thread->delays, compare_numbers);
	vector_for_each(each, &thread->delays)
		delay.total += *each;
	delay.percentile_99 = thread->delays.items[(delay.waits * 99 + 99) / 100 - 1];
	delay.worst = *vector_last(&thread->delays);
	TRY_ALLOC(delay.comm = arena_string(&summary->arena, thread->comm));
	return vector_push(&summary->delays, delay);
}

static int compare_delays(const void *left, const void *right)
{
	const struct run_queue_delay *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: COMPARE(a->tid, b->tid);
}

struct pmukit_error *wall_summary_finish(struct wall_summary *summary,
                                         const struct timekeeper *keeper, bool has_spans,
                                         struct notices *notices)
{
	uint64_t borrowed = keeper->borrowed - MIN(keeper->borrowed, keeper->without_stack);

	vector_sort(&summary->delays, compare_delays);
	if (!has_spans)
		return notices_add(notices, NOTICE_ESTIMATE,
		                   "pmukit record --off-cpu has exact spans and their causes",
		                   "running time is estimated from samples, and perf's totals of "
		                   "the rest do not say why threads waited");
	if (!summary->has_wake_ups)
		TRY(notices_add(notices, NOTICE_ESTIMATE, "record as root to tell them apart",
		                "with no wake-ups recorded, a woken thread counts as blocked until "
		                "it runs"));
	if (keeper->without_stack > keeper->off_cpu / 100)
		TRY(notices_add(notices, NOTICE_BROKEN_STACKS,
		                "record with --off-cpu, as root or as the program's parent",
		                "%.0f%% of the time off a CPU has no stack, and so no cause",
		                percent_of(keeper->without_stack, keeper->off_cpu)));
	if (keeper->from_proc + borrowed <= keeper->off_cpu / 100)
		return NULL;
	return notices_add(notices, NOTICE_ESTIMATE, NULL,
	                   "the times are exact, but some stacks and their causes are estimates: "
	                   "of the time off a CPU, %.0f%% has one that was read "
	                   "from /proc, and %.0f%% that of a similar wait",
	                   percent_of(keeper->from_proc, keeper->off_cpu),
	                   percent_of(borrowed, keeper->off_cpu));
}
