#include "record/memory_probe.h"

#include "count/open.h"
#include "record/attrs.h"
#include <sched.h>

struct pmukit_error *machine_lists_pmus(struct machine *machine, bool *lists)
{
	const struct pmu_vector *pmus;

	TRY(machine_pmus(machine, &pmus));
	*lists = machine_is_live(machine);
	vector_for_each(pmu, pmus)
		*lists |= !(*pmu)->is_modelled;
	return NULL;
}

/* Some samplers work only on a whole CPU, so the trial is of the same kind as the recording. */
static struct counter_place trial_place(const struct record_settings *settings,
                                        const struct event *event)
{
	const struct cpu_list *cpus = &event->source->pmu->cpus;

	if (!settings->target.all_cpus && !settings->target.cpus)
		return (struct counter_place){ 0, -1, false };
	return (struct counter_place){ -1, cpus->count ? cpus->items[0] : sched_getcpu(), false };
}

static int try_event(struct machine *machine, const struct event *event, struct counter_place place,
                     int group_fd, struct text *reason)
{
	struct perf_event_attr attr = event->attr;

	/* The recorder gives this up by itself on a kernel that lacks it. */
	attr.read_format = PERF_FORMAT_ID;

	int fd = event_open(event, &attr, place, group_fd);

	if (fd < 0) {
		text_printf(reason, "cannot open %s: ", event->name);
		event_explain_refusal(event, &(struct target){ .machine = machine }, place, -fd,
		                      reason);
	} else if (event->flags.max_precise && !attr.precise_ip) {
		text_printf(reason, "the PMU cannot sample %s precisely, so it gives no addresses",
		            event->name);
	}
	return fd;
}

static void try_events(struct machine *machine, const struct record_settings *settings,
                       const struct event_list *list, struct text *reason)
{
	for (size_t i = 0; i < list->events.count && !reason->length; i++) {
		const struct event *event = &list->events.items[i];

		if (event_is_dummy(event))
			continue;

		struct counter_place place = trial_place(settings, event);
		const struct event *leader = &list->events.items[event->leader];
		AUTO_CLOSE int leader_fd = try_event(machine, leader, place, -1, reason);

		if (event != leader && !reason->length) {
			int fd = try_event(machine, event, place, leader_fd, reason);

			close_at(&fd);
		}
	}
}

struct pmukit_error *memory_probe(struct platform *platform, const struct record_settings *settings,
                                  const char *events, struct text *reason)
{
	AUTO(event_list_free) struct event_list list = { 0 };
	struct machine *machine = platform_machine(platform);

	TRY(event_list_parse(&list, platform, events));
	vector_for_each(event, &list.events)
		if (event_explain_obstacle(event, machine, reason))
			return text_check(reason);
	if (machine_is_live(machine)) {
		TRY(record_build_attrs(settings, platform, &list));
		try_events(machine, settings, &list, reason);
	}
	return text_check(reason);
}
