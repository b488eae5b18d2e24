#include "measure/measurement.h"

#include "measure/core_choice.h"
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

static struct pmukit_error *apply_cgroups(struct measurement *measurement,
                                          const struct selector_ends *ends)
{
	size_t first = 0;

	vector_for_each(cgroup, &measurement->options->cgroups) {
		size_t before = MIN(cgroup->lists_before, ends->count);
		size_t end = before ? ends->items[before - 1] : 0;

		if (end <= first || measure_has_metrics(measurement->options))
			end = measurement->events.selector_count;
		TRY(assign_cgroups(&measurement->target, cgroup->names, first, end));
		first = end;
	}
	return NULL;
}

static struct pmukit_error *assign_filters(struct measurement *measurement,
                                           const struct selector_ends *ends)
{
	const struct trace_filters *filters = &measurement->options->filters;

	for (size_t i = 0; filters->count && i < ends->count; i++) {
		AUTO_TEXT struct text joined = { 0 };
		const char *kept = NULL;

		TRY(trace_filters_join(filters, i, &measurement->events,
		                       measurement->conditions.count, ends->items[i], &joined));
		if (joined.length)
			TRY_ALLOC(kept = arena_string(&measurement->events.arena, joined.data));
		while (measurement->conditions.count < ends->items[i])
			TRY(vector_push(&measurement->conditions, kept));
	}
	return NULL;
}

static void restrict_levels(const struct measure_options *options, struct event *event)
{
	if (event->kind == EVENT_TOOL || event->flags.privilege_given)
		return;
	event->attr.exclude_kernel = options->all_user;
	event->attr.exclude_user = options->all_kernel;
	event->flags.privilege_given = true;
}

static bool takes_default_events(const struct measure_options *options)
{
	return !options->events.count && !options->no_default_events &&
	       !measure_has_metrics(options);
}

static struct pmukit_error *choose_events(struct measurement *measurement,
                                          struct selector_ends *ends)
{
	const struct measure_options *options = measurement->options;
	struct event_list *list = &measurement->events;

	vector_for_each(text, &options->events) {
		TRY(event_list_parse(list, measurement->platform, *text));
		TRY(vector_push(ends, list->selector_count));
	}
	measurement->named_selectors = list->selector_count;
	if (takes_default_events(options))
		TRY(event_list_parse(list, measurement->platform,
		                     measurement->backend->default_events
		                             ?: measurement->target.kind == TARGET_CPUS
		                                ? "cpu-clock," USUAL_EVENTS
		                                : "task-clock," USUAL_EVENTS));
	for (size_t i = 0; i < MIN((size_t)options->detail, ARRAY_SIZE(detailed_events)); i++)
		TRY(event_list_parse(list, measurement->platform, detailed_events[i]));
	if (measurement->skipped_cores)
		TRY(core_kind_restrict(list, measurement->platform, measurement->skipped_cores));
	return assign_filters(measurement, ends);
}

static struct pmukit_error *choose_metrics(struct measurement *measurement, uint64_t topdown_cores)
{
	const struct measure_options *options = measurement->options;
	struct platform *platform = measurement->platform;
	struct event_list *events = &measurement->events;
	struct metric_options chosen;

	TRY(metric_options_of(platform, &chosen));
	chosen.core_wide = options->target.all_cpus && !options->target.cpus &&
	                   !options->cgroups.count && options->aggregation != AGGREGATE_CPU;
	chosen.skipped_cores = topdown_cores ? ~topdown_cores : measurement->skipped_cores;
	if (options->topdown_level || topdown_cores)
		TRY(metric_select_topdown(&measurement->metrics, platform, &chosen,
		                          (unsigned)MAX(options->topdown_level, 1), events));
	vector_for_each(names, &options->metrics)
		TRY(metric_select(&measurement->metrics, platform, &chosen, *names, events));
	/* A metric's row stands beside an event's, even if it only says why it has no events. */
	return events->events.count ? NULL : event_list_parse(events, platform, "duration_time");
}

static struct pmukit_error *schedule_events(struct measurement *measurement)
{
	const struct measure_options *options = measurement->options;
	struct schedule *schedule = &measurement->schedule;
	AUTO_VECTOR VECTOR(struct event_set) sets = { 0 };
	bool has_pmu = measurement->backend->has_pmu;

