#include "plan/precision.h"

#include "plan/planner.h"

#define SHARED_LEVEL 2
#define HIGHEST_LEVEL 3

/* The events of one PMU, each with its demand at the level that it has so far. */
struct rivals {
	const struct planner_pmu *pmu;
	VECTOR(struct event *) events;
	struct demand_vector demands;
};

static void rivals_free(struct rivals *rivals)
{
	vector_free(&rivals->events);
	vector_free(&rivals->demands);
}

/* Whether the PMU has that level for the event. A level can change the code, as for cycles. */
static bool demand_at_level(const struct planner_pmu *pmu, struct event event, unsigned level,
                            struct demand *demand)
{
	/* Like pinned events they run side by side, so the rules of one group do not bind them. */
	event.attr.pinned = 1;
	event.attr.precise_ip = level;
	event.attr.config ^= event.ignored_bits;
	source_map_event(pmu->rules.platform, event.source, &event.attr, &event.hardware);
	demand_of(pmu, &event, demand);
	return demand->alternative_count;
}

static struct pmukit_error *find_rivals(struct planner *planner, struct event_list *list,
                                        const struct event_source *source, struct rivals *rivals)
{
	vector_for_each(event, &list->events) {
		const struct planner_pmu *pmu = NULL;
		struct demand demand = { 0 };

		if (event->source == source)
			TRY(planner_pmu_of(planner, event, &pmu));
		if (!pmu)
			continue;
		if (!event->flags.max_precise ||
		    !demand_at_level(pmu, *event, SHARED_LEVEL, &demand))
			demand_at_level(pmu, *event, event->attr.precise_ip, &demand);
		rivals->pmu = pmu;
		TRY(vector_push(&rivals->events, event));
		TRY(vector_push(&rivals->demands, demand));
	}
	return NULL;
}

static bool have_room(const struct rivals *rivals)
{
	const struct demand *demands[MAX_COUNTERS + 1];
	size_t count = 0;

	if (rivals->demands.count > rivals->pmu->rules.counter_count)
		return false;
	if (rivals->pmu->has_watchdog)
		demands[count++] = &rivals->pmu->watchdog;
	vector_for_each(demand, &rivals->demands)
		demands[count++] = demand;
	return fit_has_room(demands, count, NULL);
}

static void share_highest_level(struct rivals *rivals, void *unused __attribute__((unused)))
{
	/* If they take turns at any level, the first can have the highest at little cost. */
	bool take_turns = !have_room(rivals), is_first = true;

	for (size_t i = 0; i < rivals->events.count; i++) {
		struct event *event = rivals->events.items[i];
		struct demand *demand = &rivals->demands.items[i], shared = *demand;

		if (!event->flags.max_precise ||
		    !demand_at_level(rivals->pmu, *event, HIGHEST_LEVEL, demand)) {
			*demand = shared;
			continue;
		}
		if (take_turns ? !is_first : !have_room(rivals)) {
			*demand = shared;
			event->attr.precise_ip = SHARED_LEVEL;
		}
		is_first = false;
	}
}

/* Calls `visit` for each core PMU that has several of the events. */
static struct pmukit_error *visit_rivals(struct platform *platform, struct event_list *list,
                                         void (*visit)(struct rivals *, void *), void *context)
{
	AUTO_POINTER(planner_free) struct planner *planner = NULL;
	const struct source_vector *sources;
	struct rule_options options;

	TRY(rule_options_detect(platform, &options));
	TRY(planner_create(platform, &options, &planner));
	TRY(platform_sources(platform, &sources));
	vector_for_each(source, sources) {
		AUTO(rivals_free) struct rivals rivals = { 0 };

		if (source->pmu->is_core)
			TRY(find_rivals(planner, list, source, &rivals));
		if (rivals.events.count > 1)
			visit(&rivals, context);
	}
	return NULL;
}

struct pmukit_error *limit_precision(struct platform *platform, struct event_list *list)
{
	size_t on_cores = 0;
	bool has_choice = false;

	vector_for_each(event, &list->events) {
		if (event->flags.max_precise)
			event->attr.precise_ip = 0;
		has_choice |= event->flags.max_precise;
		on_cores += event_is_on_core(event);
	}
	return has_choice && on_cores > 1 ? visit_rivals(platform, list, share_highest_level, NULL)
	                                  : NULL;
}

static void check_room(struct rivals *rivals, void *has_room)
{
	*(bool *)has_room &= have_room(rivals);
}

struct pmukit_error *cores_have_room(struct platform *platform, struct event_list *list,
                                     bool *has_room)
{
	*has_room = true;
	return visit_rivals(platform, list, check_room, has_room);
}
