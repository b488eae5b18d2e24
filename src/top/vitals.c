#include "top/vitals.h"

#include "base/scan.h"
#include "metric/metric.h"
#include "output/number.h"
#include "plan/precision.h"
#include "record/choose.h"
#include <inttypes.h>
#include <stdio.h>

static void add_cpu_use(struct vitals *vitals, struct text *text)
{
	FILE *file = fopen("/proc/stat", "re");
	uint64_t all = 0, idle = 0;
	char line[256], *at = line + strlen("cpu");

	if (!file)
		return;
	/* User, nice, system, idle, iowait, irq, softirq and steal. Guests are within the first
	 * two. */
	if (fgets(line, sizeof(line), file)) {
		for (int i = 0; i < 8; i++) {
			uint64_t ticks = strtoull(at, &at, 10);

			all += ticks;
			idle += i == 3 || i == 4 ? ticks : 0;
		}
	}
	fclose(file);
	if (text && all > vitals->all_ticks && all - idle >= vitals->busy_ticks)
		text_printf(
			text, "CPUs %.0f%% busy  ",
			MIN(percent_of(all - idle - vitals->busy_ticks, all - vitals->all_ticks),
		            100));
	vitals->busy_ticks = all - idle;
	vitals->all_ticks = all;
}

/* Counters that take turns would make the sampled events do so too, and cost most of the samples.
 */
static struct pmukit_error *check_room(const struct record_settings *settings, const char *names)
{
	/* The recorder's own platform and events belong to its thread. */
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(event_list_free) struct event_list events = { 0 };
	AUTO(metric_list_free) struct metric_list metrics = { 0 };
	AUTO_NOTICES struct notices repeated = { 0 };
	struct metric_options options;
	bool samples_on_core = false, has_room;

	TRY(platform_open(&(struct platform_options){ 0 }, &platform));
	TRY(record_choose_events(settings, platform, &events, &repeated));
	vector_for_each(event, &events.events) {
		samples_on_core |= event_is_on_core(event);
		/* Otherwise a metric would take it for one of its own. */
		event->attr.sample_type |= PERF_SAMPLE_IP;
	}
	if (!samples_on_core)
		return NULL;
	TRY(metric_options_of(platform, &options));
	TRY(metric_select(&metrics, platform, &options, names, &events));
	TRY(cores_have_room(platform, &events, &has_room));
	return has_room ? NULL : error_new(PMUKIT_LIMIT, "sampling leaves no room for %s", names);
}

struct pmukit_error *vitals_start(struct vitals *vitals, const struct record_settings *settings,
                                  const struct target *target)
{
	static const char *const choices[] = { "ipc,TopdownL1", "ipc" };
	struct pmukit_counters_options options = { sizeof(options),
		                                   .flags = PMUKIT_COUNTERS_INHERIT };

	add_cpu_use(vitals, NULL);
	if (target->kind == TARGET_CPUS && target->cgroups.count > 1)
		return NULL;
	if (target->kind == TARGET_CPUS) {
		options.flags = 0;
		options.cpus = settings->target.cpus ?: "all";
		options.cgroup = target->cgroups.count ? target->cgroups.items[0].name : NULL;
	} else if (target->kind == TARGET_WORKLOAD) {
		options.flags |= PMUKIT_COUNTERS_START_ON_EXEC;
		options.pid = target->workload_pid;
	} else if (target->pids.count == 1 && !target->tids.count) {
		options.pid = target->pids.items[0];
	} else {
		return NULL;
	}
	array_for_each(metrics, choices) {
		options.metrics = *metrics;

		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *error =
			check_room(settings, *metrics)
				?: pmukit_counters_open(&options, &vitals->counters);

		if (!error)
			return target->kind == TARGET_WORKLOAD
			               ? NULL
			               : pmukit_counters_start(vitals->counters);
	}
	return NULL;
}

struct pmukit_error *vitals_describe(struct vitals *vitals, struct text *cpu_use,
                                     struct text *metrics)
{
	const struct pmukit_value *metric;

	add_cpu_use(vitals, cpu_use);
	if (!vitals->counters)
		return NULL;
	TRY(pmukit_counters_evaluate(vitals->counters));
	for (size_t i = 0; (metric = pmukit_counters_metric(vitals->counters, i)); i++) {
		const char *name = skip_prefix(metric->name, "tma_") ?: metric->name;
		const char *bound = strstr(name, "_bound");

		if (metric->status != PMUKIT_MEASURED && metric->status != PMUKIT_SCALED)
			continue;
		/* Without that word they fit in 80 columns. */
		text_separate(metrics, "  ");
		text_add_bytes(metrics, name, bound ? (size_t)(bound - name) : strlen(name));
		text_printf(metrics, *metric->unit == '%' ? " %.0f%%" : " %.2f", metric->value);
	}
	return pmukit_counters_reset(vitals->counters);
}

void vitals_free(struct vitals *vitals)
{
	pmukit_counters_free(vitals->counters);
}
