#include "explain/plan_report.h"

#include "output/escape.h"
#include <inttypes.h>

static const struct table_column three_columns[] = { { 0 }, { .width_limit = 56 }, { 0 } };

static void print_rules(const struct plan_report *report, const struct planned_pmu *pmu, FILE *out)
{
	print_visible(out, pmu->rules->source->pmu->name);
	fprintf(out, ": %zu group%s, ", pmu->group_count, pmu->group_count == 1 ? "" : "s");
	if (pmu->lower_bound == pmu->group_count)
		fprintf(out, "proven to be the fewest");
	else
		fprintf(out, "the best found (no plan has fewer than %zu)", pmu->lower_bound);
	if (report->selected.metrics.count && pmu->group_count > 1)
		fprintf(out, " with each metric kept together where it fits");
	fprintf(out, ".\nRules: %s.\n", pmu->rules->description);
}

static void print_registers(const struct register_values *registers, FILE *out)
{
	int column = 0;

	for (size_t i = 0; i < registers->count; i++) {
		if (column > 72)
			column = fprintf(out, "\n");
		column += fprintf(out, "  %s=0x%" PRIx64, registers->items[i].name,
		                  registers->items[i].value);
	}
	if (column)
		putc('\n', out);
}

static struct pmukit_error *print_group(const struct plan_report *report,
                                        const struct planned_group *group, FILE *out)
{
	AUTO_TABLE struct table table = TABLE(three_columns);

	table.indent = 2;
	fprintf(out, "\nGroup %td", group - report->plan.groups.items + 1);
	if (report->plan.pmus.count > 1) {
		fprintf(out, " on ");
		print_visible(out, group->source->pmu->name);
	}
	fprintf(out, ": %sexpected coverage %.3g%%\n", group->pinned ? "pinned, " : "",
	        100 * group->coverage);
	vector_for_each(planned, &group->events) {
		const struct event *event = &report->list.events.items[planned->event];
		AUTO_TEXT struct text remark = { 0 };

		if (*planned->counter && !*event->unencoded_terms)
			text_printf(&remark, "0x%" PRIx64, planned->code);
		if (took_alternative(report, planned))
			text_printf(&remark, ", an alternative to 0x%" PRIx64,
			            event->hardware.code);
		if (planned->added_for)
			text_printf(&remark, ", added because %s needs it", planned->added_for);
		if (*event->approximation)
			text_printf(&remark, ", approximate: %s", event->approximation);
		table_add(&table, *planned->counter ? planned->counter : "-");
		table_add(&table, event->name);
		table_add(&table, text_string(&remark));
	}
	TRY(table_print(&table, out));
	print_registers(&group->registers, out);
	return NULL;
}

static struct pmukit_error *print_unplanned(const struct plan_report *report, FILE *out)
{
	AUTO_TABLE struct table table = TABLE(three_columns);

	table.indent = 2;
	fprintf(out, "\nIn no group:\n");
	vector_for_each(index, &report->plan.unplanned) {
		const struct event *event = &report->list.events.items[*index];

		table_add(&table, event->pmu_name);
		table_add(&table, event->name);
		table_add(&table, event_needs_no_counter(event) ? "needs no counter"
		                                                : "its counters are not known");
	}
	return table_print(&table, out);
}

static struct pmukit_error *print_metrics(const struct plan_report *report, FILE *out)
{
	static const struct table_column columns[] = { { .width_limit = 48 }, { 0 } };
	AUTO_TABLE struct table table = TABLE(columns);

	table.indent = 2;
	fprintf(out, "\nMetrics:\n");
	vector_for_each(metric, &report->selected.metrics) {
		AUTO_VECTOR struct index_vector groups = { 0 };
		AUTO_TEXT struct text numbers = { 0 };
		bool together;

		TRY(metric_groups(report, metric, &groups, &together));
		vector_for_each(group, &groups) {
			text_separate(&numbers, ", ");
			text_printf(&numbers, "%zu", *group + 1);
		}
		table_add(&table, metric->label);
		if (metric->unavailable)
			table_printf(&table, "unavailable: %s", metric->unavailable);
		else if (!groups.count)
			table_add(&table, "in no group");
		else
			table_printf(&table, "group%s %s%s", groups.count > 1 ? "s" : "",
			             text_string(&numbers),
			             together ? ""
			                      : " (its events are counted at different times)");
	}
	return table_print(&table, out);
}

struct pmukit_error *print_plan_text(const struct plan_report *report, FILE *out)
{
	const struct rule_options *rules = &report->request->rules;
	AUTO_TEXT struct text command = { 0 };

	print_visible(out, platform_name(report->request->platform));
	fprintf(out, ", per %s, SMT %s, watchdog %s\n", rules->per_cpu ? "CPU" : "task",
	        rules->smt ? "on" : "off", rules->watchdog ? "on" : "off");
	vector_for_each(pmu, &report->plan.pmus)
		print_rules(report, pmu, out);
	vector_for_each(conflict, &report->plan.conflicts) {
		fprintf(out, "conflict: ");
		print_visible(out, conflict->reason);
		fputs(conflict->was_split ? " (planned without those braces)\n" : " (left out)\n",
		      out);
	}
	vector_for_each(group, &report->plan.groups)
		TRY(print_group(report, group, out));
	if (report->plan.unplanned.count)
		TRY(print_unplanned(report, out));
	if (report->selected.metrics.count)
		TRY(print_metrics(report, out));
	spell_perf_command(report, &command);
	if (command.length) {
		putc('\n', out);
		print_visible(out, command.data);
		fputs(" COMMAND\n", out);
	}
	return text_check(&command);
}
