#include "regions/plan.h"

#include <pmukit/regions.h>
#include <string.h>

void region_plan_free(struct region_plan *plan)
{
	vector_free(&plan->wall_clocks);
	pass_free(&plan->model);
	measurement_free(&plan->measurement);
	measure_options_free(&plan->options);
}

static bool asks_to_inherit(const struct event *event)
{
	const char *terms = event->sampling_terms;

	return strstr(terms, "inherit") && !strstr(terms, "no-inherit") &&
	       !strstr(terms, "inherit=0");
}

static const char *obstacle_in_regions(const struct region_plan *plan,
                                       const struct counter *counter)
{
	const struct event *event = counter->event;

	if (event->kind == EVENT_TOOL && !event_is_duration(event))
		return "it is known only for a whole process; count task-clock";
	if (event->snapshot || (counter->slots.count && counter->slots.items[0].place.cpu >= 0))
		return "its PMU counts the whole machine, not a thread; use pmukit stat -a";
	if (asks_to_inherit(event) && !plan->options.inherit)
		return "a region counts its own thread alone; drop the inherit term, or set "
		       "PMUKIT_REGIONS_ALL_THREADS";
	return NULL;
}

struct pmukit_error *region_plan_make(struct region_plan *plan, const char *events,
                                      const char *metrics, uint64_t flags)
{
	/* Its workload_pid stays 0, which means the calling thread. */
	const struct target *target = &plan->measurement.target;

	plan->options = (struct measure_options){ .inherit = flags & PMUKIT_REGIONS_ALL_THREADS,
		                                  .is_for_program = true,
		                                  .merging = MERGE_NONE };
	plan->maps_pages = !(flags & (PMUKIT_REGIONS_FORCE_READ | PMUKIT_REGIONS_ALL_THREADS));
	if (events)
		TRY(vector_push(&plan->options.events, events));
	if (metrics)
		TRY(vector_push(&plan->options.metrics, metrics));
	TRY(measurement_plan(&plan->measurement, &plan->options));
	TRY(pass_prepare(&plan->model, &plan->measurement, 0, target));
	vector_for_each(counter, &plan->model.counters.counters) {
		counter->obstacle = counter->obstacle ?: obstacle_in_regions(plan, counter);
		if (event_is_duration(counter->event))
			TRY(vector_push(&plan->wall_clocks,
			                (size_t)(counter - plan->model.counters.counters.items)));
	}
	TRY(pass_open(&plan->model, &plan->measurement, target,
	              (struct counter_options){ .maps_pages = plan->maps_pages }));
	counter_set_close(&plan->model.counters);
	return NULL;
}
