#include "stat/settings.h"

#include <string.h>

#define USUAL_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct selector_ends VECTOR_OF(size_t);

/* One name applies to every selector from `first` to `end`; several apply to one each. */
static struct pmukit_error *assign_cgroups(struct target *target, const char *names, size_t first,
                                           size_t end)
{
	AUTO_FREE char *copy = strdup(names);
	bool shared = !strchr(names, ',');
	char *rest = copy;

	TRY_ALLOC(copy);
	for (size_t selector = first; selector < end && rest; selector++) {
		const char *name = shared ? names : strsep(&rest, ",");

		if (*name)
			TRY(target_set_cgroup(target, selector, name));
	}
	if (first == end || (rest && !shared))
		return error_new(PMUKIT_INVALID, "-G %s names more cgroups than there are events",
		                 names);
	return NULL;
}

/*
 * Each -G takes the events typed since the last one, or all the rest if there are none. The
 * arguments lie in memory in the order typed, so their addresses say which came first.
 */
static struct pmukit_error *apply_cgroups(const struct stat_settings *settings,
                                          const struct selector_ends *ends, size_t selector_count,
                                          struct target *target)
{
	size_t first = 0;

	vector_for_each(names, &settings->cgroups) {
		size_t end = first;

		for (size_t i = 0; i < ends->count; i++)
			if ((uintptr_t)settings->events.items[i] < (uintptr_t)*names)
				end = ends->items[i];
		if (end <= first)
			end = selector_count;
		TRY(assign_cgroups(target, *names, first, end));
		first = end;
	}
	return NULL;
}

static void restrict_levels(const struct stat_settings *settings, struct event *event)
{
	if (event->kind == EVENT_TOOL || event->flags.privilege_given)
		return;
	event->attr.exclude_kernel = settings->all_user;
	event->attr.exclude_user = settings->all_kernel;
	event->flags.privilege_given = true;
}

struct pmukit_error *stat_choose_events(const struct stat_settings *settings,
                                        struct platform *platform, struct target *target,
                                        struct event_list *list)
{
	AUTO_VECTOR struct selector_ends ends = { 0 };

	vector_for_each(text, &settings->events) {
		TRY(event_list_parse(list, platform, *text));
		TRY(vector_push(&ends, list->selector_count));
	}
	if (!settings->events.count && !settings->no_events)
		TRY(event_list_parse(list, platform,
		                     target->kind == TARGET_CPUS ? "cpu-clock," USUAL_EVENTS
		                                                 : "task-clock," USUAL_EVENTS));
	for (size_t i = 0; i < MIN((size_t)settings->detail, ARRAY_SIZE(detailed_events)); i++)
		TRY(event_list_parse(list, platform, detailed_events[i]));
	if (settings->all_user || settings->all_kernel)
		vector_for_each(event, &list->events)
			restrict_levels(settings, event);
	return apply_cgroups(settings, &ends, list->selector_count, target);
}
