#include "count/schedule.h"

#include "count/group_probe.h"
#include <string.h>

#define EVERY_PASS SIZE_MAX

struct group {
	struct index_vector events;
	size_t pass;
};

struct scheduler {
	struct schedule *schedule;
	struct event_list *list;
	struct platform *platform;
	struct target *target;
	struct schedule_options options;
	VECTOR(struct group) groups;
};

static void scheduler_free(struct scheduler *scheduler)
{
	vector_for_each(group, &scheduler->groups)
		vector_free(&group->events);
	vector_free(&scheduler->groups);
}

void schedule_free(struct schedule *schedule)
{
	vector_for_each(pass, &schedule->passes)
		event_list_free(pass);
	vector_for_each(event, &schedule->events)
		vector_free(&event->instances);
	vector_free(&schedule->passes);
	vector_free(&schedule->instances);
	vector_free(&schedule->events);
	arena_free(&schedule->arena);
}

static bool takes_live_counter(const struct event *event)
{
	return event->source && !event->source->pmu->is_modelled && !event_needs_no_counter(event);
}

/* NULL if the group takes no counter. */
static const struct event_source *source_of(const struct scheduler *scheduler,
                                            const struct group *group)
{
	vector_for_each(index, &group->events)
		if (takes_live_counter(&scheduler->list->events.items[*index]))
			return scheduler->list->events.items[*index].source;
	return NULL;
}

static struct pmukit_error *start_group(struct scheduler *scheduler)
{
	return vector_push(&scheduler->groups, (struct group){ .pass = EVERY_PASS });
}

static struct pmukit_error *join_last_group(struct scheduler *scheduler, size_t event)
{
	return vector_push(&vector_last(&scheduler->groups)->events, event);
}

static struct pmukit_error *describe_new_events(struct scheduler *scheduler, bool is_added)
{
	while (scheduler->schedule->events.count < scheduler->list->events.count)
		TRY(vector_push(&scheduler->schedule->events,
		                (struct scheduled_event){ .is_added = is_added }));
	return NULL;
}

static struct pmukit_error *group_as_typed(struct scheduler *scheduler,
                                           const struct index_vector *indexes)
{
	const struct event *events = scheduler->list->events.items;

	vector_for_each(index, indexes) {
		if (index == indexes->items || events[*index].leader != events[index[-1]].leader)
			TRY(start_group(scheduler));
		TRY(join_last_group(scheduler, *index));
	}
	return NULL;
}

static const char *cgroup_name(const struct scheduler *scheduler, size_t index)
{
	const struct target_cgroup *cgroup =
		target_cgroup(scheduler->target, &scheduler->list->events.items[index]);

	return cgroup ? cgroup->name : "";
}

static bool is_added(const struct scheduler *scheduler, size_t index)
{
	return scheduler->schedule->events.items[index].is_added;
}

/* An added event has no cgroup of its own, so each cgroup that needs it gets a copy. */
static struct pmukit_error *copy_into_cgroup(struct scheduler *scheduler, const char *cgroup,
                                             size_t *index)
{
	struct event copy = scheduler->list->events.items[*index];

	*index = copy.leader = scheduler->list->events.count;
	copy.selector = scheduler->list->selector_count++;
	TRY(vector_push(&scheduler->list->events, copy));
	TRY(describe_new_events(scheduler, true));
	return target_set_cgroup(scheduler->target, copy.selector, cgroup);
}

static struct pmukit_error *take_cgroup_part(struct scheduler *scheduler,
                                             const struct planned_group *group, const char *cgroup)
{
	TRY(start_group(scheduler));
	vector_for_each(planned, &group->events) {
		size_t index = planned->event;

		if (is_added(scheduler, index) && *cgroup)
			TRY(copy_into_cgroup(scheduler, cgroup, &index));
		if (!strcmp(cgroup_name(scheduler, index), cgroup))
			TRY(join_last_group(scheduler, index));
	}
	return NULL;
}

/* The kernel keeps a group to one cgroup, which the planner does not know of. */
static struct pmukit_error *take_planned_group(struct scheduler *scheduler,
                                               const struct planned_group *group)
{
	vector_for_each(planned, &group->events) {
		const char *cgroup = cgroup_name(scheduler, planned->event);
		bool taken = is_added(scheduler, planned->event);

		for (const struct planned_event *earlier = group->events.items; earlier < planned;
		     earlier++)
			taken |= !is_added(scheduler, earlier->event) &&
			         !strcmp(cgroup_name(scheduler, earlier->event), cgroup);
		if (!taken)
			TRY(take_cgroup_part(scheduler, group, cgroup));
	}
	return NULL;
}

