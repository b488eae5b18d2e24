/* The data of the page of `report`, which web/report.js draws. */
#include "report/parts.h"

#include "base/clock.h"
#include "base/thread.h"
#include "output/page.h"
#include "report/page_code.h"

#define MOST_SLICES 250
/* Threads may wait for far longer than the samples span, and each slice of that has a cost. */
#define SHORTEST_WALL_SLICE (10 * MILLISECOND)

/* 0 if the recording's length cannot be known before it is counted, as in a pipe. */
static uint64_t choose_time_step(const struct recording_header *header, const struct filter *filter,
                                 uint64_t least)
{
	static const unsigned factors[] = { 1, 2, 5 };
	struct time_range range;

	if (!header->file_size || !strcmp(header->path, "-") ||
	    !recording_samples(header, PERF_SAMPLE_TIME))
		return 0;

	/* The counting reports any damage. */
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = recording_time_range(header->given_path, &range);

	if (filter->times.count)
		range = (struct time_range){ MAX(range.from, filter->times.items[0].from),
			                     MIN(range.until, vector_last(&filter->times)->until) };
	if (error || range.from >= range.until)
		return 0;
	for (uint64_t power = least;; power *= 10)
		array_for_each(factor, factors)
			if (power * *factor >= (range.until - range.from) / MOST_SLICES)
				return power * *factor;
}

static bool has_switches(const struct recording_header *header)
{
	vector_for_each(event, &header->events)
		if ((*event)->attr.context_switch)
			return true;
	return false;
}

void report_prepare_page(struct report *report, const struct filter *filter)
{
	const struct recording_header *header = report->analysis->header;
	struct report_settings *settings = &report->settings;
	struct profile_options *counting = &settings->stacks.counting;

	counting->merges_threads = false;
	counting->merges_strays = true;
	settings->stacks.naming.keeps_frames = true;
	if (!counting->time_step && (!counting->is_wall_time || has_switches(header)))
		counting->time_step = choose_time_step(
			header, filter, counting->is_wall_time ? SHORTEST_WALL_SLICE : MILLISECOND);
}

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

/* The tables, which a second thread builds while the first packs the stacks. */
struct page_rows {
	struct report *report;
	struct row_table lines; /* By source line. */
	struct pmukit_error *error;
	pthread_t thread;
	bool has_thread;
};

static void *build_rows(void *argument)
{
	static const struct sort_order by_line = { { KEY_SRCLINE, KEY_SYMBOL, KEY_DSO }, 3 };
	struct page_rows *rows = argument;
	struct report *report = rows->report;
	const struct stack_options *stacks = &report->settings.stacks;

	rows->error = report_group_rows(report);
	if (!rows->error && stacks->naming.source_lines &&
	    stacks->counting.detail != PROFILE_BRANCHES)
		rows->error = row_table_build(&rows->lines, &report->named, &by_line, false);
	return NULL;
}

static void start_rows(struct page_rows *rows, struct report *report)
{
	*rows = (struct page_rows){ report, .lines.limit = report->table.limit };
	rows->has_thread = report->settings.stacks.counting.threads != 1 &&
	                   thread_start(&rows->thread, build_rows, rows);
	if (!rows->has_thread)
		build_rows(rows);
}

static void join_rows(struct page_rows *rows)
{
	if (rows->has_thread)
		pthread_join(rows->thread, NULL);
	rows->has_thread = false;
}

/* Arranging may demangle names, which only the first thread may do. */
static struct pmukit_error *await_rows(struct page_rows *rows)
{
	if (!rows->report)
		return NULL;
	join_rows(rows);
	TRY(TAKE(rows->error));
	report_arrange_rows(TAKE(rows->report));
	return NULL;
}

static void page_rows_free(struct page_rows *rows)
{
	join_rows(rows);
	pmukit_error_free(rows->error);
	row_table_free(&rows->lines);
}

/* Wall time and merged kinds of core are made of several of the recording's events. */
static bool may_skid(const struct analysis *analysis, const char *name)
{
	bool any_skids = false;

	for (size_t i = 0; i < analysis->header->events.count; i++) {
		bool skids =
			event_skids(analysis->header, &analysis->header->events.items[i]->attr);

		if (!strcmp(analysis->event_names[i], name))
			return skids;
		any_skids |= skids;
	}
	return any_skids;
}

