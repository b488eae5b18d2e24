#include "event/branches.h"
#include "plan/bundles.h"

void plan_free(struct plan *plan)
{
	vector_for_each(group, &plan->groups)
		vector_free(&group->events);
	vector_free(&plan->groups);
	vector_free(&plan->pmus);
	vector_free(&plan->unplanned);
	vector_free(&plan->conflicts);
	arena_free(&plan->arena);
}

static struct pmukit_error *add_group(struct pmu_work *work, const struct index_vector *reserved,
                                      const struct index_vector *items, double coverage)
{
	const struct pmu_rules *rules = &work->pmu->rules;
	AUTO_VECTOR VECTOR(struct placement) placements = { 0 };
	struct members members;
	struct fit fit;

	if (!members_gather(work->demands.items, reserved, items, &members) ||
	    fit_group(&members, &fit) != FIT_OK)
		return error_new(
			PMUKIT_UNSUPPORTED,
			"the group planned around %s has room, but not in an order that opens",
			work->list->events.items[work->items.items[items->items[0]].event].name);
	TRY(vector_push(&work->plan->groups,
	                (struct planned_group){ .source = rules->source, .coverage = coverage }));

	struct planned_group *group = vector_last(&work->plan->groups);

	for (size_t i = members.reserved; i < members.count; i++) {
		const struct plan_item *item =
			&work->items.items[items->items[i - members.reserved]];
		const struct event *event = &work->list->events.items[item->event];
		const struct alternative *alternative =
			&members.demands[i]->alternatives[fit.alternatives[i]];
		int index = fit.counters[i]; // NOLINT(bugprone-signed-char-misuse): it is a number.
		const char *counter = index >= 0 ? rules->counters[index]
		                                 : arena_string(&work->plan->arena,
		                                                members.demands[i]->own_counter);

		TRY_ALLOC(counter);
		TRY(vector_push(&group->events,
		                (struct planned_event){ item->event, counter, alternative->code,
		                                        item->added_for }));
		if (event->source == rules->source)
			TRY(vector_push(&placements, (struct placement){ subject_of(event),
			                                                 alternative, index }));
		group->pinned |= event->attr.pinned;
	}
	if (rules->driver->program)
		rules->driver->program(rules, placements.items, placements.count,
		                       &group->registers);
	return NULL;
}

static bool is_pinned(const struct pmu_work *work, const struct bundle *bundle)
{
	return index_vector_has(&work->reserved, bundle->items.items[0]);
}

static struct pmukit_error *add_groups(struct pmu_work *work, const struct packing *packing)
{
	struct index_vector earlier = { work->reserved.items, work->pmu->has_watchdog, 0 };
	size_t taking_turns = packing->groups.count;

	vector_for_each(bundle, &work->fixed)
		taking_turns += !is_pinned(work, bundle);
	vector_for_each(bundle, &work->fixed) {
		bool pinned = is_pinned(work, bundle);

		TRY(add_group(work, &earlier, &bundle->items,
		              pinned ? 1 : 1.0 / (double)taking_turns));
		earlier.count += pinned ? bundle->items.count : 0;
	}
	vector_for_each(group, &packing->groups)
		TRY(add_group(work, &work->reserved, group, 1.0 / (double)taking_turns));
	return NULL;
}

static struct pmukit_error *plan_pmu(struct pmu_work *work, const struct event_set *sets,
                                     size_t set_count)
{
	TRY(pmu_work_bundle(work, sets, set_count));

	AUTO(packing_free)
	struct packing packing = {
		.demands = work->demands.items,
		.demand_count = work->demands.count,
		.reserved = &work->reserved,
		.bundles = work->bundles.items,
		.bundle_count = work->bundles.count,
	};

	TRY(pack(&packing));
	TRY(add_groups(work, &packing));
	return vector_push(&work->plan->pmus,
	                   (struct planned_pmu){ &work->pmu->rules,
	                                         packing.groups.count + work->fixed.count,
	                                         packing.lower_bound + work->fixed.count });
}

static struct pmukit_error *add_refusal(struct plan *plan, const struct event *event, size_t index)
{
	const char *reason =
		arena_printf(&plan->arena, "%s: %s", event->name, event->hardware.reason);
	const char *refusal = arena_string(&plan->arena, event->hardware.reason);

