#include "explain/plan_report.h"

#include "base/scan.h"
#include "event/describe.h"
#include <string.h>

const char *const rule_set_names[] = { "current", "original", "vendor", NULL };

void plan_report_free(struct plan_report *report)
{
	plan_free(&report->plan);
	metric_list_free(&report->selected);
	event_list_free(&report->list);
}

struct pmukit_error *plan_report_make(struct plan_report *report)
{
	const struct plan_request *request = report->request;
	AUTO_VECTOR VECTOR(struct event_set) sets = { 0 };
	const struct rule_options *rules = &request->rules;
	const struct metric_options options = { .smt = rules->smt,
		                                .core_wide = rules->per_cpu,
		                                .events_only = true };

	vector_for_each(events, &request->event_lists)
		TRY(parse_for_planning(&report->list, request->platform, *events));
	vector_for_each(names, &request->metric_lists)
		TRY(metric_select(&report->selected, request->platform, &options, *names,
		                  &report->list));
	vector_for_each(metric, &report->selected.metrics)
		TRY(vector_push(&sets, (struct event_set){ metric->events, metric->event_count }));
	return planner_plan(request->planner, &report->list, sets.items, sets.count, &report->plan);
}

bool took_alternative(const struct plan_report *report, const struct planned_event *planned)
{
	const struct event *event = &report->list.events.items[planned->event];

	return event->hardware.status == HARDWARE_MAPPED && planned->code != event->hardware.code;
}

struct pmukit_error *metric_groups(const struct plan_report *report, const struct metric *metric,
                                   struct index_vector *groups, bool *together)
{
	const struct event_set set = { metric->events, metric->event_count };

	*together = true;
	for (size_t i = 0; i < set.count; i++) {
		const size_t *event = &set.events[i];
		size_t whole = plan_group_of_set(&report->plan, &report->list, &set, *event);
		size_t any = plan_group_of_set(&report->plan, &report->list,
		                               &(struct event_set){ event, 1 }, *event);
		size_t group = whole != NO_GROUP ? whole : any;

		*together &= group == whole;
		if (group != NO_GROUP && !index_vector_has(groups, group))
			TRY(vector_push(groups, group));
	}
	return NULL;
}

/* perf reads a name= term only if it is a plain word. */
static bool is_plain_word(const char *name)
{
	for (const char *at = name; *at; at++)
		if (!ascii_is_letter(*at) && !strchr("0123456789_.", *at))
			return false;
	return ascii_is_letter(*name) && strpbrk(name, "_.");
}

/* By its fields, so that perf needs no event table, but labelled with its name. */
static void spell_event(const struct event *event, struct text *events)
{
	AUTO_TEXT struct text spelling = { 0 };

	event_perf_string(event, &spelling);

	const char *start = text_string(&spelling);
	const char *closing = event->kind == EVENT_PMU ? strrchr(start, '/') : NULL;

	if (closing && is_plain_word(event->name))
		text_printf(events, "%.*s,name=%s%s", (int)(closing - start), start, event->name,
		            closing);
	else
		text_add(events, start);
	events->failed |= spelling.failed;
}

void spell_perf_events(const struct plan_report *report, struct text *events)
{
	const struct event *all = report->list.events.items;
	const struct index_vector *unplanned = &report->plan.unplanned;

	vector_for_each(group, &report->plan.groups) {
		text_separate(events, ",");
		vector_for_each(planned, &group->events) {
			text_add(events, planned == group->events.items ? "{" : ",");
			spell_event(&all[planned->event], events);
		}
		text_add_char(events, '}');
	}
	for (size_t i = 0; i < unplanned->count; i++) {
		const struct event *event = &all[unplanned->items[i]];
		bool follows = i && all[unplanned->items[i - 1]].leader == event->leader;
		bool is_followed = i + 1 < unplanned->count &&
		                   all[unplanned->items[i + 1]].leader == event->leader;

		text_separate(events, ",");
		text_add(events, is_followed && !follows ? "{" : "");
		spell_event(event, events);
		text_add(events, follows && !is_followed ? "}" : "");
	}
}

void spell_perf_command(const struct plan_report *report, struct text *command)
{
	AUTO_TEXT struct text events = { 0 };
	bool system_wide = report->request->rules.per_cpu;

	spell_perf_events(report, &events);
	if (!events.length)
		return;
	vector_for_each(event, &report->list.events)
		system_wide |= event->source && event->source->pmu->system_wide_only;
	text_printf(command, "perf stat %s-e '", system_wide ? "-a " : "");
	for (const char *at = events.data; *at; at++)
		text_add_bytes(command, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
	text_add(command, "' --");
	command->failed |= events.failed;
}
