/* The rows as CSV and JSON. */
#include "mem/report.h"

#include "output/escape.h"
#include "output/json.h"
#include "report/report.h"
#include <inttypes.h>

static const char *const method_names[] = { [METHOD_HARDWARE] = "hardware",
	                                    [METHOD_TIMER] = "timer-estimate",
	                                    [METHOD_FIRST_TOUCH] = "first-touch" };

static void print_csv_row(const struct mem_report *report, const struct mem_row *row)
{
	const struct mem_event *event = &report->profile.events.items[row->event];
	const struct mem_order *order = &report->profile.views[0].order;
	const struct latency_summary *latency = &row->latency;
	char buffer[32];

	print_csv_text(stdout, event->name, ",");
	printf(",%s,%.2f,%" PRIu64 ",%" PRIu64, method_names[event->method],
	       percent_of(row->cost.period, event->cost.period), row->cost.samples,
	       row->cost.period);
	if (latency->count)
		printf(",%.0f,%.1f,%" PRIu64 ",%" PRIu64 ",%" PRIu64, row->cost.wait, latency->mean,
		       latency->p50, latency->p90, latency->p99);
	else
		fputs(",,,,,", stdout);
	for (size_t i = 0; i < order->count; i++) {
		putchar(',');
		if (row->values[i].gap != GAP_UNKNOWN)
			print_csv_text(stdout,
			               mem_value_text(order->keys[i], &row->values[i], buffer),
			               ",");
	}
	putchar('\n');
}

void mem_report_print_csv(const struct mem_report *report)
{
	const struct mem_view *view = &report->profile.views[0];

	fputs("event,method,percent,samples,period,wait,mean,p50,p90,p99", stdout);
	for (size_t i = 0; i < view->order.count; i++)
		printf(",%s", mem_key_facts[view->order.keys[i]].name);
	putchar('\n');
	vector_for_each(row, &view->sorted)
		if (mem_report_shows(report, *row))
			print_csv_row(report, *row);
}

void mem_put_cost(struct json_writer *json, const struct mem_cost *cost,
                  const struct latency_summary *latency)
{
	json_put_uint(json, "samples", cost->samples);
	json_put_uint(json, "period", cost->period);
	if (!latency->count) {
		json_put_null(json, "latency");
		return;
	}
	json_begin_object(json, "latency");
	json_put_uint(json, "samples", latency->count);
	json_put_double(json, "sum", latency->sum);
	json_put_double(json, "wait", cost->wait);
	json_put_double(json, "mean", latency->mean);
	json_put_uint(json, "p50", latency->p50);
	json_put_uint(json, "p90", latency->p90);
	json_put_uint(json, "p99", latency->p99);
	json_end_object(json);
}

static void put_value(struct json_writer *json, enum mem_key key, const struct mem_value *value)
{
	const struct mem_key_facts *facts = &mem_key_facts[key];

	if (value->gap || facts->kind == MEM_NAME)
		json_put_string(json, facts->name, value->name);
	else
		(facts->kind == MEM_HEX ? json_put_hex : json_put_uint)(json, facts->name,
		                                                        value->number);
}

static void put_row(struct json_writer *json, const struct mem_order *order,
                    const struct mem_row *row)
{
	static const char *const shares[] = { "object_share", "field_share", "level_share" };
	static const char *const statuses[] = { [GAP_NONE] = "resolved",
		                                [GAP_UNKNOWN] = "unknown-object",
		                                [GAP_UNRESOLVED] = "unresolved",
		                                [GAP_NO_ACCESS] = "no-access" };

	json_begin_object(json, NULL);
	json->one_line = true;
	mem_put_cost(json, &row->cost, &row->latency);
	for (size_t i = 0; i < order->count; i++)
		put_value(json, order->keys[i], &row->values[i]);
	for (size_t i = 0; i < TRAIT_COUNT; i++) {
		const struct mem_heaviest *trait = &row->traits[i];

		if (mem_order_has(order, mem_trait_keys[i]))
			continue;
		put_value(json, mem_trait_keys[i], trait->value);
		if (trait->value->gap)
			json_put_null(json, shares[i]);
		else
			json_put_double(json, shares[i],
			                (double)trait->period / (double)row->cost.period);
	}
	json_put_string(json, "status", statuses[row->traits[TRAIT_OBJECT].value->gap]);
	json_end_object(json);
	json->one_line = false;
}

void mem_put_event_summary(struct json_writer *json, const struct mem_event *event)
{
	const uint64_t *outcomes = event->outcomes;

	json_put_string(json, "name", event->name);
	json_put_string(json, "method", method_names[event->method]);
	mem_put_cost(json, &event->cost, &event->latency);
	json_put_uint(json, "resolved", outcomes[RECOVERED_EXACT] + outcomes[RECOVERED_BASE]);
	json_put_uint(json, "object_only", outcomes[RECOVERED_BASE]);
	json_put_uint(json, "no_access", outcomes[RECOVERED_NO_ACCESS]);
	json_put_uint(json, "unresolved", outcomes[RECOVERED_UNKNOWN]);
	json_begin_object(json, "unresolved_causes");
	vector_for_each(cause, &event->causes)
		json_put_uint(json, cause->why, cause->samples);
	json_end_object(json);
}

static void put_event(struct json_writer *json, const struct mem_report *report, uint32_t index)
{
	const struct mem_event *event = &report->profile.events.items[index];
	const struct mem_view *view = &report->profile.views[0];
	struct mem_row_span span = mem_view_rows(view, index);

	json_begin_object(json, NULL);
	mem_put_event_summary(json, event);
	json_begin_array(json, "rows");
	for (size_t i = 0; i < span.count; i++)
		if (mem_report_shows(report, span.rows[i]))
			put_row(json, &view->order, span.rows[i]);
	json_end_array(json);
	json_end_object(json);
}

void mem_report_print_json(const struct mem_report *report)
{
	const struct mem_profile *profile = &report->profile;
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_put_uint(&json, "lost_samples",
	              recording_totals(report->reading.analysis.recording)->lost_samples);
	json_put_uint(&json, "page_size", profile->namer.page_size);
	json_put_uint(&json, "line_size", profile->namer.line_size);
	json_begin_array(&json, "events");
	for (uint32_t event = 0; event < profile->events.count; event++)
		if (profile->events.items[event].unfiltered_samples)
			put_event(&json, report, event);
	json_end_array(&json);
	json_end_object(&json);
}
