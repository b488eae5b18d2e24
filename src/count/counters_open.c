#include "count/counters_internal.h"

#include "count/open.h"
#include <errno.h>
#include <sys/mman.h>

struct opener {
	struct counter_set *set;
	const struct target *target;
	struct counter_options options;
	bool is_group; /* Of several events. */
};

static void close_slots(struct counter *counter)
{
	vector_for_each(slot, &counter->slots) {
		if (slot->page)
			munmap(TAKE(slot->page), (size_t)getpagesize());
		close_at(&slot->fd);
		slot->fd = -1;
	}
}

void counter_set_close(struct counter_set *set)
{
	/* Members first: closing a leader makes the kernel regroup them. */
	for (size_t i = set->counters.count; i-- > 0;)
		close_slots(&set->counters.items[i]);
	vector_for_each(clock, &set->clocks)
		close_slots(clock);
	vector_free(&set->groups);
}

void counter_set_free(struct counter_set *set)
{
	counter_set_close(set);
	vector_for_each(counter, &set->counters)
		vector_free(&counter->slots);
	vector_for_each(clock, &set->clocks)
		vector_free(&clock->slots);
	vector_free(&set->counters);
	vector_free(&set->clocks);
	vector_free(&set->core_types);
	arena_free(&set->arena);
}

static struct pmukit_error *set_obstacle(struct counter_set *set, struct counter *counter,
                                         const struct text *reason)
{
	TRY(text_check(reason));
	TRY_ALLOC(counter->obstacle = arena_string(&set->arena, text_string(reason)));
	return NULL;
}

static struct pmukit_error *list_core_types(struct counter_set *set, struct platform *platform)
{
	const struct source_vector *sources;

	TRY(platform_sources(platform, &sources));
	vector_for_each(source, sources)
		if (source->pmu->is_core && !source->pmu->is_modelled)
			TRY(vector_push(&set->core_types, (struct core_kind){ .source = source }));
	return NULL;
}

static struct pmukit_error *add_counter(struct counter_set *set, const struct target *target,
                                        struct platform *platform, const struct event *event)
{
	AUTO_VECTOR struct place_vector places = { 0 };
	AUTO_TEXT struct text reason = { 0 };

	TRY(vector_push(&set->counters, (struct counter){ .event = event, .attr = event->attr }));
	if (event->kind == EVENT_TOOL)
		return NULL;

	struct counter *counter = vector_last(&set->counters);

	if (event->source && event->source->pmu->is_core) {
		if (!set->core_types.count)
			TRY(list_core_types(set, platform));
		counter->on_one_core_type =
			set->core_types.count > 1 && !event->source->pmu->is_modelled;
	}
	TRY(target_places(target, event, &places));
	vector_for_each(place, &places)
		TRY(vector_push(&counter->slots,
		                (struct counter_slot){ .place = *place, .fd = -1 }));
	if (event_explain_obstacle(event, target->machine, &reason))
		return set_obstacle(set, counter, &reason);
	if (places.count || !event->source)
		return NULL;
	text_printf(&reason, "%s counts only on CPUs ", event->pmu_name);
	cpu_list_format(&event->source->pmu->cpus, &reason);
	text_add(&reason, "; add one of them to -C");
	return set_obstacle(set, counter, &reason);
}

/* Arm's driver grants user access only to events that set its rdpmc field. */
static uint64_t user_access_bits(const struct event *event)
{
	const struct pmu_format *format =
		event_is_on_core(event) ? pmu_find_format(event->source->pmu, "rdpmc") : NULL;

	return format && format->word == 1 ? format->mask : 0;
}

static struct perf_event_attr counting_attr(const struct opener *opener,
                                            const struct counter *counter)
{
	struct perf_event_attr attr = counter->event->attr;
	bool on_task = counter_follows_tasks(counter);

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	if (opener->is_group && opener->options.reads_groups)
		attr.read_format |= PERF_FORMAT_GROUP;
	if (opener->options.maps_pages)
		attr.config1 |= user_access_bits(counter->event);
	attr.sample_period = 0;
	attr.freq = 0;
	attr.inherit = on_task && opener->options.inherit;
	attr.disabled = !counter->leader;
	attr.enable_on_exec = !counter->leader && on_task && opener->options.enable_on_exec &&
	                      opener->target->kind == TARGET_WORKLOAD;
	if (counter->leader)
		attr.pinned = attr.exclusive = 0;
	return attr;
}

/* Returns 0 or an errno. A sum that lacks one CPU would be wrong, so one refusal closes all. */
static int open_attr(struct counter *counter, struct counter_place *refused)
{
	const struct counter *leader = counter->leader;
	int result = ESRCH;

	for (size_t i = 0; i < counter->slots.count; i++) {
		struct counter_slot *slot = &counter->slots.items[i];
		int group_fd = leader ? leader->slots.items[i].fd : -1;
		int fd = leader && group_fd < 0 ? -ESRCH
		                                : event_open(counter->event, &counter->attr,
		                                             slot->place, group_fd);

		*refused = slot->place;
		if (fd >= 0) {
			slot->fd = fd;
			result = 0;
		} else if (fd != -ESRCH) {
			close_slots(counter);
			return -fd;
		}
	}
	return result;
}

static int open_slots(const struct opener *opener, struct counter *counter,
                      const struct counter *leader, struct counter_place *refused)
{
	counter->leader = leader;
	counter->attr = counting_attr(opener, counter);
	return open_attr(counter, refused);
}

