#include "serve/host.h"

#include "base/file.h"
#include "count/open.h"
#include <errno.h>
#include <string.h>

static struct pmukit_error *read_online(struct text *online)
{
	return file_read("/sys/devices/system/cpu/online", (size_t)MAX_CPUS * 8, online);
}

static struct pmukit_error *open_events(const struct host *host, const struct event_list *events,
                                        const struct target *target, struct counter_set *counters)
{
	TRY(counter_set_prepare(counters, events, host->platform, target));
	return counter_set_open(counters, target, (struct counter_options){ 0 });
}

struct pmukit_error *host_open_counters(const struct host *host, int cgroup_fd,
                                        struct counter_set *counters)
{
	const struct event_list *events = &host->selection.schedule.passes.items[0];
	AUTO_VECTOR VECTOR(struct target_cgroup) cgroups = { 0 };
	struct target borrowed = host->target;

	vector_for_each(event, &events->events)
		while (cgroup_fd >= 0 && cgroups.count <= event->selector)
			TRY(vector_push(&cgroups, (struct target_cgroup){ "", cgroup_fd }));
	borrowed.cgroups.items = cgroups.items;
	borrowed.cgroups.count = cgroups.count;
	return open_events(host, events, &borrowed, counters);
}

/* A refusal must show at the start, also when no cgroup matches yet. */
static struct pmukit_error *try_counters(struct host *host, bool must_count)
{
	AUTO(counter_set_free) struct counter_set counters = { 0 };
	const struct counter *culprit = NULL;

	TRY(host_open_counters(host, -1, &counters));
	vector_for_each(counter, &counters.counters) {
		if (!counter->obstacle)
			host->descriptors_per_watch += counter->slots.count;
		else if (!culprit ||
		         (errno_is_denial(counter->refusal) && !errno_is_denial(culprit->refusal)))
			culprit = counter;
	}
	if (!must_count || !culprit || host->descriptors_per_watch)
		return NULL;
	return error_new(errno_is_denial(culprit->refusal) ? PMUKIT_DENIED : PMUKIT_UNSUPPORTED,
	                 "cannot count %s: %s", culprit->event->name, culprit->obstacle);
}

struct pmukit_error *host_open(struct host *host, const struct stat_settings *settings,
                               bool must_count)
{
	host->settings = settings;
	/* First, so that a change during the rest is seen later. */
	TRY(read_online(&host->online));
	TRY(platform_open(&(struct platform_options){ 0 }, &host->platform));
	TRY(target_resolve(&host->target, &settings->target, platform_machine(host->platform)));
	TRY(selection_make(&host->selection, settings, host->platform, &host->target));
	TRY(try_counters(host, must_count));
	TRY(event_list_parse(&host->clock_events, host->platform, "cpu-clock"));
	TRY(open_events(host, &host->clock_events, &host->target, &host->clocks));
	return counter_set_start(&host->clocks);
}

void host_free(struct host *host)
{
	counter_set_free(&host->clocks);
	event_list_free(&host->clock_events);
	selection_free(&host->selection);
	target_free(&host->target);
	platform_free_at(&host->platform);
	text_free(&host->online);
	*host = (struct host){ 0 };
}

struct pmukit_error *host_check_cpus(struct host *host, bool *changed)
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
