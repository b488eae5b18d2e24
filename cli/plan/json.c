#include "output/json.h"
#include "parts.h"

static void put_event(struct json_writer *json, const struct plan_report *report,
                      const struct planned_event *planned)
{
	const struct event *event = &report->list.events.items[planned->event];

	json_begin_object(json, NULL);
	json_put_string(json, "event", event->name);
	json_put_string(json, "counter", *planned->counter ? planned->counter : NULL);
	if (*event->unencoded_terms)
		json_put_null(json, "code");
	else
		json_put_hex(json, "code", planned->code);
	json_put_bool(json, "alternative", took_alternative(report, planned));
	json_put_string(json, "added_for", planned->added_for);
	json_end_object(json);
}

static void put_groups(struct json_writer *json, const struct plan_report *report)
{
	json_begin_array(json, "groups");
	vector_for_each(group, &report->plan.groups) {
		json_begin_object(json, NULL);
		json_put_string(json, "pmu", group->source->pmu->name);
		json_put_double(json, "coverage", group->coverage);
		json_begin_array(json, "events");
		vector_for_each(planned, &group->events)
			put_event(json, report, planned);
		json_end_array(json);
		json_begin_object(json, "registers");
		for (size_t i = 0; i < group->registers.count; i++)
			json_put_hex(json, group->registers.items[i].name,
			             group->registers.items[i].value);
		json_end_object(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_pmus(struct json_writer *json, const struct plan *plan)
{
	json_begin_array(json, "pmus");
	vector_for_each(pmu, &plan->pmus) {
		json_begin_object(json, NULL);
		json_put_string(json, "pmu", pmu->rules->source->pmu->name);
		json_put_string(json, "rules", pmu->rules->description);
		json_put_uint(json, "groups", pmu->group_count);
		json_put_uint(json, "lower_bound", pmu->lower_bound);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_leftovers(struct json_writer *json, const struct plan_report *report)
{
	const struct event *events = report->list.events.items;

	json_begin_array(json, "conflicts");
	vector_for_each(conflict, &report->plan.conflicts) {
		json_begin_object(json, NULL);
		json_put_string(json, "event", events[conflict->event].name);
		json_put_string(json, "reason", conflict->reason);
		json_put_bool(json, "split", conflict->was_split);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "ungrouped");
	vector_for_each(index, &report->plan.unplanned) {
		json_begin_object(json, NULL);
		json_put_string(json, "event", events[*index].name);
		json_put_bool(json, "needs_counter", !event_needs_no_counter(&events[*index]));
		json_end_object(json);
	}
	json_end_array(json);
}

static struct pmukit_error *put_metrics(struct json_writer *json, const struct plan_report *report)
{
	json_begin_array(json, "metrics");
	vector_for_each(metric, &report->selected.metrics) {
		AUTO_VECTOR struct index_vector groups = { 0 };
		bool together;

		TRY(metric_groups(report, metric, &groups, &together));
		json_begin_object(json, NULL);
		json_put_string(json, "name", metric->label);
		json_put_string(json, "unavailable", metric->unavailable);
		json_put_bool(json, "together", together);
		json_begin_array(json, "groups");
		vector_for_each(group, &groups)
			json_put_uint(json, NULL, *group);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

struct pmukit_error *print_plan_json(const struct plan_report *report)
{
	const struct rule_options *rules = &report->request->rules;
	struct json_writer json = { .out = stdout };
	AUTO_TEXT struct text events = { 0 };

	spell_perf_events(report, &events);
	TRY(text_check(&events));
	json_begin_object(&json, NULL);
	json_put_string(&json, "cpu", platform_name(report->request->platform));
	json_put_string(&json, "rules", rule_set_names[rules->set]);
	json_put_bool(&json, "per_cpu", rules->per_cpu);
	json_put_bool(&json, "smt", rules->smt);
	json_put_bool(&json, "watchdog", rules->watchdog);
	json_put_bool(&json, "proven", plan_is_proven(&report->plan));
	put_pmus(&json, &report->plan);
	put_groups(&json, report);
	put_leftovers(&json, report);
	TRY(put_metrics(&json, report));
	json_put_string(&json, "perf_events", text_string(&events));
	json_end_object(&json);
	return NULL;
}
