#include "count/region_plan.h"

#include "count/region_page.h"

void region_plan_free(struct region_plan *plan)
{
	vector_free(&plan->wall_clocks);
	vector_for_each(group, &plan->hardware)
		vector_free(&group->counters);
	vector_free(&plan->hardware);
	vector_free(&plan->software.counters);
	counter_set_free(&plan->set);
	schedule_free(&plan->schedule);
	metric_list_free(&plan->metrics);
	event_list_free(&plan->events);
	target_free(&plan->target);
	if (plan->platform)
		platform_free(plan->platform);
}

static struct pmukit_error *choose_events(struct region_plan *plan, const char *events,
                                          const char *metrics)
{
	struct metric_options options;

	if (events)
		TRY(event_list_parse(&plan->events, plan->platform, events));
	if (!metrics)
		return NULL;
	TRY(metric_options_of(plan->platform, &options));
	TRY(metric_select(&plan->metrics, plan->platform, &options, metrics, &plan->events));
	/* Metrics that this machine cannot give have no events. */
	return plan->events.events.count
	               ? NULL
	               : event_list_parse(&plan->events, plan->platform, "duration_time");
}

static struct pmukit_error *schedule_events(struct region_plan *plan)
{
	AUTO_VECTOR VECTOR(struct event_set) sets = { 0 };

	vector_for_each(metric, &plan->metrics.metrics)
		TRY(vector_push(&sets, (struct event_set){ metric->events, metric->event_count }));
	return schedule_make(&plan->schedule, &plan->events, sets.items, sets.count, plan->platform,
	                     &plan->target, (struct schedule_options){ .plan = true });
}

static const char *obstacle_in_regions(const struct counter *counter)
{
	const struct event *event = counter->event;

	if (event->kind == EVENT_TOOL && event->attr.config != TOOL_DURATION_TIME)
		return "it is known only for a whole process; count task-clock";
	if (event->snapshot || (counter->slots.count && counter->slots.items[0].place.cpu >= 0))
		return "its PMU counts the whole machine, not a thread; use pmukit stat -a";
	return NULL;
}

/* Opens everything once on this thread, to learn what the kernel accepts. */
static struct pmukit_error *try_counters(struct region_plan *plan)
{
	TRY(counter_set_prepare(&plan->set, plan->schedule.passes.items, plan->platform,
	                        &plan->target));
	vector_for_each(counter, &plan->set.counters)
		if (!counter->obstacle)
			counter->obstacle = obstacle_in_regions(counter);
	TRY(counter_set_open(&plan->set, &plan->target, (struct counter_options){ 0 }));
	counter_set_close(&plan->set);
	return NULL;
}

/* Arm's driver grants user access only to events that set its rdpmc field. */
static struct pmukit_error *ask_for_user_access(struct counter *counter)
{
	struct pmu *pmu = counter->event->source->pmu;

	TRY(pmu_load(pmu));

	const struct pmu_format *format = pmu_find_format(pmu, "rdpmc");

	if (format && format->word == 1)
		counter->attr.config1 |= format->mask;
	return NULL;
}

static bool joins_last_group(const struct region_plan *plan, const struct counter *counter)
{
	if (!counter->follows || !plan->hardware.count)
		return false;

	size_t leader = vector_last(&plan->hardware)->counters.items[0];

	return plan->set.counters.items[leader].event->leader == counter->event->leader;
}

static struct pmukit_error *add_to_hardware(struct region_plan *plan, size_t index, bool force_read)
{
	struct counter *counter = &plan->set.counters.items[index];
	const struct event_source *source = counter->event->source;
	bool is_direct =
		counter_instruction_is_known && !force_read && source && source->pmu->is_core;

	if (is_direct)
		TRY(ask_for_user_access(counter));
	if (!joins_last_group(plan, counter))
		TRY(vector_push(&plan->hardware, (struct region_group){ .is_direct = true }));

	struct region_group *group = vector_last(&plan->hardware);

	group->is_direct &= is_direct;
	return vector_push(&group->counters, index);
}

/*
 * Software events form one group of their own, wherever they were typed: they cost one read, are
 * never multiplexed, and leave the hardware's groups to the counter instruction.
 */
static struct pmukit_error *form_groups(struct region_plan *plan, bool force_read)
{
	for (size_t i = 0; i < plan->set.counters.count; i++) {
		const struct counter *counter = &plan->set.counters.items[i];
		enum event_kind kind = counter->event->kind;

		if (counter->obstacle)
			continue;
		if (kind == EVENT_TOOL)
			TRY(vector_push(&plan->wall_clocks, i));
		else if (kind == EVENT_TRACEPOINT || counter->attr.type == PERF_TYPE_SOFTWARE)
			TRY(vector_push(&plan->software.counters, i));
		else
			TRY(add_to_hardware(plan, i, force_read));
	}
	return NULL;
}

struct pmukit_error *region_plan_make(struct region_plan *plan, const char *events,
                                      const char *metrics, bool force_read)
{
	TRY(platform_open(&(struct platform_options){ 0 }, &plan->platform));
	/* Its workload_pid stays 0, which means the calling thread. */
	TRY(target_resolve(&plan->target, &(struct target_options){ 0 },
	                   platform_machine(plan->platform)));
	TRY(choose_events(plan, events, metrics));
	TRY(schedule_events(plan));
	TRY(try_counters(plan));
	return form_groups(plan, force_read);
}