static struct pmukit_error *take_conflict(struct scheduler *scheduler,
                                          const struct plan_conflict *conflict)
{
	struct schedule *schedule = scheduler->schedule;
	const struct event_list *list = scheduler->list;
	const char *text = arena_printf(&schedule->arena, "%s%s",
	                                conflict->was_split ? "the group was split: " : "",
	                                conflict->refusal ?: conflict->reason);

	TRY_ALLOC(text);
	if (!conflict->was_split) {
		schedule->events.items[conflict->event].left_out = text;
		TRY(start_group(scheduler));
		return join_last_group(scheduler, conflict->event);
	}
	for (size_t i = conflict->event;
	     i < list->events.count && list->events.items[i].leader == conflict->event; i++)
		schedule->events.items[i].note = text;
	return NULL;
}

static struct pmukit_error *group_by_plan(struct scheduler *scheduler, const struct event_set *sets,
                                          size_t set_count)
{
	AUTO_POINTER(planner_free) struct planner *planner = NULL;
	AUTO(plan_free) struct plan plan = { 0 };
	struct rule_options options;

	TRY(rule_options_detect(scheduler->platform, &options));
	options.per_cpu = scheduler->target->kind == TARGET_CPUS;
	TRY(planner_create(scheduler->platform, &options, &planner));
	TRY(planner_plan(planner, scheduler->list, sets, set_count, &plan));
	TRY(describe_new_events(scheduler, true));
	TRY(group_as_typed(scheduler, &plan.unplanned));
	vector_for_each(group, &plan.groups)
		TRY(take_planned_group(scheduler, group));
	vector_for_each(conflict, &plan.conflicts)
		TRY(take_conflict(scheduler, conflict));
	return NULL;
}

/* Appends copies of a group's events. */
static struct pmukit_error *copy_group(const struct scheduler *scheduler,
                                       const struct index_vector *group, struct event_list *to)
{
	size_t leader = to->events.count;

	vector_for_each(index, group) {
		struct event event = scheduler->list->events.items[*index];

		event.leader = leader;
		/* The kernel can refuse on the target what it took in the probe. */
		event.flags.weak_group |= scheduler->options.plan;
		TRY(vector_push(&to->events, event));
		/* The planner may have put another event before the one that was typed first. */
		if (scheduler->options.plan) {
			to->events.items[leader].attr.pinned |= event.attr.pinned;
			to->events.items[leader].attr.exclusive |= event.attr.exclusive;
		}
	}
	return NULL;
}

static struct pmukit_error *probe(const struct scheduler *scheduler,
                                  const struct index_vector *group, enum group_probe *outcome)
{
	AUTO(event_list_free) struct event_list events = { 0 };

	TRY(copy_group(scheduler, group, &events));
	return group_probe_run(&events, scheduler->platform, outcome);
}

static bool has_failed(enum group_probe outcome)
{
	return outcome == GROUP_PROBE_REFUSED || outcome == GROUP_PROBE_NEVER_RAN;
}

/*
 * Keeps the events that work with the leader, and those that open only behind it, as Intel's
 * topdown events do. The rest become a new group, to be tried in turn.
 */
static struct pmukit_error *split_group(struct scheduler *scheduler, size_t index,
                                        enum group_probe failure)
{
	struct index_vector *kept = &scheduler->groups.items[index].events;
	AUTO_VECTOR struct index_vector moved = { 0 };
	size_t count = kept->count;

	kept->count = 1;
	for (size_t i = 1; i < count; i++) {
		size_t event = kept->items[kept->count++] = kept->items[i];
		enum group_probe together, alone = GROUP_PROBE_NOTHING_OPENED;

		TRY(probe(scheduler, kept, &together));
		if (has_failed(together))
			TRY(probe(scheduler, &(struct index_vector){ &event, 1, 1 }, &alone));
		if (alone != GROUP_PROBE_NOTHING_OPENED) {
			kept->count--;
			TRY(vector_push(&moved, event));
		}
	}
	if (!moved.count)
		return NULL;
	for (size_t i = 0; i < count; i++)
		scheduler->schedule->events
			.items[i < kept->count ? kept->items[i] : moved.items[i - kept->count]]
			.note = failure == GROUP_PROBE_REFUSED
		                        ? "the group was split: the kernel refused it"
		                        : "the group was split: it opened but did not run, so "
		                          "something else holds a counter";
	TRY(start_group(scheduler));
	vector_for_each(event, &moved)
		TRY(join_last_group(scheduler, *event));
	return NULL;
}

static bool is_software(const struct event *event)
{
	return event->kind == EVENT_TRACEPOINT || event->kind == EVENT_SOFTWARE;
}

/* They then cost one read, never take turns, and leave the rest to the counter instruction. */
static struct pmukit_error *gather_software(struct scheduler *scheduler)
{
	TRY(start_group(scheduler));
	for (size_t i = 0; i + 1 < scheduler->groups.count; i++) {
		struct index_vector *events = &scheduler->groups.items[i].events;
		size_t kept = 0;

		vector_for_each(event, events) {
			if (is_software(&scheduler->list->events.items[*event]))
				TRY(join_last_group(scheduler, *event));
			else
				events->items[kept++] = *event;
		}
		events->count = kept;
	}
	return NULL;
}

