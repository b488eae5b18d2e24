#include "stat/selection.h"

#include <string.h>

#define USUAL_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct selector_ends VECTOR_OF(size_t);

/* One name applies to every selector from `first` to `end`; several apply to one each. */
static struct pmukit_error *assign_cgroups(struct target *target, const char *names, size_t first,
                                           size_t end)
{
	AUTO_FREE char *copy = strdup(names);
	bool shared = !strchr(names, ',');
	char *rest = copy;

	TRY_ALLOC(copy);
	for (size_t selector = first; selector < end && rest; selector++) {
		const char *name = shared ? names : strsep(&rest, ",");

		if (*name)
			TRY(target_set_cgroup(target, selector, name));
	}
	if (first == end || (rest && !shared))
		return error_new(PMUKIT_INVALID, "-G %s names more cgroups than there are events",
		                 names);
	return NULL;
}

/*
 * Each -G takes the events typed since the last one, or all the rest if there are none. The
 * arguments lie in memory in the order typed, so their addresses say which came first.
 */
static struct pmukit_error *apply_cgroups(const struct stat_settings *settings,
                                          const struct selector_ends *ends, size_t selector_count,
                                          struct target *target)
{
	size_t first = 0;

	vector_for_each(names, &settings->cgroups) {
		size_t end = first;

		for (size_t i = 0; i < ends->count; i++)
			if ((uintptr_t)settings->events.items[i] < (uintptr_t)*names)
				end = ends->items[i];
		if (end <= first || stat_has_metrics(settings))
			end = selector_count;
		TRY(assign_cgroups(target, *names, first, end));
		first = end;
	}
	return NULL;
}

static void restrict_levels(const struct stat_settings *settings, struct event *event)
{
	if (event->kind == EVENT_TOOL || event->flags.privilege_given)
		return;
	event->attr.exclude_kernel = settings->all_user;
	event->attr.exclude_user = settings->all_kernel;
	event->flags.privilege_given = true;
}

static struct pmukit_error *choose_events(const struct stat_settings *settings,
                                          struct platform *platform, const struct target *target,
                                          struct event_list *list, struct selector_ends *ends)
{
	vector_for_each(text, &settings->events) {
		TRY(event_list_parse(list, platform, *text));
		TRY(vector_push(ends, list->selector_count));
	}
	if (!settings->events.count && !settings->no_events && !stat_has_metrics(settings))
		TRY(event_list_parse(list, platform,
		                     target->kind == TARGET_CPUS ? "cpu-clock," USUAL_EVENTS
		                                                 : "task-clock," USUAL_EVENTS));
	for (size_t i = 0; i < MIN((size_t)settings->detail, ARRAY_SIZE(detailed_events)); i++)
		TRY(event_list_parse(list, platform, detailed_events[i]));
	return NULL;
}

static struct pmukit_error *choose_metrics(struct selection *selection,
                                           const struct stat_settings *settings,
                                           struct platform *platform)
{
	struct metric_options options;

	TRY(metric_options_of(platform, &options));
	options.core_wide = settings->target.all_cpus && !settings->target.cpus &&
	                    !settings->cgroups.count && settings->aggregation != AGGREGATE_CPU;
	if (settings->topdown_level)
		TRY(metric_select_topdown(&selection->metrics, platform, &options,
		                          (unsigned)settings->topdown_level, &selection->events));
	vector_for_each(names, &settings->metrics)
		TRY(metric_select(&selection->metrics, platform, &options, *names,
		                  &selection->events));
	/* A metric's row stands beside an event's, even if it only says why it has no events. */
	return selection->events.events.count
	               ? NULL
	               : event_list_parse(&selection->events, platform, "duration_time");
}

static struct pmukit_error *schedule_events(struct selection *selection,
                                            const struct stat_settings *settings,
                                            struct platform *platform, struct target *target)
{
	AUTO_VECTOR VECTOR(struct event_set) sets = { 0 };

	vector_for_each(metric, &selection->metrics.metrics)
		TRY(vector_push(&sets, (struct event_set){ metric->events, metric->event_count }));
	return schedule_make(&selection->schedule, &selection->events, sets.items, sets.count,
	                     platform, target,
	                     (struct schedule_options){ settings->plan, settings->rerun });
}

static struct pmukit_error *find_operands(struct selection *selection, const struct metric *metric)
{
	const struct event_set set = { metric->events, metric->event_count };
	size_t *operands = ARENA_NEW(&selection->arena, size_t, set.count);

	TRY_ALLOC(operands);
	for (size_t i = 0; i < set.count; i++)
		operands[i] = schedule_find(&selection->schedule, &set, set.events[i]);
	return vector_push(&selection->operands_of, operands);
}

/* Shows the list's first `shown_count` events, each from its first instance. */
static struct pmukit_error *choose_rows(struct selection *selection, size_t shown_count)
{
	const struct schedule *schedule = &selection->schedule;

	for (size_t i = 0; i < shown_count; i++) {
		const struct index_vector *instances = &schedule->events.items[i].instances;

		if (instances->count)
			TRY(vector_push(
				&selection->tallies,
				(struct row_source){
					&schedule->instances.items[instances->items[0]], false }));
	}
	if (selection->metrics.metrics.count)
		vector_for_each(instance, &schedule->instances)
			TRY(vector_push(&selection->tallies,
			                (struct row_source){ instance, true }));
	vector_for_each(metric, &selection->metrics.metrics)
		TRY(find_operands(selection, metric));
	return NULL;
}

struct pmukit_error *selection_make(struct selection *selection,
                                    const struct stat_settings *settings, struct platform *platform,
                                    struct target *target)
{
	AUTO_VECTOR struct selector_ends ends = { 0 };
	struct event_list *list = &selection->events;

	TRY(choose_events(settings, platform, target, list, &ends));

	size_t shown_count = list->events.count;

	if (stat_has_metrics(settings))
		TRY(choose_metrics(selection, settings, platform));
	/* A tree's dozens of events would bury it. */
	if (!settings->topdown_level)
		shown_count = list->events.count;
	if (settings->all_user || settings->all_kernel)
		vector_for_each(event, &list->events)
			restrict_levels(settings, event);
	TRY(apply_cgroups(settings, &ends, list->selector_count, target));
	TRY(schedule_events(selection, settings, platform, target));
	return choose_rows(selection, settings->verbosity ? list->events.count : shown_count);
}

void selection_free(struct selection *selection)
{
	vector_free(&selection->tallies);
	vector_free(&selection->operands_of);
	schedule_free(&selection->schedule);
	metric_list_free(&selection->metrics);
	event_list_free(&selection->events);
	arena_free(&selection->arena);
}
