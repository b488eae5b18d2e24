#include "html/pages.h"

#include "mem/report.h"
#include "output/json.h"
#include "output/page.h"
#include <string.h>

static void put_row(struct json_writer *json, const struct mem_order *order,
                    const struct mem_row *row)
{
	char buffer[32];

	json_begin_object(json, NULL);
	mem_put_cost(json, &row->cost, &row->latency);
	json_begin_array(json, "keys");
	for (size_t i = 0; i < order->count; i++)
		json_put_string(json, NULL,
		                mem_value_text(order->keys[i], &row->values[i], buffer));
	json_end_array(json);
	json_end_object(json);
}

static void put_view(struct json_writer *json, const struct mem_report *report, size_t part,
                     uint32_t event)
{
	static const char *const names[] = { [PART_LEVELS] = "levels",
		                             [PART_OBJECTS] = "objects",
		                             [PART_FIELDS] = "fields",
		                             [PART_CODE] = "code" };
	const struct mem_view *view = &report->profile.views[part];
	struct mem_row_span span = mem_view_rows(view, event);
	/* The chart's shares are of all its rows. */
	bool is_charted = report->is_overview && part == PART_LEVELS;
	size_t count = 0;

	if (is_charted && !report->profile.events.items[event].with_level)
		return;
	json_begin_object(json, report->is_overview ? names[part] : "rows");
	json_begin_array(json, "titles");
	for (size_t i = 0; i < view->order.count; i++)
		json_put_string(json, NULL, mem_key_facts[view->order.keys[i]].title);
	json_end_array(json);
	json_begin_array(json, "rows");
	for (size_t i = 0; i < span.count; i++) {
		const struct mem_row *row = span.rows[i];

		if (report->is_overview && part == PART_FIELDS && !row->values[1].name)
			continue;
		if ((is_charted || mem_report_shows(report, row)) && count++ < MOST_PAGE_ROWS)
			put_row(json, &view->order, row);
	}
	json_end_array(json);
	json_put_uint(json, "row_count", count);
	json_end_object(json);
}

struct pmukit_error *mem_report_print_html(const struct mem_report *report)
{
	const struct analysis *analysis = &report->reading.analysis;
	const struct mem_profile *profile = &report->profile;
	AUTO(page_close) FILE *data = NULL;

	TRY(page_open(stdout, &web_mem_script, &data));

	struct json_writer json = { .out = data, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "recording", basename(analysis->header->path));
	json_put_uint(&json, "lost_samples", recording_totals(analysis->recording)->lost_samples);
	if (mem_order_has(&profile->views[0].order, MEM_PAGE))
		json_put_uint(&json, "page_size", profile->namer.page_size);
	if (mem_order_has(&profile->views[0].order, MEM_CACHELINE))
		json_put_uint(&json, "line_size", profile->namer.line_size);
	json_begin_array(&json, "events");
	for (uint32_t index = 0; index < profile->events.count; index++) {
		const struct mem_event *event = &profile->events.items[index];

		if (!event->cost.samples)
			continue;
		json_begin_object(&json, NULL);
		mem_put_event_summary(&json, event);
		json_put_uint(&json, "unfiltered_samples", event->unfiltered_samples);
		for (size_t part = 0; part < profile->view_count; part++)
			put_view(&json, report, part, index);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	return NULL;
}
