#include "export/watch.h"

struct pmukit_error *watch_open(struct watch *watch, const struct export_host *host, int cgroup_fd)
{
	watch->is_open = true;
	TRY(host_open_counters(host, cgroup_fd, &watch->pass));
	watch->read_at = monotonic_time();
	return pass_start(&watch->pass);
}

struct pmukit_error *watch_read(struct watch *watch, const struct export_host *host,
                                size_t window_length, struct scrape *scrape)
{
	AUTO(results_free) struct results results = { 0 };

	TRY(pass_read(&watch->pass));
	watch->read_at = watch->pass.updated_at;
	TRY(results_fill(&results, &host->measurement, &watch->pass));
	pass_reset(&watch->pass);
	TRY(export_totals_add(&watch->totals, &results, &watch->cgroup_label));
	TRY(recent_slide(&watch->recent, window_length, &results));
	TRY(results_finish(&results, &host->measurement));
	return recent_export(&results, &watch->cgroup_label, scrape);
}

void watch_close(struct watch *watch)
{
	pass_free(&watch->pass);
	recent_free(&watch->recent);
	watch->is_open = false;
}

void watch_free(struct watch *watch)
{
	watch_close(watch);
	export_totals_free(&watch->totals);
	text_free(&watch->cgroup_label);
}
