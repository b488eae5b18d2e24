#include "plan/bundles.h"

#include "event/modifiers.h"
#include <string.h>

static void bundles_free(struct bundle_vector *bundles)
{
	vector_for_each(bundle, bundles)
		vector_free(&bundle->items);
	vector_free(bundles);
}

void pmu_work_free(struct pmu_work *work)
{
	vector_free(&work->demands);
	vector_free(&work->items);
	free(work->item_of_event);
	vector_free(&work->reserved);
	bundles_free(&work->bundles);
	bundles_free(&work->fixed);
}

static struct event *event_of(const struct pmu_work *work, size_t item)
{
	return &work->list->events.items[work->items.items[item].event];
}

static const char *name_of(const struct pmu_work *work, size_t item)
{
	return work->items.items[item].event == NO_GROUP ? WATCHDOG_NAME
	                                                 : event_of(work, item)->name;
}

static struct pmukit_error *add_item(struct pmu_work *work, size_t index, const char *added_for)
{
	const struct event *event = &work->list->events.items[index];

	TRY(vector_reserve(&work->demands, work->demands.count + 1));

	struct demand *demand = &work->demands.items[work->demands.count++];

	if (!event_needs_no_counter(event)) {
		demand_of(work->pmu, event, demand);
	} else {
		*demand = (struct demand){ 0 };
		demand_add_alternative(demand, event->hardware.code, 0);
	}
	return vector_push(&work->items, (struct plan_item){ index, added_for, false });
}

/* A software event belongs to this PMU's work if braces tie it to one of the PMU's events. */
static struct pmukit_error *add_braces(struct pmu_work *work, size_t leader, size_t end)
{
	const struct event *events = work->list->events.items;
	bool has_own = false;

	for (size_t i = leader; i < end; i++) {
		const struct planner_pmu *pmu;

		TRY(planner_pmu_of(work->planner, &events[i], &pmu));
		if (pmu != work->pmu && !event_needs_no_counter(&events[i]))
			return NULL;
		has_own |= pmu == work->pmu;
	}
	for (size_t i = leader; has_own && i < end; i++) {
		if (events[i].kind == EVENT_TOOL)
			continue;
		work->item_of_event[i] = work->items.count;
		TRY(add_item(work, i, NULL));
	}
	return NULL;
}

static size_t end_of_braces(const struct pmu_work *work, size_t leader)
{
	size_t end = leader + 1;

	while (end < work->event_count && work->list->events.items[end].leader == leader)
		end++;
	return end;
}

static struct pmukit_error *add_items(struct pmu_work *work)
{
	work->event_count = work->list->events.count;
	TRY_ALLOC(work->item_of_event = calloc(work->event_count, sizeof(size_t)));
	memset(work->item_of_event, 0xff, work->event_count * sizeof(size_t));
	if (work->pmu->has_watchdog) {
		TRY(vector_push(&work->reserved, 0));
		TRY(vector_push(&work->demands, work->pmu->watchdog));
		TRY(vector_push(&work->items, (struct plan_item){ NO_GROUP, NULL, true }));
	}
	for (size_t i = 0; i < work->event_count; i = end_of_braces(work, i))
		TRY(add_braces(work, i, end_of_braces(work, i)));
	return NULL;
}

static const struct alternative *given_alternative(const struct pmu_work *work, size_t item)
{
	static const struct alternative none;
	const struct demand *demand = &work->demands.items[item];

	return demand->alternative_count ? demand->alternatives : &none;
}

/* The item that gives `item` what it needs: one that the user named, else a new one. */
static struct pmukit_error *find_companion(struct pmu_work *work, size_t item, size_t *companion)
{
	struct event_list *list = work->list;
	struct perf_event_attr levels = { 0 };
	AUTO_TEXT struct text selector = { 0 };

	levels.exclude_user = event_of(work, item)->attr.exclude_user;
	levels.exclude_kernel = event_of(work, item)->attr.exclude_kernel;
	levels.exclude_hv = event_of(work, item)->attr.exclude_hv;
	text_printf(&selector, "%s/%s/", event_of(work, item)->pmu_name,
	            work->demands.items[item].companion);
	modifiers_describe(&levels, &selector);
	TRY(text_check(&selector));
	TRY(event_list_parse(list, work->planner->platform, selector.data));

	const struct event *added = vector_last(&list->events);

	for (*companion = work->reserved.count; *companion < work->items.count; ++*companion) {
		if (given_alternative(work, *companion)->gives !=
		    given_alternative(work, item)->needs)
			continue;

		const struct event *known = event_of(work, *companion);

		if (known->hardware.code == added->hardware.code &&
		    known->attr.exclude_user == levels.exclude_user &&
		    known->attr.exclude_kernel == levels.exclude_kernel) {
			list->events.count--;
			list->selector_count--;
			return NULL;
		}
	}
	return add_item(work, list->events.count - 1, name_of(work, item));
}

static bool has_giver(const struct pmu_work *work, const struct index_vector *items,
                      const struct service *service)
{
	vector_for_each(item, items)
		if (given_alternative(work, *item)->gives == service)
			return true;
	return false;
}

/* Adds the companions that the items need, and moves those that serve to the front. */
static struct pmukit_error *complete(struct pmu_work *work, struct index_vector *items)
{
	size_t front = 0;

