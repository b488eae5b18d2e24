#include "explain/plan_report.h"

/* CSV has a row for every event. JSON says the same by where it nests one. */
#define ONLY_CSV BIT(FORMAT_JSON)

static const struct table_column columns[] = {
	{ .name = "group", .kind = COLUMN_INTEGER, .left_out = ONLY_CSV },
	{ .name = "pmu", .left_out = ONLY_CSV },
	{ .name = "event" },
	{ .name = "conflict", .left_out = ONLY_CSV },
	{ .name = "coverage", .kind = COLUMN_REAL, .left_out = ONLY_CSV },
	{ .name = "counter" },
	{ .name = "code", .kind = COLUMN_HEX },
	{ .name = "alternative", .kind = COLUMN_FLAG },
	{ .name = "added_for" },
};

static void add_group(struct table *table, const struct plan_report *report,
                      const struct planned_group *group)
{
	vector_for_each(planned, &group->events) {
		const struct event *event = &report->list.events.items[planned->event];

		table_add_uint(table, group - report->plan.groups.items);
		table_add(table, group->source->pmu->name);
		table_add(table, event->name);
		table_add_missing(table);
		table_add_real(table, group->coverage);
		table_add_if_any(table, planned->counter);
		table_add_known(table, !*event->unencoded_terms, planned->code);
		table_add_uint(table, took_alternative(report, planned));
		table_add(table, planned->added_for);
	}
}

static void add_ungrouped(struct table *table, const struct event *event, const char *conflict)
{
	table_add_missing(table);
	table_add(table, event->pmu_name);
	table_add(table, event->name);
	table_add(table, conflict);
	while (!table->failed && table->cells.count % table->column_count)
		table_add_missing(table);
}

static struct pmukit_error *write_csv(const struct plan_report *report)
{
	const struct event *events = report->list.events.items;
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(group, &report->plan.groups)
		add_group(&table, report, group);
	vector_for_each(index, &report->plan.unplanned)
		add_ungrouped(&table, &events[*index], NULL);
	vector_for_each(conflict, &report->plan.conflicts)
		add_ungrouped(&table, &events[conflict->event], conflict->reason);
	return table_write(&table, &report->request->output);
}

static struct pmukit_error *put_groups(struct json_writer *json, const struct plan_report *report)
{
	json_begin_array(json, "groups");
	vector_for_each(group, &report->plan.groups) {
		AUTO_TABLE struct table events = TABLE(columns);

		add_group(&events, report, group);
		json_begin_object(json, NULL);
		json_put_string(json, "pmu", group->source->pmu->name);
		json_put_double(json, "coverage", group->coverage);
		TRY(table_put_rows(&events, json, "events"));
		json_begin_object(json, "registers");
		for (size_t i = 0; i < group->registers.count; i++)
			json_put_hex(json, group->registers.items[i].name,
			             group->registers.items[i].value);
		json_end_object(json);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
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

static struct pmukit_error *write_json(const struct plan_report *report)
{
	const struct rule_options *rules = &report->request->rules;
	struct json_writer json = { .out = report->request->output.stream };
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
	TRY(put_groups(&json, report));
	put_leftovers(&json, report);
	TRY(put_metrics(&json, report));
	json_put_string(&json, "perf_events", text_string(&events));
	notices_put(&(struct notices){ 0 }, &json);
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *plan_report_write(const struct plan_report *report)
{
	const struct output *output = &report->request->output;

	if (output->format == FORMAT_TABLE)
		return print_plan_text(report, output->stream);
	return output->format == FORMAT_CSV ? write_csv(report) : write_json(report);
}
