/* The verdict on one group. */
#include "plan/planner.h"

static bool selector_is_on(const struct event_list *list, size_t selector,
                           const struct event_source *source)
{
	vector_for_each(event, &list->events)
		if (event->selector == selector && event->source == source)
			return true;
	return false;
}

/* One name on several PMUs makes a group on each. Two names with no PMU in common make none. */
static const struct event *find_stranger(const struct event_list *list, const struct event *first)
{
	vector_for_each(event, &list->events) {
		if (event->source == first->source || event_needs_no_counter(event))
			continue;
		if (!selector_is_on(list, event->selector, first->source) &&
		    !selector_is_on(list, first->selector, event->source))
			return event;
	}
	return NULL;
}

/* It takes no counter, but it keeps an event that must lead the group from doing so. */
static void add_software_leader(struct planner *planner, const struct event *leader,
                                struct members *members, const char **names)
{
	struct demand *demand = &planner->scratch.items[members->count];

	if (!event_needs_no_counter(leader) || leader->kind == EVENT_TOOL)
		return;
	*demand = (struct demand){ 0 };
	demand_add_alternative(demand, leader->hardware.code, 0);
	names[members->count] = leader->name;
	members->demands[members->count++] = demand;
}

static struct pmukit_error *check_source(struct planner *planner, const struct event_list *list,
                                         const struct event *first, enum verdict *verdict,
                                         struct text *reason)
{
	const char *names[MAX_GROUP_SIZE];
	const struct planner_pmu *pmu = NULL;
	struct members members;

	members.count = members.reserved = 0;
	for (const struct event *event = first; event <= vector_last(&list->events); event++) {
		if (event->source != first->source || event_needs_no_counter(event))
			continue;
		TRY(planner_pmu_of(planner, event, &pmu));
		if (!pmu) {
			*verdict = event_is_impossible(event) ? VERDICT_CONFLICT : VERDICT_UNKNOWN;
			if (*verdict == VERDICT_CONFLICT)
				text_printf(reason, "%s: %s", event->name, event->hardware.reason);
			else
				text_printf(reason,
				            "pmukit does not know which counters %s can use on %s",
				            event->name, platform_name(planner->platform));
			return NULL;
		}
		if (event == first && pmu->has_watchdog) {
			names[members.count] = WATCHDOG_NAME;
			members.demands[members.count++] = &pmu->watchdog;
			members.reserved++;
		}
		if (event == first)
			add_software_leader(planner, list->events.items, &members, names);

		struct demand *demand = &planner->scratch.items[members.count];

		demand_of(pmu, event, demand);
		names[members.count] = event->name;
		members.demands[members.count++] = demand;
	}
	if (pmu && !members_judge(&pmu->rules, &members, names, reason))
		*verdict = VERDICT_CONFLICT;
	return NULL;
}

static bool is_first_on_its_source(const struct event_list *list, const struct event *event)
{
	for (const struct event *earlier = list->events.items; earlier < event; earlier++)
		if (earlier->source == event->source && !event_needs_no_counter(earlier))
			return false;
	return !event_needs_no_counter(event);
}

struct pmukit_error *planner_check(struct planner *planner, const struct event_list *list,
                                   enum verdict *verdict, struct text *reason)
{
	if (list->events.count >= MAX_GROUP_SIZE)
		return error_new(PMUKIT_LIMIT, "a group may have at most %d events",
		                 MAX_GROUP_SIZE - 1);
	TRY(vector_reserve(&planner->scratch, list->events.count + 1));
	*verdict = VERDICT_FITS;
	vector_for_each(event, &list->events) {
		if (event_is_impossible(event) && event_needs_no_counter(event)) {
			*verdict = VERDICT_CONFLICT;
			text_printf(reason, "%s: %s", event->name, event->hardware.reason);
			break;
		}
	}
	vector_for_each(event, &list->events) {
		if (*verdict != VERDICT_FITS || !is_first_on_its_source(list, event))
			continue;

		const struct event *stranger = find_stranger(list, event);

		if (!stranger) {
			TRY(check_source(planner, list, event, verdict, reason));
			continue;
		}
		*verdict = VERDICT_CONFLICT;
		text_printf(reason, "%s is on PMU %s and %s on %s, and a group runs on one PMU",
		            event->name, event->pmu_name, stranger->name, stranger->pmu_name);
	}
	return text_check(reason);
}
