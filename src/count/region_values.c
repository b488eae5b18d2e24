/* From a region's sums to the values of its events and metrics. */
#include "count/region_totals.h"

#include "count/name.h"
#include <errno.h>
#include <math.h>
#include <string.h>

struct evaluation {
	const struct region_total *total;
	const struct region_plan *plan;
	struct pmukit_regions_totals *owner;
	const struct metric *metric;
};

/* The time for which a selector ran; 0 unless every kind of core has a counter for it. */
static uint64_t running_on_all_core_types(const struct counter_set *set, const struct reading *sums,
                                          size_t own)
{
	const struct counter *counters = set->counters.items;
	size_t selector = counters[own].event->selector, found = 1;
	uint64_t running = sums[own].running;

	for (size_t i = 0; i < set->counters.count; i++) {
		const struct event *event = counters[i].event;
		bool is_new = event->selector == selector && !counters[i].obstacle &&
		              event->source != counters[own].event->source;

		for (size_t earlier = 0; is_new && earlier < i; earlier++)
			is_new = counters[earlier].event->selector != selector ||
			         counters[earlier].event->source != event->source;
		running += is_new ? sums[i].running : 0;
		found += is_new;
	}
	return found == set->core_type_count ? running : 0;
}

struct count region_count(const struct counter_set *set, const struct reading *sums, size_t counter)
{
	struct reading sum = sums[counter];
	struct count count = count_from_reading(sum);

	/* The calls were shorter than a tick of the clock. */
	if (!sum.enabled)
		count.status = COUNT_MEASURED;
	if (!set->counters.items[counter].on_one_core_type)
		return count;
	/* Time on another kind of core is not extrapolated: see counter_set_read(). */
	count.unobserved = 0;
	if (count.status != COUNT_SCALED)
		return count;

	uint64_t running = running_on_all_core_types(set, sums, counter);
	bool was_multiplexed = running && running < sum.enabled;

	count.status = was_multiplexed ? COUNT_SCALED : COUNT_MEASURED;
	count.value = was_multiplexed ? scale_by_ratio(sum.value, sum.enabled, running) : sum.value;
	return count;
}

/* Replaces a string with a copy that the totals own. */
static struct pmukit_error *keep(const struct evaluation *evaluation, const char **string)
{
	struct intern_table *strings = &evaluation->owner->strings;
	uint32_t id;

	if (!*string)
		return NULL;
	TRY(intern_add(strings, *string, strlen(*string), &id));
	*string = strings->keys.items[id].bytes;
	return NULL;
}

static struct pmukit_error *keep_strings(const struct evaluation *evaluation,
                                         struct pmukit_region_value *value)
{
	TRY(keep(evaluation, &value->name));
	TRY(keep(evaluation, &value->unit));
	return keep(evaluation, &value->reason);
}

static const char *explain(const struct evaluation *evaluation, size_t index)
{
	const struct region_total *total = evaluation->total;
	const struct counter *counter = &evaluation->plan->set.counters.items[index];
	int refusal = total->refusals[index];

	if (refusal == EMFILE || refusal == ENFILE)
		return "a thread ran out of file descriptors; count fewer events, or raise ulimit "
		       "-n";
	if (refusal)
		return "the kernel refused it for a thread, after accepting it when the regions "
		       "were "
		       "opened; see pmukit doctor";
	if (!total->shown.calls && !counter->obstacle)
		return "never ran: the region was begun and not ended";
	return counter_explain(counter, &total->counts[index]);
}

static struct pmukit_error *evaluate_event(const struct evaluation *evaluation, size_t index,
                                           struct pmukit_region_value *value)
{
	static const enum pmukit_region_status statuses[] = {
		[COUNT_NEVER_RAN] = PMUKIT_REGION_NEVER_RAN,
		[COUNT_MEASURED] = PMUKIT_REGION_MEASURED,
		[COUNT_SCALED] = PMUKIT_REGION_SCALED,
		[COUNT_UNAVAILABLE] = PMUKIT_REGION_UNAVAILABLE,
	};
	const struct counter *counter = &evaluation->plan->set.counters.items[index];
	const struct count *count = &evaluation->total->counts[index];
	const struct event *event = counter->event;
	AUTO_TEXT struct text name = { 0 };

