/* From readings to counts, with the clocks that tell how long a counter should have run. */
#include "count/counters_internal.h"

/* Counters are started and read one after another, so equal shares of the time differ a little. */
#define SAME_SHARE 0.999

static const struct event clock_event = {
	.name = "a clock",
	.kind = EVENT_SOFTWARE,
	.attr = { .type = PERF_TYPE_SOFTWARE,
	          .config = PERF_COUNT_SW_DUMMY,
	          .exclude_kernel = 1,
	          .exclude_hv = 1 },
	.flags.privilege_given = true,
};

/* On the tasks of `model`: on each of `cpus`, or with NULL wherever they run. */
static struct pmukit_error *add_clock(struct counter_set *set, const struct counter *model,
                                      const struct cpu_list *cpus, const struct counter **added)
{
	TRY(vector_push(&set->clocks, (struct counter){ .event = &clock_event }));

	struct counter *clock = vector_last(&set->clocks);

	vector_for_each(slot, &model->slots)
		for (size_t i = 0; i < (cpus ? cpus->count : 1); i++)
			TRY(vector_push(
				&clock->slots,
				(struct counter_slot){
					{ slot->place.pid, cpus ? cpus->items[i] : -1, false },
					.fd = -1 }));
	*added = clock;
	return NULL;
}

static bool follows_hybrid_task(const struct counter *counter)
{
	return counter->on_one_core_type && counter_follows_tasks(counter);
}

static struct core_kind *core_type_of(const struct counter_set *set, const struct counter *counter)
{
	struct core_kind *type = set->core_types.items;

	while (type->source != counter->event->source)
		type++;
	return type;
}

/* Returns one of the counters that follow tasks on a hybrid CPU, or NULL. */
static const struct counter *count_hybrid_groups(struct counter_set *set)
{
	const struct counter *found = NULL;

	vector_for_each(type, &set->core_types)
		type->group_count = 0;
	vector_for_each(counter, &set->counters) {
		if (follows_hybrid_task(counter)) {
			core_type_of(set, counter)->group_count += !counter->leader;
			found = counter;
		}
	}
	return found;
}

struct pmukit_error *counter_set_add_clocks(struct counter_set *set)
{
	const struct counter *hybrid = count_hybrid_groups(set);
	const struct core_kind *largest = set->core_types.items;
	bool may_take_turns = false;

	/* So that they never move. */
	TRY(vector_reserve(&set->clocks, set->counters.count + set->core_types.count));
	/* When a task ends, the kernel forgets that its pinned event had lost the counter. */
	vector_for_each(counter, &set->counters) {
		if (counter->leader)
			counter->clock = counter->leader->clock;
		else if (counter->attr.pinned && counter_follows_tasks(counter))
			TRY(add_clock(set, counter, NULL, &counter->clock));
	}
	vector_for_each(type, &set->core_types) {
		may_take_turns |= type->group_count > 1;
		if (type->source->pmu->cpus.count > largest->source->pmu->cpus.count)
			largest = type;
	}
	/* The kind with the most CPUs gets the time that the others leave. */
	vector_for_each(type, &set->core_types)
		if (may_take_turns && type != largest)
			TRY(add_clock(set, hybrid, &type->source->pmu->cpus, &type->clock));
	return NULL;
}

static struct reading stretch_of(const struct counter_slot *slot)
{
	return reading_since(slot->latest, slot->origin);
}

static double share_of(const struct counter_slot *slot)
{
	struct reading stretch = stretch_of(slot);

	return stretch.enabled ? MIN((double)stretch.running / (double)stretch.enabled, 1) : 0;
}

static double clocked_share(const struct core_kind *type, size_t task)
{
	size_t cpus = type->source->pmu->cpus.count;
	double share = 0;

	for (size_t i = 0; i < cpus; i++)
		share += share_of(&type->clock->slots.items[task * cpus + i]);
	return share;
}

/* Raises each kind's share from what its counters prove to what the clocks say, if they can. */
static bool read_core_clocks(struct counter_set *set, size_t task)
{
	struct core_kind *unclocked = NULL;
	double rest = 1;

	vector_for_each(type, &set->core_types) {
		if (type->clock ? type->clock->obstacle != NULL : unclocked != NULL)
			return false;
		if (!type->clock)
			unclocked = type;
	}
	vector_for_each(type, &set->core_types) {
		if (type->clock) {
			type->share = MAX(type->share, clocked_share(type, task));
			rest -= type->share;
		}
	}
	if (unclocked)
		unclocked->share = MAX(unclocked->share, rest);
	return true;
}

/* Sets the share of the task's time on each kind of core. False if those are only lower bounds. */
static bool find_core_shares(struct counter_set *set, size_t task)
{
	bool has_every_type = true;
	double sum = 0;

	vector_for_each(type, &set->core_types)
		type->share = 0;
	vector_for_each(counter, &set->counters) {
		if (follows_hybrid_task(counter)) {
			struct core_kind *type = core_type_of(set, counter);

			type->share = MAX(type->share, share_of(&counter->slots.items[task]));
		}
	}
	vector_for_each(type, &set->core_types) {
		has_every_type &= type->group_count > 0 || !type->source->pmu->cpus.count;
		sum += type->share;
	}
	if (!sum || sum >= SAME_SHARE || read_core_clocks(set, task))
		return true;
	if (has_every_type)
		vector_for_each(type, &set->core_types)
			type->share /= sum;
	return has_every_type;
}

static void rescale_hybrid(struct counter_set *set, size_t task)
{
	bool is_known = find_core_shares(set, task);

	vector_for_each(counter, &set->counters) {
		if (!follows_hybrid_task(counter))
			continue;

		const struct core_kind *type = core_type_of(set, counter);
		struct counter_slot *slot = &counter->slots.items[task];
		double share = share_of(slot);

		/* Being elsewhere says nothing about the other threads' counts. */
		slot->count.unobserved = 0;
		if (slot->count.status != COUNT_SCALED)
			continue;
		slot->count.value = stretch_of(slot).value;
		counter->lacks_core_time |= !is_known;
		if (share < SAME_SHARE * type->share)
			slot->count.value = scale_by_ratio(slot->count.value, type->share, share);
		else if (is_known || type->group_count == 1)
			slot->count.status = COUNT_MEASURED;
	}
}

void counter_set_scale(struct counter_set *set)
{
	vector_for_each(counter, &set->counters) {
		counter->lacks_core_time = false;
		vector_for_each(slot, &counter->slots) {
			struct reading stretch = stretch_of(slot);

			if (counter->obstacle)
				slot->count = (struct count){ .status = COUNT_UNAVAILABLE };
			else if (!counter->event->snapshot)
				slot->count = count_from_reading(stretch);
			/* A level is neither a difference nor something to extrapolate. */
			else if (stretch.running)
				slot->count = (struct count){ COUNT_MEASURED, slot->latest.value,
					                      stretch.enabled, stretch.running, 0 };
			else
				slot->count = (struct count){ .status = COUNT_NEVER_RAN };
		}
	}

	const struct counter *hybrid = set->core_types.count > 1 ? count_hybrid_groups(set) : NULL;

	for (size_t task = 0; hybrid && task < hybrid->slots.count; task++)
		rescale_hybrid(set, task);
}

void counter_set_reset(struct counter_set *set)
{
	vector_for_each(group, &set->groups)
		for (size_t i = 0; i < group->count; i++)
			group->slots[i]->origin = group->slots[i]->latest;
}