static size_t next_pass(const struct scheduler *scheduler, size_t index)
{
	const struct group *groups = scheduler->groups.items;
	const struct event_source *source = source_of(scheduler, &groups[index]);

	while (index--)
		if (groups[index].pass != EVERY_PASS &&
		    source_of(scheduler, &groups[index]) == source)
			return groups[index].pass + 1;
	return 0;
}

static struct pmukit_error *settle_group(struct scheduler *scheduler, size_t index)
{
	const struct group *group = &scheduler->groups.items[index];
	bool may_split = scheduler->options.plan && group->events.count > 1;
	enum group_probe outcome;

	if (!source_of(scheduler, group) || (!may_split && !scheduler->options.rerun))
		return NULL;
	TRY(probe(scheduler, &group->events, &outcome));
	if (may_split && has_failed(outcome))
		TRY(split_group(scheduler, index, outcome));
	if (scheduler->options.rerun && outcome != GROUP_PROBE_NOTHING_OPENED)
		scheduler->groups.items[index].pass = next_pass(scheduler, index);
	return NULL;
}

static struct pmukit_error *place_pass(struct scheduler *scheduler)
{
	struct schedule *schedule = scheduler->schedule;
	size_t pass = schedule->passes.count;

	TRY(vector_push(&schedule->passes, (struct event_list){ 0 }));

	struct event_list *events = vector_last(&schedule->passes);

	vector_for_each(group, &scheduler->groups) {
		size_t position = events->events.count, number = schedule->instances.count;

		if (group->pass != pass && group->pass != EVERY_PASS)
			continue;
		TRY(copy_group(scheduler, &group->events, events));
		vector_for_each(event, &group->events) {
			TRY(vector_push(&schedule->events.items[*event].instances,
			                schedule->instances.count));
			TRY(vector_push(
				&schedule->instances,
				(struct event_instance){ *event, number, pass, position++ }));
		}
	}
	return NULL;
}

struct pmukit_error *schedule_make(struct schedule *schedule, struct event_list *list,
                                   const struct event_set *sets, size_t set_count,
                                   struct platform *platform, struct target *target,
                                   struct schedule_options options)
{
	AUTO(scheduler_free)
	struct scheduler scheduler = { schedule, list, platform, target, options, { 0 } };
	AUTO_VECTOR struct index_vector all = { 0 };
	bool has_counters = false;
	size_t last_pass = 0;

	TRY(describe_new_events(&scheduler, false));
	vector_for_each(event, &list->events) {
		has_counters |= takes_live_counter(event);
		TRY(vector_push(&all, all.count));
	}
	TRY(options.plan && has_counters ? group_by_plan(&scheduler, sets, set_count)
	                                 : group_as_typed(&scheduler, &all));
	if (options.gathers_software)
		TRY(gather_software(&scheduler));
	for (size_t i = 0; i < scheduler.groups.count; i++) {
		TRY(settle_group(&scheduler, i));
		if (scheduler.groups.items[i].pass != EVERY_PASS)
			last_pass = MAX(last_pass, scheduler.groups.items[i].pass);
	}
	while (schedule->passes.count <= last_pass)
		TRY(place_pass(&scheduler));
	return NULL;
}

bool schedule_takes_turns(const struct schedule *schedule, const struct event_source *source)
{
	const struct event_instance *first = NULL;

	vector_for_each(instance, &schedule->instances) {
		const struct event *event =
			&schedule->passes.items[instance->pass].events.items[instance->position];

		if (event->source != source || !takes_live_counter(event) ||
		    schedule->events.items[instance->event].left_out)
			continue;
		first = first ?: instance;
		if (instance->group != first->group)
			return true;
	}
	return false;
}

/* A companion in the same group outweighs any number in the same pass. */
static size_t closeness(const struct schedule *schedule, const struct event_set *set,
                        size_t instance)
{
	const struct event_instance *instances = schedule->instances.items;
	size_t score = 0;

	for (size_t i = 0; i < set->count; i++) {
		bool in_group = false, in_pass = false;

		vector_for_each(index, &schedule->events.items[set->events[i]].instances) {
			in_group |= instances[*index].group == instances[instance].group;
			in_pass |= instances[*index].pass == instances[instance].pass;
		}
		score += (in_group ? set->count : 0) + in_pass;
	}
	return score;
}

size_t schedule_find(const struct schedule *schedule, const struct event_set *set, size_t event)
{
	size_t best = 0, best_score = 0;

	vector_for_each(instance, &schedule->events.items[event].instances) {
		size_t score = closeness(schedule, set, *instance);

		if (score > best_score) {
			best = *instance;
			best_score = score;
		}
	}
	return best;
}
