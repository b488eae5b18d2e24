#include "count/counters_internal.h"

#include "count/counter_page.h"
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* Before Linux 6.2, software and hardware events keep their times apart, and those drift. */
#define CLOCK_TOLERANCE 200

static const char lost_its_pin[] =
	"it is pinned, and no counter was free for it; drop :D, or pin fewer events";

static bool has_group_format(const struct counter *counter)
{
	return counter->attr.read_format & PERF_FORMAT_GROUP;
}

/* Past the limit on locked memory there is no page, and read() serves. */
static bool map_page(const struct counter *counter, struct counter_slot *slot)
{
	if (!counter_instruction_is_known || !event_is_on_core(counter->event))
		return false;

	void *page = mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, slot->fd, 0);

	slot->page = page == MAP_FAILED ? NULL : page;
	return slot->page;
}

static struct pmukit_error *list_reads(struct counter_set *set, struct counter *leader,
                                       bool maps_pages)
{
	const struct counter *end = leader + 1;

	if (leader->leader && has_group_format(leader))
		return NULL;
	while (has_group_format(leader) && end < set->counters.items + set->counters.count &&
	       end->event->leader == leader->event->leader)
		end++;
	for (size_t i = 0; i < leader->slots.count; i++) {
		struct counter_group group = { .leader = leader, .is_mapped = maps_pages };

		if (leader->slots.items[i].fd < 0)
			continue;
		TRY_ALLOC(group.slots = ARENA_NEW(&set->arena, struct counter_slot *,
		                                  (size_t)(end - leader)));
		for (struct counter *member = leader; member < end; member++) {
			if (member != leader &&
			    (member->leader != leader || member->slots.items[i].fd < 0))
				continue;
			group.slots[group.count++] = &member->slots.items[i];
			group.is_mapped =
				group.is_mapped && map_page(member, &member->slots.items[i]);
		}
		TRY(vector_push(&set->groups, group));
	}
	return NULL;
}

struct pmukit_error *counter_set_list_groups(struct counter_set *set, bool maps_pages)
{
	TRY_ALLOC(set->buffer =
	                  ARENA_NEW(&set->arena, uint64_t, GROUP_VALUES + set->counters.count));
	vector_for_each(clock, &set->clocks)
		TRY(list_reads(set, clock, false));
	set->clock_groups = set->groups.count;
	for (int on_core = 0; on_core <= 1; on_core++)
		vector_for_each(counter, &set->counters)
			if (event_is_on_core(counter->event) == on_core)
				TRY(list_reads(set, counter, maps_pages));
	return NULL;
}

/* The members' times stopped with the leader's, so a part would pass for the whole. */
static void lose_pin(struct counter_set *set, const struct counter *leader)
{
	vector_for_each(counter, &set->counters) {
		if (counter == leader || (counter->leader == leader && !counter->obstacle)) {
			counter->obstacle = lost_its_pin;
			counter->lost_pin = true;
		}
	}
}

/* Inline, since after a system call the CPU mispredicts each return. */
static inline __attribute__((always_inline)) struct pmukit_error *
fetch_group(struct counter_set *set, const struct counter_group *group, bool uses_pages,
            bool *directly)
{
	struct counter_slot *const *slots = group->slots;
	size_t done = 0;

	if (uses_pages && group->is_mapped) {
		while (done < group->count &&
		       counter_page_read(slots[done]->page, &slots[done]->latest))
			done++;
		if (done == group->count)
			return NULL;
	}
	*directly = false;

	bool is_group = has_group_format(group->leader);
	uint64_t *words = set->buffer;
	size_t size =
		is_group ? (GROUP_VALUES + group->count) * sizeof(*words) : sizeof(struct reading);
	ssize_t length = read(slots[0]->fd, is_group ? (void *)words : &slots[0]->latest, size);

	if (length == (ssize_t)size) {
		for (size_t i = 0; is_group && i < group->count; i++)
			slots[i]->latest =
				(struct reading){ words[GROUP_VALUES + i], words[GROUP_ENABLED],
				                  words[GROUP_RUNNING] };
		return NULL;
	}
	if (length)
		return error_system(length < 0 ? errno : EIO, "cannot read %s",
		                    group->leader->event->name);
	/* End of file is how the kernel reports a pinned event that it could not schedule. */
	lose_pin(set, group->leader);
	return NULL;
}

struct pmukit_error *counter_group_fetch(struct counter_set *set, const struct counter_group *group,
                                         bool uses_pages, bool *directly)
{
	return fetch_group(set, group, uses_pages, directly);
}

/* A pinned event's times stop when it loses its counter, as if counting had been off. */
static void restore_lost_time(struct counter *counter)
{
	for (size_t i = 0; i < counter->slots.count; i++) {
		uint64_t *enabled = &counter->slots.items[i].latest.enabled;
		uint64_t due = counter->clock->slots.items[i].latest.enabled;

		counter->lost_pin |= due - due / CLOCK_TOLERANCE > *enabled;
		if (counter->lost_pin)
			*enabled = MAX(*enabled, due);
	}
}

struct pmukit_error *counter_set_fetch(struct counter_set *set, bool uses_pages)
{
	bool directly;

	vector_for_each(group, &set->groups)
		TRY(fetch_group(set, group, uses_pages, &directly));
	if (set->clocks.count)
		vector_for_each(counter, &set->counters)
			if (counter->clock)
				restore_lost_time(counter);
	return NULL;
}

struct pmukit_error *counter_set_read(struct counter_set *set)
{
	TRY(counter_set_fetch(set, false));
	counter_set_scale(set);
	counter_set_reset(set);
	return NULL;
}

/* Clocks start last and stop first, so that they never seem to have run longer. */
static struct pmukit_error *switch_groups(struct counter_set *set, bool enabled, bool awaits_exec)
{
	for (size_t i = 0; i < set->groups.count; i++) {
		const struct counter_group *group =
			&set->groups.items[(i + (enabled ? set->clock_groups : 0)) %
		                           set->groups.count];
		const struct counter *leader = group->leader;
		bool directly;

		if (leader->leader || (awaits_exec && leader->attr.enable_on_exec))
			continue;
		/* Enabling clears the kernel's error, and the times do not show what was missed. */
		if (enabled && !awaits_exec && leader->attr.pinned)
			TRY(counter_group_fetch(set, group, false, &directly));
		if (ioctl(group->slots[0]->fd,
		          enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0)
			return error_system(errno, "cannot %s %s", enabled ? "start" : "stop",
			                    leader->event->name);
	}
	return NULL;
}

struct pmukit_error *counter_set_start(struct counter_set *set)
{
	return switch_groups(set, true, true);
}

struct pmukit_error *counter_set_enable(struct counter_set *set, bool enabled)
{
	return switch_groups(set, enabled, false);
}

bool counter_is_for_other_cpus(const struct counter_set *set, const struct counter *counter)
{
	if (counter->on_one_core_type && !counter->slots.count)
		vector_for_each(other, &set->counters)
			if (other->event->selector == counter->event->selector &&
			    other->slots.count)
				return true;
	return false;
}

const char *counter_explain(const struct counter *counter, const struct count *count)
{
	if (count_has_value(count))
		return NULL;
	if (counter->obstacle)
		return counter->obstacle;
	if (counter->lost_pin)
		return lost_its_pin;
	if (!count->enabled)
		return "never ran: the target was not on a CPU while counting was on";
	if (counter->on_one_core_type)
		return "never ran: the target stayed off this kind of core, or no counter was free";
	return "never ran: no counter was free; count fewer events at once, run for longer, or set "
	       "kernel.nmi_watchdog=0";
}