static struct pmukit_error *put_event(struct json_writer *json, const struct report *report,
                                      struct page_rows *rows, struct page_stacks *stacks,
                                      uint32_t index)
{
	const struct event_total *event = &report->named.events.items[index];

	json_begin_object(json, NULL);
	json_put_string(json, "name", event->name);
	json_put_uint(json, "samples", event->kept.samples);
	json_put_uint(json, "period", event->kept.period);
	json_put_uint(json, "base", report_base(report, index).period);
	json_put_bool(json, "skids", may_skid(report->analysis, event->name));
	json_begin_object(json, "cores");
	vector_for_each(part, &report->hybrid.parts)
		if (report_has_part(report, index, part))
			json_put_uint(json, part->core, part->recorded.kept.period);
	json_end_object(json);
	if (report->settings.stacks.counting.detail != PROFILE_BRANCHES)
		TRY(page_stacks_put_event(stacks, &event, json));
	TRY(await_rows(rows));
	put_table(json, "table", &report->table, index);
	if (rows->lines.rows.count)
		put_table(json, "lines", &rows->lines, index);
	json_end_object(json);
	return NULL;
}

/* Most programs spend some time in libraries whose source is not there, so that is one notice. */
static struct pmukit_error *note_missing_source(const struct notices *missing,
                                                struct notices *notices)
{
	if (missing->count < 2)
		return notices_add_all(notices, missing);
	return notices_add(notices, missing->items->kind, missing->items->fix,
	                   "%s (and %zu more like it)", missing->items->cause, missing->count - 1);
}

static struct pmukit_error *put_names(struct json_writer *json, const struct report *report,
                                      struct page_stacks *stacks, struct annotator *annotator)
{
	json_begin_array(json, "sort");
	for (size_t i = 0; i < stacks->order.count; i++)
		json_put_string(json, NULL, sort_key_facts[stacks->order.keys[i]].name);
	json_end_array(json);
	json_put_bool(json, "has_callers",
	              report->settings.stacks.counting.detail == PROFILE_STACKS);
	json_put_bool(json, "children", report->settings.children);
	json_put_double(json, "percent_limit", report->settings.percent_limit);
	TRY(page_stacks_put_names(stacks, json));
	if (!report->settings.no_source)
		TRY(page_put_source(stacks, annotator, json));
	/* Reading the code may have added some. */
	TRY(notices_add_all(report->notices, symbol_store_notices(report->analysis->symbols)));
	return note_missing_source(annotator->sources.missing, report->notices);
}

struct pmukit_error *report_write_page(struct report *report, FILE *out)
{
	const struct stack_options *stacks = &report->settings.stacks;
	AUTO(page_rows_free) struct page_rows rows = { 0 };
	bool has_stacks = stacks->counting.detail != PROFILE_BRANCHES;
	AUTO(page_stacks_free)
	struct page_stacks packed = { .debug = report->analysis->debug,
		                      .order = report->settings.order,
		                      .time_step = stacks->counting.time_step,
		                      .full_paths = stacks->naming.full_source_paths,
		                      .has_trees = true };
	AUTO_NOTICES struct notices missing_source = { 0 };
	AUTO(annotator_free)
	struct annotator annotator = { .analysis = report->analysis,
		                       .sources.missing = &missing_source };
	AUTO(page_close) FILE *data = NULL;

	start_rows(&rows, report);
	TRY(page_stacks_start(&packed, &report->named, 1));
	TRY(page_open(out, &web_report_script, &data));

	struct json_writer json = { .out = data, .one_line = true };

	json_begin_object(&json, NULL);
	json_put_string(&json, "recording", basename(report->analysis->header->path));
	if (has_stacks && !report->settings.no_source)
		TRY(page_put_instructions(&packed, &annotator, &json));
	json_begin_array(&json, "events");
	for (uint32_t event = 0; event < report->named.events.count; event++)
		if (report->named.events.items[event].kept.samples)
			TRY(put_event(&json, report, &rows, &packed, event));
	json_end_array(&json);
	TRY(put_names(&json, report, &packed, &annotator));
	notices_put(report->notices, &json);
	json_end_object(&json);
	return NULL;
}
