#include "plan/plan.h"

#include "api/handles.h"

struct public_group {
	struct pmukit_plan_group group;
	struct pmukit_plan_event *events;
	struct pmukit_plan_register registers[MAX_REGISTERS];
};

struct pmukit_plan {
	struct planner *planner;
	struct event_list list;
	struct plan plan;
	struct public_group *groups; /* In the plan's arena. */
};

DEFINE_AUTO_POINTER(pmukit_plan_free, struct pmukit_plan)

static struct pmukit_error *choose_rules(struct platform *platform,
                                         const struct pmukit_plan_options *options,
                                         struct rule_options *rules)
{
	static const enum rule_set sets[] = { RULES_CURRENT, RULES_ORIGINAL, RULES_VENDOR };
	struct pmukit_plan_options known;

	TRY(options_copy(&known, sizeof(known), options));
	if ((size_t)known.rules >= ARRAY_SIZE(sets) || (unsigned)known.smt > PMUKIT_ON ||
	    (unsigned)known.watchdog > PMUKIT_ON)
		return error_new(PMUKIT_INVALID, "the plan's options hold an unknown value");
	TRY(rule_options_detect(platform, rules));
	rules->set = sets[known.rules];
	rules->per_cpu = known.per_cpu;
	rules->smt = known.smt ? known.smt == PMUKIT_ON : rules->smt;
	rules->watchdog = known.watchdog ? known.watchdog == PMUKIT_ON : rules->watchdog;
	return NULL;
}

static struct pmukit_error *publish_group(struct pmukit_plan *plan,
                                          const struct planned_group *group,
                                          struct public_group *shown)
{
	shown->group = (struct pmukit_plan_group){ group->source->pmu->name, group->coverage };
	TRY_ALLOC(shown->events = ARENA_NEW(&plan->plan.arena, struct pmukit_plan_event,
	                                    group->events.count));
	vector_for_each(planned, &group->events)
		shown->events[planned - group->events.items] =
			(struct pmukit_plan_event){ plan->list.events.items[planned->event].name,
			                            planned->counter, planned->code };
	for (size_t i = 0; i < group->registers.count; i++)
		shown->registers[i] =
			(struct pmukit_plan_register){ group->registers.items[i].name,
			                               group->registers.items[i].value };
	return NULL;
}

struct pmukit_error *pmukit_plan_create(struct pmukit_machine *machine, const char *events,
                                        const struct pmukit_plan_options *options,
                                        struct pmukit_plan **plan)
{
	AUTO_POINTER(pmukit_plan_free) struct pmukit_plan *made = calloc(1, sizeof(*made));
	struct platform *platform = platform_of(machine);
	struct rule_options rules;

	TRY_ALLOC(made);
	TRY(choose_rules(platform, options, &rules));
	TRY(planner_create(platform, &rules, &made->planner));
	TRY(parse_for_planning(&made->list, platform, events));
	TRY(planner_plan(made->planner, &made->list, NULL, 0, &made->plan));

	const struct event *unknown = plan_unknown_event(&made->plan, &made->list);

	if (unknown)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "pmukit does not know which counters %s can use on %s",
		                 unknown->name, platform_name(platform));
	TRY_ALLOC(made->groups = ARENA_NEW(&made->plan.arena, struct public_group,
	                                   made->plan.groups.count));
	for (size_t i = 0; i < made->plan.groups.count; i++)
		TRY(publish_group(made, &made->plan.groups.items[i], &made->groups[i]));
	*plan = TAKE(made);
	return NULL;
}

void pmukit_plan_free(struct pmukit_plan *plan)
{
	if (!plan)
		return;
	plan_free(&plan->plan);
	event_list_free(&plan->list);
	planner_free_at(&plan->planner);
	free(plan);
}

int pmukit_plan_is_proven(const struct pmukit_plan *plan)
{
	return plan_is_proven(&plan->plan);
}

const struct pmukit_plan_group *pmukit_plan_group_at(const struct pmukit_plan *plan, size_t group)
{
	return group < plan->plan.groups.count ? &plan->groups[group].group : NULL;
}

const struct pmukit_plan_event *pmukit_plan_event_at(const struct pmukit_plan *plan, size_t group,
                                                     size_t index)
{
	if (group >= plan->plan.groups.count ||
	    index >= plan->plan.groups.items[group].events.count)
		return NULL;
	return &plan->groups[group].events[index];
}

struct pmukit_error *pmukit_plan_event_attr(const struct pmukit_plan *plan, size_t group,
                                            size_t index, struct perf_event_attr *attr, size_t size)
{
	if (!pmukit_plan_event_at(plan, group, index))
		return error_new(PMUKIT_INVALID, "the plan has no event %zu in group %zu", index,
		                 group);

	const struct planned_group *planned = &plan->plan.groups.items[group];
	struct event event = plan->list.events.items[planned->events.items[index].event];

	/* The kernel takes these from the leader alone, and refuses them on a member. */
	event.attr.pinned = event.attr.exclusive = 0;
	for (size_t i = 0; !index && i < planned->events.count; i++) {
		const struct event *member =
			&plan->list.events.items[planned->events.items[i].event];

		event.attr.pinned |= member->attr.pinned;
		event.attr.exclusive |= member->attr.exclusive;
	}
	return event_copy_attr(&event, attr, size);
}

const struct pmukit_plan_register *pmukit_plan_register_at(const struct pmukit_plan *plan,
                                                           size_t group, size_t index)
{
	if (group >= plan->plan.groups.count ||
	    index >= plan->plan.groups.items[group].registers.count)
		return NULL;
	return &plan->groups[group].registers[index];
}

const char *pmukit_plan_conflict(const struct pmukit_plan *plan, size_t index)
{
	return index < plan->plan.conflicts.count ? plan->plan.conflicts.items[index].reason : NULL;
}
