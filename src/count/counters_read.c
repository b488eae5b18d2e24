#include "count/counters.h"

#include <errno.h>
#include <sys/ioctl.h>

static const char lost_its_pin[] =
	"it is pinned, and no counter was free for it; drop :D, or pin fewer events";

static struct pmukit_error *switch_counter(const struct counter *counter, bool enabled)
{
	unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;

	if (counter->follows)
		return NULL;
	vector_for_each(slot, &counter->slots)
		if (slot->fd >= 0 && ioctl(slot->fd, request, 0) < 0)
			return error_system(errno, "cannot %s %s", enabled ? "start" : "stop",
			                    counter->event->name);
	return NULL;
}

struct pmukit_error *counter_set_start(const struct counter_set *set)
{
	vector_for_each(counter, &set->counters)
		if (!counter->attr.enable_on_exec)
			TRY(switch_counter(counter, true));
	return NULL;
}

/* Enabling clears the kernel's error, and the times do not show the stretch that was missed. */
static void check_pin(struct counter *counter)
{
	struct reading unused;

	vector_for_each(slot, &counter->slots)
		if (slot->fd >= 0 && read(slot->fd, &unused, sizeof(unused)) == 0)
			counter->obstacle = lost_its_pin;
}

struct pmukit_error *counter_set_enable(struct counter_set *set, bool enabled)
{
	vector_for_each(counter, &set->counters) {
		if (enabled && counter->attr.pinned)
			check_pin(counter);
		TRY(switch_counter(counter, enabled));
	}
	return NULL;
}

static struct pmukit_error *read_slot(struct counter *counter, struct counter_slot *slot)
{
	struct reading now, before = slot->latest;

	slot->count =
		(struct count){ .status = counter->obstacle ? COUNT_UNAVAILABLE : COUNT_NEVER_RAN };
	if (slot->fd < 0 || counter->obstacle)
		return NULL;

	ssize_t length = read(slot->fd, &now, sizeof(now));

	if (length && length != sizeof(now))
		return error_system(length < 0 ? errno : EIO, "cannot read %s",
		                    counter->event->name);
	/* End of file is how the kernel reports a pinned event that it could not schedule. */
	if (!length) {
		counter->obstacle = lost_its_pin;
		slot->count.status = COUNT_UNAVAILABLE;
		return NULL;
	}
	slot->latest = now;
	if (!counter->event->snapshot) {
		slot->count = count_from_reading(reading_since(now, before));
		return NULL;
	}
	/* A level is neither a difference nor something to extrapolate. */
	now = reading_since(now, reading_after_reset(before));
	if (now.running)
		slot->count =
			(struct count){ COUNT_MEASURED, now.value, now.enabled, now.running, 0 };
	return NULL;
}

static const struct counter *find_twin(const struct counter_set *set, const struct counter *own,
                                       const struct event_source *source)
{
	if (own->event->source == source)
		return own;
	vector_for_each(counter, &set->counters)
		if (counter->event->selector == own->event->selector &&
		    counter->event->source == source && !counter->obstacle)
			return counter;
	return NULL;
}

/*
 * The time for which the selector ran in one slot; 0 unless every kind of core has a counter for
 * it. An event that is in several groups has several, and only one of each kind may be added.
 */
static uint64_t running_on_all_core_types(const struct counter_set *set, const struct counter *own,
                                          size_t slot)
{
	uint64_t running = 0;
	size_t found = 0;

	vector_for_each(counter, &set->counters) {
		if (counter->event->selector == own->event->selector && counter->on_one_core_type &&
		    counter == find_twin(set, own, counter->event->source)) {
			running += counter->slots.items[slot].count.running;
			found++;
		}
	}
	return found == set->core_type_count ? running : 0;
}

static void rescale_hybrid(const struct counter_set *set, struct counter *counter, size_t slot,
                           uint64_t raw_value)
{
	struct count *count = &counter->slots.items[slot].count;

	/* This thread was elsewhere, which says nothing about the other threads' counts. */
	count->unobserved = 0;
	if (count->status != COUNT_SCALED)
		return;

	uint64_t running = running_on_all_core_types(set, counter, slot);

	counter->left_unscaled |= !running;
	if (running && running < count->enabled) {
		count->value = scale_by_ratio(raw_value, count->enabled, running);
	} else {
		count->value = raw_value;
		count->status = COUNT_MEASURED;
	}
}

static bool follows_hybrid_task(const struct counter *counter, const struct counter_slot *slot)
{
	return counter->on_one_core_type && slot->place.cpu < 0;
}

struct pmukit_error *counter_set_read(struct counter_set *set)
{
	AUTO_VECTOR VECTOR(uint64_t) hybrid_values = { 0 };
	size_t next = 0, stopped_group = SIZE_MAX;

	vector_for_each(counter, &set->counters) {
		/* Their times stopped with the leader's, so a part would pass for the whole. */
		if (counter->follows && !counter->obstacle &&
		    counter->event->leader == stopped_group)
			counter->obstacle = lost_its_pin;
		vector_for_each(slot, &counter->slots) {
			uint64_t before = slot->latest.value;

			TRY(read_slot(counter, slot));
			if (follows_hybrid_task(counter, slot))
				TRY(vector_push(&hybrid_values, slot->latest.value - before));
		}
		if (counter->obstacle == lost_its_pin)
			stopped_group = counter->event->leader;
	}
	vector_for_each(counter, &set->counters)
		vector_for_each(slot, &counter->slots)
			if (next < hybrid_values.count && follows_hybrid_task(counter, slot))
				rescale_hybrid(set, counter, slot - counter->slots.items,
				               hybrid_values.items[next++]);
	return NULL;
}

const char *counter_explain(const struct counter *counter, const struct count *count)
{
	if (count_has_value(count))
		return NULL;
	if (counter->obstacle)
		return counter->obstacle;
	/* When a task ends, the kernel forgets that the event was in error. */
	if (counter->attr.pinned && !count->enabled)
		return "never ran: the target was not on a CPU, or no counter was free to pin it "
		       "to";
	if (!count->enabled)
		return "never ran: the target was not on a CPU while counting was on";
	if (counter->on_one_core_type)
		return "never ran: the target stayed off this kind of core, or no counter was free";
	return "never ran: no counter was free; count fewer events at once, run for longer, or set "
	       "kernel.nmi_watchdog=0";
}