	counter_add_name(counter, true, &name);
	TRY(text_check(&name));
	*value = (struct pmukit_region_value){ text_string(&name), event->unit,
		                               statuses[count->status], .value = NAN };
	if (event_is_clock(event))
		value->unit = "ns";
	if (count_has_value(count)) {
		value->count = count_total(count);
		value->value = (double)value->count * event->scale;
		value->coverage = count_coverage(count);
	} else {
		value->reason = explain(evaluation, index);
	}
	return keep_strings(evaluation, value);
}

static size_t operand_counter(const struct evaluation *evaluation, size_t event)
{
	const struct event_set set = { evaluation->metric->events,
		                       evaluation->metric->event_count };
	const struct schedule *schedule = &evaluation->plan->schedule;

	return schedule->instances.items[schedule_find(schedule, &set, event)].position;
}

static struct metric_count read_operand(void *context, size_t event)
{
	const struct evaluation *evaluation = context;
	size_t index = operand_counter(evaluation, event);
	const struct count *count = &evaluation->total->counts[index];

	if (count_has_value(count))
		return (struct metric_count){ METRIC_OK, (double)count_total(count), NULL };
	if (count->status == COUNT_NEVER_RAN)
		return (struct metric_count){ .status = METRIC_NEVER_RAN };
	return (struct metric_count){ METRIC_UNAVAILABLE, 0, explain(evaluation, index) };
}

static struct pmukit_error *evaluate_metric(struct evaluation *evaluation,
                                            struct pmukit_region_value *value)
{
	static const enum pmukit_region_status statuses[] = {
		[METRIC_OK] = PMUKIT_REGION_MEASURED,
		[METRIC_UNAVAILABLE] = PMUKIT_REGION_UNAVAILABLE,
		[METRIC_NEVER_RAN] = PMUKIT_REGION_NEVER_RAN,
		[METRIC_ZERO_DENOMINATOR] = PMUKIT_REGION_ZERO_DENOMINATOR,
	};
	const struct metric *metric = evaluation->metric;
	struct metric_result result;

	metric_evaluate(metric, read_operand, evaluation, &result);

	bool has_value = result.status == METRIC_OK;

	*value = (struct pmukit_region_value){
		metric->label, metric->unit,          statuses[result.status],
		result.value,  .coverage = has_value, .reason = has_value ? NULL : result.reason
	};
	for (size_t i = 0; has_value && i < metric->event_count; i++) {
		const struct count *count =
			&evaluation->total->counts[operand_counter(evaluation, metric->events[i])];

		value->coverage = MIN(value->coverage, count_coverage(count));
		if (count->status == COUNT_SCALED)
			value->status = PMUKIT_REGION_SCALED;
	}
	return keep_strings(evaluation, value);
}

struct pmukit_error *region_total_evaluate(struct region_total *total,
                                           const struct region_plan *plan,
                                           struct pmukit_regions_totals *owner)
{
	const struct schedule *schedule = &plan->schedule;
	struct evaluation evaluation = { total, plan, owner, NULL };

	TRY_ALLOC(total->events = ARENA_NEW(&owner->arena, struct pmukit_region_value,
	                                    schedule->events.count));
	TRY_ALLOC(total->metrics = ARENA_NEW(&owner->arena, struct pmukit_region_value,
	                                     plan->metrics.metrics.count));
	vector_for_each(event, &schedule->events)
		if (!event->is_added)
			TRY(evaluate_event(
				&evaluation,
				schedule->instances.items[event->instances.items[0]].position,
				&total->events[total->event_count++]));
	vector_for_each(metric, &plan->metrics.metrics) {
		evaluation.metric = metric;
		TRY(evaluate_metric(&evaluation, &total->metrics[total->metric_count++]));
	}
	return NULL;
}