	for (size_t i = 0; i < items->count; i++) {
		size_t item = items->items[i], companion;
		const struct service *needed = given_alternative(work, item)->needs;

		if (!needed || has_giver(work, items, needed) ||
		    !*work->demands.items[item].companion)
			continue;
		TRY(find_companion(work, item, &companion));
		TRY(vector_push(items, companion));
	}
	for (size_t i = 0; i < items->count; i++) {
		size_t item = items->items[i];

		if (!given_alternative(work, item)->gives)
			continue;
		memmove(&items->items[front + 1], &items->items[front], (i - front) * sizeof(item));
		items->items[front++] = item;
	}
	return NULL;
}

/* Takes the items if they fit together. If not, says why where `reason` is not NULL. */
static struct pmukit_error *offer_bundle(struct pmu_work *work, struct index_vector *items,
                                         struct text *reason, bool *fits)
{
	const struct perf_event_attr leader = event_of(work, items->items[0])->attr;
	const char *names[MAX_GROUP_SIZE];
	struct members members;
	struct fit fit;

	TRY(complete(work, items));
	if (!members_gather(work->demands.items, &work->reserved, items, &members))
		return error_new(PMUKIT_LIMIT, "a group may have at most %d events",
		                 MAX_GROUP_SIZE - 1);
	for (size_t i = 0; i < members.count; i++)
		names[i] = name_of(work, members.demands[i] - work->demands.items);
	*fits = reason ? members_judge(&work->pmu->rules, &members, names, reason)
	               : fit_group(&members, &fit) == FIT_OK;
	if (!*fits)
		return NULL;
	vector_for_each(item, items) {
		work->items.items[*item].is_bundled = true;
		if (leader.pinned)
			TRY(vector_push(&work->reserved, *item));
	}
	TRY(vector_push(leader.pinned || leader.exclusive ? &work->fixed : &work->bundles,
	                (struct bundle){ .items = *items }));
	*items = (struct index_vector){ 0 };
	return NULL;
}

static struct pmukit_error *add_conflict(struct pmu_work *work, size_t event, bool was_split,
                                         const struct text *reason)
{
	const struct demand *demand =
		was_split ? NULL : &work->demands.items[work->item_of_event[event]];
	struct plan_conflict conflict = { .event = event, .was_split = was_split };

	TRY(text_check(reason));
	TRY_ALLOC(conflict.reason = arena_string(&work->plan->arena, text_string(reason)));
	if (demand && !demand->alternative_count)
		TRY_ALLOC(conflict.refusal = arena_string(&work->plan->arena, demand->refusal));
	return vector_push(&work->plan->conflicts, conflict);
}

static struct pmukit_error *bundle_alone(struct pmu_work *work, size_t index)
{
	AUTO_VECTOR struct index_vector items = { 0 };
	AUTO_TEXT struct text reason = { 0 };
	size_t item = work->item_of_event[index];
	bool fits;

	if (item == NO_GROUP || work->items.items[item].is_bundled ||
	    event_needs_no_counter(event_of(work, item)))
		return NULL;
	TRY(vector_push(&items, item));
	TRY(offer_bundle(work, &items, &reason, &fits));
	work->items.items[item].is_bundled = true;
	return fits ? NULL : add_conflict(work, index, false, &reason);
}

static struct pmukit_error *bundle_braces(struct pmu_work *work, size_t leader)
{
	AUTO_VECTOR struct index_vector items = { 0 };
	AUTO_TEXT struct text reason = { 0 };
	bool fits;

	for (size_t i = leader, end = end_of_braces(work, leader); i < end; i++)
		if (work->item_of_event[i] != NO_GROUP)
			TRY(vector_push(&items, work->item_of_event[i]));
	if (items.count < 2)
		return NULL;
	TRY(offer_bundle(work, &items, &reason, &fits));
	if (fits || work->list->events.items[leader].flags.weak_group)
		return NULL;
	return add_conflict(work, leader, true, &reason);
}

static struct pmukit_error *bundle_set(struct pmu_work *work, const struct event_set *set)
{
	AUTO_VECTOR struct index_vector items = { 0 };
	bool fits;

	for (size_t i = 0; i < set->count; i++) {
		size_t item = work->item_of_event[set->events[i]];

		if (item != NO_GROUP && work->demands.items[item].alternative_count &&
		    !index_vector_has(&items, item) && !index_vector_has(&work->reserved, item))
			TRY(vector_push(&items, item));
	}
	return items.count > 1 ? offer_bundle(work, &items, NULL, &fits) : NULL;
}

struct pmukit_error *pmu_work_bundle(struct pmu_work *work, const struct event_set *sets,
                                     size_t set_count)
{
	TRY(add_items(work));
	/* Pinned events go first, since they take counters away from all the others. */
	for (int pinned = 1; pinned >= 0; pinned--) {
		for (size_t i = 0; i < work->event_count; i = end_of_braces(work, i)) {
			if (work->list->events.items[i].attr.pinned != pinned)
				continue;
			TRY(bundle_braces(work, i));
			if (pinned)
				TRY(bundle_alone(work, i));
		}
	}
	for (size_t i = 0; i < set_count; i++)
		TRY(bundle_set(work, &sets[i]));
	for (size_t i = 0; i < work->event_count; i++)
		TRY(bundle_alone(work, i));
	return NULL;
}
