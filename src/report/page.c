/* The data of the page of `report`, which web/report.js draws. */
#include "report/parts.h"

#include "output/page.h"
#include "report/flame.h"

static void put_row(struct json_writer *json, const struct row_table *table, const struct row *row)
{
	char buffer[KEY_TEXT_SIZE];

	json_begin_object(json, NULL);
	json_put_uint(json, "samples", row->self.samples);
	json_put_uint(json, "period", row->self.period);
	if (table->has_children)
		json_put_uint(json, "children", row->children_period);
	json_begin_array(json, "keys");
	for (size_t i = 0; i < table->order.count; i++)
		json_put_string(json, NULL,
		                key_value_text(table->order.keys[i], &table->named->places,
		                               row_value(table, row, i), buffer));
	json_end_array(json);
	json_end_object(json);
}

static void put_table(struct json_writer *json, const char *key, const struct row_table *table,
                      uint32_t event)
{
	struct row_span rows = row_table_span(table, event);
	size_t count = rows.end - rows.first;

	json_begin_object(json, key);
	json_begin_array(json, "titles");
	for (size_t i = 0; i < table->order.count; i++)
		json_put_string(json, NULL, sort_key_facts[table->order.keys[i]].title);
	json_end_array(json);
	json_put_uint(json, "row_count", count);
	json_begin_array(json, "rows");
	for (size_t i = 0; i < MIN(count, MOST_PAGE_ROWS); i++)
		put_row(json, table, &rows.first[i]);
	json_end_array(json);
	json_end_object(json);
}

static struct pmukit_error *put_event(struct json_writer *json, const struct report *report,
                                      const struct row_table *lines, struct flame *flame,
                                      uint32_t index)
{
	const struct event_total *event = &report->named.events.items[index];

	json_begin_object(json, NULL);
	json_put_string(json, "name", event->name);
	json_put_uint(json, "samples", event->kept.samples);
	json_put_uint(json, "period", event->kept.period);
	json_put_uint(json, "base", report_base(report, index).period);
	json_begin_object(json, "cores");
	vector_for_each(part, &report->hybrid.parts)
		if (report_has_part(report, index, part))
			json_put_uint(json, part->core, part->recorded.kept.period);
	json_end_object(json);
	put_table(json, "table", &report->table, index);
	if (lines->rows.count)
		put_table(json, "lines", lines, index);
	if (flame)
		TRY(flame_put(json, flame, index));
	json_end_object(json);
	return NULL;
}

struct pmukit_error *report_write_page(const struct report *report, FILE *out)
{
	static const struct sort_order by_line = { { KEY_SRCLINE, KEY_SYMBOL, KEY_DSO }, 3 };
	const struct stack_options *stacks = &report->settings.stacks;
	AUTO(row_table_free) struct row_table lines = { .limit = report->table.limit };
	AUTO_POINTER(flame_free) struct flame *flame = NULL;
	AUTO(page_close) FILE *data = NULL;

	if (stacks->naming.source_lines && stacks->counting.detail != PROFILE_BRANCHES)
		TRY(row_table_build(&lines, &report->named, &by_line, false));
	if (stacks->counting.detail != PROFILE_BRANCHES)
		TRY(flame_create(&report->named, &flame));
	TRY(page_open(out, &web_report_script, &data));

	struct json_writer json = { .out = data, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "recording", basename(report->analysis->header->path));
	notices_put(report->notices, &json);
	json_begin_array(&json, "events");
	for (uint32_t event = 0; event < report->named.events.count; event++)
		if (report->named.events.items[event].kept.samples)
			TRY(put_event(&json, report, &lines, flame, event));
	json_end_array(&json);
	json_end_object(&json);
	return NULL;
}