	vector_for_each(metric, &measurement->metrics.metrics)
		TRY(vector_push(&sets, (struct event_set){ metric->events, metric->event_count }));
	TRY(schedule_make(schedule, &measurement->events, sets.items, sets.count,
	                  measurement->platform, &measurement->target,
	                  (struct schedule_options){ has_pmu && !options->as_typed,
	                                             has_pmu && options->rerun,
	                                             options->is_for_program }));
	vector_for_each(set, &sets) {
		size_t *operands = ARENA_NEW(&schedule->arena, size_t, set->count);

		TRY_ALLOC(operands);
		for (size_t i = 0; i < set->count; i++)
			operands[i] = schedule_find(schedule, set, set->events[i]);
		TRY(vector_push(&measurement->operands_of, operands));
	}
	return NULL;
}

/* Bit n of `topdown_cores` adds level 1 of the tree for the platform's source n. */
static struct pmukit_error *make_plan(struct measurement *measurement, uint64_t topdown_cores)
{
	const struct measure_options *options = measurement->options;
	AUTO_VECTOR struct selector_ends ends = { 0 };
	struct event_list *list = &measurement->events;

	TRY(choose_events(measurement, &ends));
	measurement->shown_count = list->events.count;
	if (measure_has_metrics(options) || topdown_cores)
		TRY(choose_metrics(measurement, topdown_cores));
	if (options->shown != SHOW_NAMED_EVENTS && !options->topdown_level && !topdown_cores)
		measurement->shown_count = list->events.count;
	if (options->all_user || options->all_kernel)
		vector_for_each(event, &list->events)
			restrict_levels(options, event);
	TRY(apply_cgroups(measurement, &ends));
	TRY(schedule_events(measurement));
	if (options->shown == SHOW_ALL_EVENTS)
		measurement->shown_count = list->events.count;
	return NULL;
}

static void drop_plan(struct measurement *measurement)
{
	vector_free(&measurement->operands_of);
	vector_free(&measurement->conditions);
	schedule_free(&measurement->schedule);
	metric_list_free(&measurement->metrics);
	event_list_free(&measurement->events);
}

/* Leaves the plan, and `*cores` as it is, only if each of those PMUs has one group. */
static struct pmukit_error *try_topdown(struct measurement *measurement,
                                        const struct source_vector *sources, uint64_t *cores)
{
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *error = make_plan(measurement, *cores);
	uint64_t fitting = error ? 0 : *cores;

	/* Nobody asked for it, so a CPU without a tree or a fault in a metrics file is no error. */
	if (error && pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);
	for (size_t i = 0; i < MIN(sources->count, 64); i++)
		if (fitting & BIT(i) &&
		    schedule_takes_turns(&measurement->schedule, &sources->items[i]))
			fitting &= ~BIT(i);
	if (fitting != *cores)
		drop_plan(measurement);
	*cores = fitting;
	return NULL;
}

static struct pmukit_error *plan_with_topdown(struct measurement *measurement)
{
	const struct source_vector *sources;
	uint64_t cores = 0;

	TRY(platform_sources(measurement->platform, &sources));
	for (size_t i = 0; i < MIN(sources->count, 64); i++)
		if (sources->items[i].pmu->is_core && !sources->items[i].pmu->is_modelled)
			cores |= BIT(i) & ~measurement->skipped_cores;
	while (cores && !measurement->schedule.passes.count)
		TRY(try_topdown(measurement, sources, &cores));
	return cores ? NULL : make_plan(measurement, 0);
}

struct pmukit_error *measurement_plan(struct measurement *measurement,
                                      const struct measure_options *options)
{
	measurement->options = options;
	measurement->backend = options->backend ?: &kernel_backend;
	TRY(platform_open(&(struct platform_options){ .sysroot = measurement->backend->sysroot },
	                  &measurement->platform));
	TRY(target_resolve(&measurement->target, &options->target,
	                   platform_machine(measurement->platform)));
	if (options->core_kind)
		TRY(core_kind_choose(measurement->platform, options->core_kind,
		                     &measurement->skipped_cores));
	if (options->offers_topdown && takes_default_events(options) && !options->cgroups.count &&
	    !options->as_typed && measurement->backend->has_pmu)
		return plan_with_topdown(measurement);
	return make_plan(measurement, 0);
}

void measurement_free(struct measurement *measurement)
{
	drop_plan(measurement);
	target_free(&measurement->target);
	platform_free_at(&measurement->platform);
	*measurement = (struct measurement){ 0 };
}

void measure_options_free(struct measure_options *options)
{
	vector_free(&options->events);
	vector_free(&options->metrics);
	vector_free(&options->cgroups);
	vector_free(&options->filters);
}