static struct pmukit_error *open_counter(const struct opener *opener, struct counter *counter,
                                         const struct counter *leader)
{
	AUTO_TEXT struct text reason = { 0 };
	struct counter_place place = { 0 };
	int number = open_slots(opener, counter, leader, &place);

	if (number && leader) {
		number = open_slots(opener, counter, NULL, &place);
		close_slots(counter);
		counter->misfit = !number;
	}
	if (number == EMFILE || number == ENFILE)
		return error_new(PMUKIT_LIMIT,
		                 "out of file descriptors at %s: each event needs one for each CPU "
		                 "or thread; count fewer events, or raise ulimit -Hn",
		                 counter->event->name);
	if (!number)
		return NULL;
	counter->refusal = number;
	event_explain_refusal(counter->event, opener->target, place, number, &reason);
	return set_obstacle(opener->set, counter, &reason);
}

/* Cgroups are left to the kernel to compare: each selector has its own descriptor. */
static bool same_places(const struct counter *a, const struct counter *b)
{
	if (a->slots.count != b->slots.count)
		return false;
	for (size_t i = 0; i < a->slots.count; i++) {
		struct counter_place first = a->slots.items[i].place,
				     second = b->slots.items[i].place;

		if (first.cpu != second.cpu || first.is_cgroup != second.is_cgroup)
			return false;
	}
	return true;
}

/* An event that opens only behind its leader, as Intel's topdown events do, stays there. */
static struct pmukit_error *open_apart(const struct opener *opener, struct counter *first,
                                       const struct counter *end)
{
	struct counter_place place;

	for (struct counter *counter = first; counter < end; counter++)
		close_slots(counter);
	for (struct counter *counter = first; counter < end; counter++) {
		if (!counter_is_openable(counter) || !open_slots(opener, counter, NULL, &place))
			continue;

		bool may_follow = counter > first && counter_is_openable(first) &&
		                  same_places(counter, first);

		TRY(open_counter(opener, counter, may_follow ? first : NULL));
	}
	return NULL;
}

/* The first event that opens leads the rest. */
static struct pmukit_error *open_group(const struct opener *opener, struct counter *first,
                                       const struct counter *end)
{
	const struct counter *leader = NULL;
	bool weak = false, hybrid = false;

	for (const struct counter *counter = first; counter < end; counter++) {
		weak |= counter->event->flags.weak_group;
		hybrid |= counter->on_one_core_type;
	}
	for (struct counter *counter = first; counter < end; counter++) {
		/* In a hybrid group a software event would stop on the other kinds of core. */
		bool joins = counter->on_one_core_type == hybrid &&
		             (!leader || same_places(counter, leader));

		if (!counter_is_openable(counter))
			continue;
		TRY(open_counter(opener, counter, joins ? leader : NULL));
		if (counter->misfit && weak)
			return open_apart(opener, first, end);
		if (counter->misfit)
			counter->obstacle = "it cannot be counted together with the rest of its "
					    "group; split the group, or add :W to it";
		if (joins && !leader && !counter->obstacle)
			leader = counter;
	}
	return NULL;
}

struct pmukit_error *counter_set_prepare(struct counter_set *set, const struct event_list *list,
                                         struct platform *platform, const struct target *target)
{
	vector_for_each(event, &list->events)
		TRY(add_counter(set, target, platform, event));
	return NULL;
}

struct pmukit_error *counter_set_open(struct counter_set *set, const struct target *target,
                                      struct counter_options options)
{
	struct opener opener = { set, target, options, false };
	struct counter_place place;

	vector_for_each(type, &set->core_types)
		if (options.maps_pages)
			TRY(pmu_load(type->source->pmu));
	for (size_t first = 0, end; first < set->counters.count; first = end) {
		for (end = first + 1; end < set->counters.count; end++)
			if (set->counters.items[end].event->leader != first)
				break;
		opener.is_group = end > first + 1;
		TRY(open_group(&opener, set->counters.items + first, set->counters.items + end));
	}
	opener.is_group = false;
	if (options.has_clocks)
		TRY(counter_set_add_clocks(set));
	vector_for_each(clock, &set->clocks)
		if (!clock->slots.count || open_slots(&opener, clock, NULL, &place))
			clock->obstacle = "";
	return counter_set_list_groups(set, options.maps_pages);
}

static void open_copy(struct counter *counter)
{
	struct counter_place place;
	int number = open_attr(counter, &place);

	if (!number)
		return;
	counter->refusal = number;
	if (counter->leader && counter->leader->obstacle)
		counter->obstacle = counter->leader->obstacle;
	else if (number == EMFILE || number == ENFILE)
		counter->obstacle = "a thread ran out of file descriptors; count fewer events, or "
				    "raise ulimit -n";
	else
		counter->obstacle = "the kernel refused it for a thread, after accepting it for "
				    "another; see pmukit doctor";
}

struct pmukit_error *counter_set_open_like(struct counter_set *set, const struct counter_set *model,
                                           const struct place_vector *places, bool maps_pages)
{
	TRY(vector_reserve(&set->counters, model->counters.count));
	vector_for_each(original, &model->counters) {
		TRY(vector_push(&set->counters,
		                (struct counter){ original->event, .attr = original->attr }));

		struct counter *counter = vector_last(&set->counters);

		if (original->leader)
			counter->leader = counter - (original - original->leader);
		if (!counter_is_openable(original))
			continue;
		vector_for_each(place, places)
			TRY(vector_push(&counter->slots,
			                (struct counter_slot){ *place, .fd = -1 }));
		open_copy(counter);
	}
	return counter_set_list_groups(set, maps_pages);
}
