#include "export/host.h"

#include "base/file.h"
#include <errno.h>
#include <string.h>

static struct pmukit_error *read_online(struct text *online)
{
	return file_read("/sys/devices/system/cpu/online", (size_t)MAX_CPUS * 8, online);
}

struct pmukit_error *host_open_counters(const struct export_host *host, int cgroup_fd,
                                        struct pass *pass)
{
	const struct measurement *measurement = &host->measurement;
	AUTO_VECTOR VECTOR(struct target_cgroup) cgroups = { 0 };
	struct target borrowed = measurement->target;

	while (cgroup_fd >= 0 && cgroups.count < measurement->events.selector_count)
		TRY(vector_push(&cgroups, (struct target_cgroup){ "", cgroup_fd }));
	borrowed.cgroups.items = cgroups.items;
	borrowed.cgroups.count = cgroups.count;
	TRY(pass_prepare(pass, measurement, 0, &borrowed));
	return pass_open(pass, measurement, &borrowed, (struct counter_options){ 0 });
}

/* A refusal must show at the start, also when no cgroup matches yet. */
static struct pmukit_error *try_counters(struct export_host *host, bool must_count)
{
	AUTO(pass_free) struct pass pass = { 0 };

	TRY(host_open_counters(host, -1, &pass));
	host->descriptors_per_watch = pass.counters.groups.count;

	const struct counter *culprit = pass_find_culprit(&pass);

	return must_count && culprit ? error_cannot_count(culprit) : NULL;
}

struct pmukit_error *host_open(struct export_host *host, const struct measure_options *options,
                               bool must_count)
{
	struct measurement *measurement = &host->measurement;

	/* First, so that a change during the rest is seen later. */
	TRY(read_online(&host->online));
	TRY(measurement_plan(measurement, options));
	TRY(try_counters(host, must_count));
	TRY(event_list_parse(&host->clock_events, measurement->platform, "cpu-clock"));
	TRY(counter_set_prepare(&host->clocks, &host->clock_events, measurement->platform,
	                        &measurement->target));
	TRY(counter_set_open(&host->clocks, &measurement->target, (struct counter_options){ 0 }));
	return counter_set_start(&host->clocks);
}

void host_free(struct export_host *host)
{
	counter_set_free(&host->clocks);
	event_list_free(&host->clock_events);
	measurement_free(&host->measurement);
	text_free(&host->online);
	*host = (struct export_host){ 0 };
}

struct pmukit_error *host_check_cpus(struct export_host *host, bool *changed)
{
	AUTO_TEXT struct text online = { 0 };

	TRY(read_online(&online));
	*changed = strcmp(text_string(&online), text_string(&host->online)) != 0;
	TRY(counter_set_read(&host->clocks));

	const struct counter *clock = &host->clocks.counters.items[0];

	/* A CPU was on its way out when the counters were opened. */
	*changed |= clock->refusal == ENODEV;
	vector_for_each(slot, &clock->slots)
		*changed |= slot->fd >= 0 && !slot->count.enabled;
	return NULL;
}