	TRY_ALLOC(reason && refusal);
	return vector_push(&plan->conflicts,
	                   (struct plan_conflict){ index, false, reason, refusal });
}

static struct pmukit_error *find_first_groups(const struct event_list *list, struct plan *plan)
{
	TRY_ALLOC(plan->first_groups = ARENA_NEW(&plan->arena, size_t, list->events.count));
	for (size_t i = 0; i < list->events.count; i++)
		plan->first_groups[i] = NO_GROUP;
	for (size_t i = plan->groups.count; i-- > 0;)
		vector_for_each(planned, &plan->groups.items[i].events)
			plan->first_groups[planned->event] = i;
	return NULL;
}

static struct pmukit_error *list_unplanned(const struct event_list *list, struct plan *plan)
{
	AUTO_FREE bool *is_settled = calloc(list->events.count + 1, sizeof(*is_settled));

	TRY_ALLOC(is_settled);
	vector_for_each(conflict, &plan->conflicts)
		is_settled[conflict->event] |= !conflict->was_split;
	for (size_t i = 0; i < list->events.count; i++) {
		const struct event *event = &list->events.items[i];

		if (!is_settled[i] && plan->first_groups[i] == NO_GROUP)
			TRY(event_is_impossible(event) && event_needs_no_counter(event)
			            ? add_refusal(plan, event, i)
			            : vector_push(&plan->unplanned, i));
	}
	return NULL;
}

static bool is_planned(const struct plan *plan, const struct planner_pmu *pmu)
{
	vector_for_each(planned, &plan->pmus)
		if (planned->rules == &pmu->rules)
			return true;
	return false;
}

struct pmukit_error *planner_plan(struct planner *planner, struct event_list *list,
                                  const struct event_set *sets, size_t set_count, struct plan *plan)
{
	for (size_t i = 0; i < list->events.count; i++) {
		AUTO(pmu_work_free)
		struct pmu_work work = { .planner = planner, .list = list, .plan = plan };

		TRY(planner_pmu_of(planner, &list->events.items[i], &work.pmu));
		if (work.pmu && !is_planned(plan, work.pmu))
			TRY(plan_pmu(&work, sets, set_count));
	}
	TRY(find_first_groups(list, plan));
	return list_unplanned(list, plan);
}

static bool group_holds(const struct planned_group *group, size_t event)
{
	vector_for_each(planned, &group->events)
		if (planned->event == event)
			return true;
	return false;
}

size_t plan_group_of_set(const struct plan *plan, const struct event_list *list,
                         const struct event_set *set, size_t event)
{
	if (!plan->groups.count || plan->first_groups[event] == NO_GROUP)
		return NO_GROUP;

	const struct planned_group *first = &plan->groups.items[plan->first_groups[event]];

	/* A PMU's groups are adjacent. */
	for (const struct planned_group *group = first;
	     group <= vector_last(&plan->groups) && group->source == first->source; group++) {
		bool holds_all = group_holds(group, event);

		for (size_t i = 0; holds_all && i < set->count; i++)
			holds_all = list->events.items[set->events[i]].source != group->source ||
			            group_holds(group, set->events[i]);
		if (holds_all)
			return group - plan->groups.items;
	}
	return NO_GROUP;
}

struct pmukit_error *parse_for_planning(struct event_list *list, struct platform *platform,
                                        const char *text)
{
	size_t first = list->events.count;

	TRY(event_list_parse(list, platform, text));
	for (size_t i = first; i < list->events.count; i++)
		TRY(event_apply_branch_terms(&list->events.items[i]));
	return NULL;
}

bool plan_is_proven(const struct plan *plan)
{
	vector_for_each(pmu, &plan->pmus)
		if (pmu->lower_bound != pmu->group_count)
			return false;
	return true;
}

const struct event *plan_unknown_event(const struct plan *plan, const struct event_list *list)
{
	vector_for_each(index, &plan->unplanned)
		if (!event_needs_no_counter(&list->events.items[*index]))
			return &list->events.items[*index];
	return NULL;
}
