#include "measure/core_choice.h"

#include "base/scan.h"

struct pmukit_error *core_kind_choose(struct platform *platform, const char *name, uint64_t *others)
{
	const struct source_vector *sources;
	AUTO_TEXT struct text choices = { 0 };
	bool is_known = false;

	TRY(platform_sources(platform, &sources));
	for (size_t i = 0; i < MIN(sources->count, 64) && sources->items[i].pmu->is_core; i++) {
		const char *own = sources->items[i].pmu->name;

		if (name_equal(name, own) || name_equal(name, skip_prefix(own, "cpu_") ?: own))
			is_known = true;
		else
			*others |= BIT(i);
		text_separate(&choices, ", ");
		text_add(&choices, own);
	}
	/* As in events, "cpu" also means the core PMU of a machine that has one kind or none. */
	if (!is_known && name_equal(name, "cpu") && *others <= 1)
		*others = 0;
	else if (!is_known)
		return error_new(PMUKIT_NOT_FOUND,
		                 "--cputype: '%s' is no kind of core here; there is %s", name,
		                 choices.length ? choices.data : "cpu");
	return NULL;
}

static bool names_its_pmu(const struct event *event)
{
	size_t length = strlen(event->pmu_name);

	return !strncasecmp(event->typed, event->pmu_name, length) && event->typed[length] == '/';
}

/* A group is on one PMU, but may keep the members that name it and lose its leader. */
struct pmukit_error *core_kind_restrict(struct event_list *list, struct platform *platform,
                                        uint64_t others)
{
	AUTO_FREE bool *is_counted = calloc(list->selector_count + 1, sizeof(*is_counted));
	AUTO_VECTOR VECTOR(struct event) dropped = { 0 };
	size_t kept = 0, old_leader = SIZE_MAX, leader = 0;
	const struct source_vector *sources;

	TRY_ALLOC(is_counted);
	TRY(platform_sources(platform, &sources));
	vector_for_each(event, &list->events) {
		if (event_is_on_core(event) &&
		    others & BIT((event->source - sources->items) % 64) && !names_its_pmu(event)) {
			TRY(vector_push(&dropped, *event));
			continue;
		}
		if (event->leader != old_leader)
			leader = kept;
		old_leader = event->leader;
		event->leader = leader;
		is_counted[event->selector] = true;
		list->events.items[kept++] = *event;
	}
	list->events.count = kept;
	vector_for_each(event, &dropped)
		if (!is_counted[event->selector])
			return error_new(PMUKIT_NOT_FOUND,
			                 "%s is an event of %s, which --cputype leaves out",
			                 event->typed, event->pmu_name);
	return NULL;
}
