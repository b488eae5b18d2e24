/* The rows as CSV and JSON. */
#include "report.h"

#include "output/escape.h"
#include "output/json.h"
#include <inttypes.h>

static void print_csv_balance(const struct report *report, const struct row *row,
                              const char *separator)
{
	struct row_balance balance = merge_balance(&report->merge, row);

	printf("%s%" PRIu64 "%s%.2f%s%" PRIu64 "%s%.4f%s", separator, balance.least, separator,
	       balance.mean, separator, balance.most, separator, balance.imbalance, separator);
	print_csv_text(stdout, report->options->inputs.items[balance.most_recording], separator);
}

static void print_csv_row(const struct report *report, const struct row *row, const char *separator)
{
	const struct row_table *table = &report->table;
	uint64_t base = report_base(report, row->event);
	char buffer[CELL_BUFFER_SIZE];

	print_csv_text(stdout, report->named.events.items[row->event].name, separator);
	printf("%s%.2f%s%" PRIu64 "%s%" PRIu64, separator, percent_of(row->self.period, base),
	       separator, row->self.samples, separator, row->self.period);
	if (table->has_children)
		printf("%s%.2f%s%" PRIu64, separator, percent_of(row->children_period, base),
		       separator, row->children_period);
	for (size_t i = 0; i < table->order.count; i++) {
		fputs(separator, stdout);
		if (sort_key_facts[table->order.keys[i]].kind != VALUE_NUMBER ||
		    (int64_t)row_value(table, row, i) != NO_ID)
			print_csv_text(stdout, cell_text(table, row, i, buffer), separator);
	}
	if (report->merge.recordings)
		print_csv_balance(report, row, separator);
	putchar('\n');
}

void report_print_csv(const struct report *report)
{
	const struct sort_order *order = &report->table.order;
	const char *separator = report->options->separator ?: ",";

	printf("event%spercent%ssamples%speriod", separator, separator, separator);
	if (report->table.has_children)
		printf("%schildren_percent%schildren_period", separator, separator);
	for (size_t i = 0; i < order->count; i++)
		printf("%s%s", separator, sort_key_facts[order->keys[i]].name);
	if (report->merge.recordings)
		printf("%smin%smean%smax%simbalance%smax_file", separator, separator, separator,
		       separator, separator);
	putchar('\n');
	for (uint32_t event = 0; event < report->named.events.count; event++) {
		struct row_span rows = report_rows(report, event);

		for (const struct row *row = rows.first; row < rows.end; row++)
			print_csv_row(report, row, separator);
	}
}

static void put_key(struct json_writer *json, const struct row_table *table, const struct row *row,
                    size_t column)
{
	const struct sort_key_facts *key = &sort_key_facts[table->order.keys[column]];
	const struct place *place = cell_place(table, row, column);
	uint64_t value = row_value(table, row, column);
	char buffer[CELL_BUFFER_SIZE];

	if (key->kind == VALUE_NUMBER && (int64_t)value == NO_ID)
		json_put_null(json, key->name);
	else if (key->kind == VALUE_NUMBER)
		json_put_int(json, key->name, (int64_t)value);
	else if (key->kind == VALUE_TIME)
		json_put_double(json, key->name, (double)value / 1e9);
	else if (key->kind == VALUE_FLAG)
		json_put_bool(json, key->name, value);
	else
		json_put_string(json, key->name, cell_text(table, row, column, buffer));
	if (place && place->is_inlined)
		json_put_bool(json, "inlined", true);
}

static void put_balance(struct json_writer *json, const struct report *report,
                        const struct row *row)
{
	struct row_balance balance = merge_balance(&report->merge, row);

	json_put_uint(json, "min", balance.least);
	json_put_double(json, "mean", balance.mean);
	json_put_uint(json, "max", balance.most);
	json_put_double(json, "imbalance", balance.imbalance);
	json_put_string(json, "max_file", report->options->inputs.items[balance.most_recording]);
}

static void put_event(struct json_writer *json, const struct report *report, uint32_t index)
{
	const struct event_total *event = &report->named.events.items[index];
	struct row_span rows = report_rows(report, index);

	json_begin_object(json, NULL);
	json_put_string(json, "name", event->name);
	json_put_uint(json, "samples", event->kept.samples);
	json_put_uint(json, "period", event->kept.period);
	json_begin_array(json, "rows");
	for (const struct row *row = rows.first; row < rows.end; row++) {
		json_begin_object(json, NULL);
		json->one_line = true;
		json_put_uint(json, "samples", row->self.samples);
		json_put_uint(json, "period", row->self.period);
		if (report->table.has_children)
			json_put_uint(json, "children_period", row->children_period);
		for (size_t i = 0; i < report->table.order.count; i++)
			put_key(json, &report->table, row, i);
		if (report->merge.recordings)
			put_balance(json, report, row);
		json_end_object(json);
		json->one_line = false;
	}
	json_end_array(json);
	json_end_object(json);
}

void report_print_json(const struct report *report)
{
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	if (report->options->header)
		report_put_header(report, &json);
	json_put_uint(&json, "lost_samples", report->lost_samples);
	if (report->merge.recordings) {
		json_begin_array(&json, "files");
		vector_for_each(path, &report->options->inputs)
			json_put_string(&json, NULL, *path);
		json_end_array(&json);
	}
	json_begin_array(&json, "events");
	for (uint32_t event = 0; event < report->named.events.count; event++)
		put_event(&json, report, event);
	json_end_array(&json);
	json_end_object(&json);
}
