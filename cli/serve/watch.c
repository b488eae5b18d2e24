#include "serve/watch.h"

struct pmukit_error *watch_open(struct watch *watch, const struct host *host, int cgroup_fd)
{
	watch->is_open = true;
	TRY(host_open_counters(host, cgroup_fd, &watch->pass.counters));
	watch->read_at = monotonic_time();
	return counter_set_start(&watch->pass.counters);
}

/* stat's reason tells the user to drop flags that serve does not have. */
static void explain_tool_events(struct results *results)
{
	vector_for_each(row, &results->rows)
		if (row->event->kind == EVENT_TOOL && row->count.status == COUNT_UNAVAILABLE)
			row->reason = "known only for the whole run of a command; use pmukit stat";
}

struct pmukit_error *watch_read(struct watch *watch, const struct host *host, size_t window_length,
                                struct page *page)
{
	AUTO(results_free) struct results results = { 0 };
	uint64_t before = watch->read_at;

	TRY(counter_set_read(&watch->pass.counters));
	watch->read_at = monotonic_time();
	watch->pass.period.elapsed = watch->read_at - before;
	TRY(results_fill(&results, &host->selection, &watch->pass, &host->target, host->settings));
	explain_tool_events(&results);
	TRY(totals_add(&watch->totals, &results, &watch->cgroup_label));
	TRY(recent_slide(&watch->recent, window_length, &results));
	TRY(results_evaluate(&results, &host->selection, host->settings));
	return recent_export(&results, &watch->cgroup_label, page);
}

void watch_close(struct watch *watch)
{
	counter_set_free(&watch->pass.counters);
	recent_free(&watch->recent);
	watch->pass = (struct pass){ 0 };
	watch->is_open = false;
}

void watch_free(struct watch *watch)
{
	watch_close(watch);
	totals_free(&watch->totals);
	text_free(&watch->cgroup_label);
}
