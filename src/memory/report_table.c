#include "memory/report_table.h"

#include "output/number.h"
#include "output/page.h"
#include <inttypes.h>
#include <math.h>

#define TOP_ROWS 10
#define WIDEST_NAME 60
#define NOT_JSON BIT(FORMAT_JSON)
#define NOT_CSV BIT(FORMAT_CSV)

enum {
	EVENT_COLUMN,
	METHOD_COLUMN,
	WAIT_COLUMN,
	PERCENT_COLUMN,
	SAMPLES_COLUMN,
	MEAN_COLUMN = SAMPLES_COLUMN + 5,
	TYPE_ONLY_COLUMN = MEAN_COLUMN + 5,
};

static const struct table_column measures[] = {
	[EVENT_COLUMN] = { .name = "event", .left_out = NOT_JSON },
	[METHOD_COLUMN] = { .name = "method", .left_out = NOT_JSON },
	[WAIT_COLUMN] = { .title = "Wait", .kind = COLUMN_PERCENT },
	[PERCENT_COLUMN] = { .name = "percent",
	                     .kind = COLUMN_PERCENT,
	                     .csv_decimals = 2,
	                     .left_out = NOT_JSON },
	[SAMPLES_COLUMN] = { .name = "samples", .kind = COLUMN_INTEGER },
	{ .name = "period", .kind = COLUMN_INTEGER },
	{ .name = "samples", .kind = COLUMN_INTEGER, .group = "latency", .left_out = NOT_CSV },
	{ .name = "sum", .kind = COLUMN_REAL, .group = "latency", .left_out = NOT_CSV },
	{ .name = "wait", .kind = COLUMN_REAL, .group = "latency" },
	[MEAN_COLUMN] = { "Mean", .name = "mean", .kind = COLUMN_REAL, .decimals = 1,
	                  .csv_decimals = 1, .group = "latency" },
	{ "p50", .name = "p50", .kind = COLUMN_INTEGER, .group = "latency" },
	{ "p90", .name = "p90", .kind = COLUMN_INTEGER, .group = "latency" },
	{ "p99", .name = "p99", .kind = COLUMN_INTEGER, .group = "latency" },
	{ .name = "type_only", .kind = COLUMN_INTEGER, .left_out = NOT_CSV },
	[TYPE_ONLY_COLUMN] = { .title = "Type only", .kind = COLUMN_PERCENT },
};

static const char *const method_names[] = { [ACCESS_HARDWARE] = "hardware",
	                                    [ACCESS_TIMER] = "timer-estimate",
	                                    [ACCESS_FIRST_TOUCH] = "first-touch" };

void mem_table_free(struct mem_table *table)
{
	table_free(&table->table);
	vector_free(&table->rows);
}

/* A value that is missing is a word for the cause. */
static const char *value_text(enum mem_key key, const struct mem_value *value,
                              char buffer[NUMBER_SIZE])
{
	static const char *const gaps[] = { [GAP_UNRESOLVED] = "[unresolved]",
		                            [GAP_NO_ACCESS] = "[no access]",
		                            [GAP_BASE_ONLY] = "[object only]",
		                            [GAP_TYPE_ONLY] = "[type only]" };

	if (value->gap == GAP_UNKNOWN)
		return key == MEM_OBJECT                     ? "[unknown]"
		       : key == MEM_FIELD || key == MEM_TYPE ? "-"
		                                             : "N/A";
	if (value->gap || value->name)
		return value->name ?: gaps[value->gap];
	snprintf(buffer, NUMBER_SIZE,
	         mem_key_facts[key].kind == MEM_HEX ? "0x%" PRIx64 : "%" PRIu64, value->number);
	return buffer;
}

static void add_value(struct table *table, enum output_format format, enum mem_key key,
                      const struct mem_value *value)
{
	char buffer[NUMBER_SIZE];

	if (value->gap &&
	    (format == FORMAT_JSON || (format == FORMAT_CSV && value->gap == GAP_UNKNOWN)))
		table_add_missing(table);
	else if (value->gap || value->name)
		table_add_static(table, value_text(key, value, buffer));
	else
		table_add_uint(table, value->number);
}

static void add_measures(struct table *table, const struct mem_event *event,
                         const struct mem_cost *cost, const struct latency_summary *latency)
{
	const uint64_t percentiles[] = { latency->p50, latency->p90, latency->p99 };
	double known = latency->count ? 1 : NAN;

	table_add_static(table, event->name);
	table_add_static(table, method_names[event->method]);
	table_add_real(table, known * 100 * cost->wait / event->cost.wait);
	table_add_real(table, percent_of(cost->period, event->cost.period));
	table_add_uint(table, cost->samples);
	table_add_uint(table, cost->period);
	table_add_real(table, known * (double)latency->count);
	table_add_real(table, known * latency->sum);
	table_add_real(table, known * cost->wait);
	table_add_real(table, known * latency->mean);
	array_for_each(percentile, percentiles)
		if (latency->count)
			table_add_uint(table, *percentile);
		else
			table_add_missing(table);
	table_add_uint(table, cost->type_only);
	table_add_real(table, cost->type_only ? percent_of(cost->type_only, cost->samples) : NAN);
}

static void fill_row(struct table *cells, size_t index)
{
	static const char *const statuses[] = { [GAP_NONE] = "resolved",
		                                [GAP_UNKNOWN] = "unknown-object",
		                                [GAP_UNRESOLVED] = "unresolved",
		                                [GAP_NO_ACCESS] = "no-access",
		                                [GAP_TYPE_ONLY] = "unresolved" };
	const struct mem_table *table = cells->context;
	const struct mem_order *order = &table->view->order;
	const struct mem_row *row = table->rows.items[index];

	add_measures(cells, table->event, &row->cost, &row->latency);
	for (size_t i = 0; table->report->format != FORMAT_HTML && i < order->count; i++)
		add_value(cells, table->report->format, order->keys[i], &row->values[i]);
	if (!table->view->has_traits)
		return;
	for (size_t i = 0; i < TRAIT_COUNT; i++) {
		const struct mem_heaviest *trait = &row->traits[i];

		if (mem_order_has(order, mem_trait_keys[i]))
			continue;
		add_value(cells, FORMAT_JSON, mem_trait_keys[i], trait->value);
		table_add_real(cells, trait->value->gap
		                              ? NAN
		                              : (double)trait->period / (double)row->cost.period);
	}
	table_add_static(cells, statuses[row->traits[TRAIT_OBJECT].value->gap]);
}

static void put_page_keys(const struct table *cells, size_t index, struct json_writer *json)
{
	const struct mem_table *table = cells->context;
	const struct mem_order *order = &table->view->order;
	char buffer[NUMBER_SIZE];

	json_begin_array(json, "keys");
	for (size_t i = 0; i < order->count; i++)
		json_put_string(
			json, NULL,
			value_text(order->keys[i], &table->rows.items[index]->values[i], buffer));
	json_end_array(json);
}

static struct table_column key_column(enum mem_key key)
{
	static const enum column_kind kinds[] = {
		[MEM_NAME] = COLUMN_TEXT, [MEM_NUMBER] = COLUMN_INTEGER, [MEM_HEX] = COLUMN_HEX
	};
	const struct mem_key_facts *facts = &mem_key_facts[key];

	return (struct table_column){ facts->title, .width_limit = WIDEST_NAME, .name = facts->name,
		                      .kind = kinds[facts->kind] };
}

static size_t choose_columns(struct mem_table *table)
{
	static const char *const titles[] = { [ACCESS_HARDWARE] = "Accesses",
		                              [ACCESS_TIMER] = "Est. time",
		                              [ACCESS_FIRST_TOUCH] = "Touches" };
	static const char *const shares[] = { "object_share", "field_share", "level_share" };
	const struct mem_order *order = &table->view->order;
	struct table_column *columns = table->columns;
	size_t count = ARRAY_SIZE(measures);

	memcpy(columns, measures, sizeof(measures));
	columns[PERCENT_COLUMN].title = titles[table->event->method];
	columns[SAMPLES_COLUMN].title = table->report->show_samples ? "Samples" : NULL;
	for (size_t i = 0; i < count && !table->event->latency.count; i++)
		if (i == WAIT_COLUMN || columns[i].group)
			columns[i].left_out |= BIT(FORMAT_TABLE);
	/* A column of objects has the label already. */
	if (!table->event->cost.type_only || mem_order_has(order, MEM_OBJECT) ||
	    !(mem_order_has(order, MEM_FIELD) || mem_order_has(order, MEM_TYPE)))
		columns[TYPE_ONLY_COLUMN].left_out = BIT(FORMAT_TABLE);
	for (size_t i = 0; table->report->format != FORMAT_HTML && i < order->count; i++)
		columns[count++] = key_column(order->keys[i]);
	if (!table->view->has_traits)
		return count;
	for (size_t i = 0; i < TRAIT_COUNT; i++) {
		if (mem_order_has(order, mem_trait_keys[i]))
			continue;
		columns[count++] = key_column(mem_trait_keys[i]);
		columns[count++] = (struct table_column){ .name = shares[i], .kind = COLUMN_REAL };
	}
	columns[count++] = (struct table_column){ .name = "status" };
	return count;
}

static bool is_shown(const struct mem_table *table, enum overview_part part,
                     const struct mem_row *row)
{
	const struct mem_report *report = table->report;
	const struct mem_cost *whole = &table->event->cost;
	bool is_levels = report->is_overview && part == OVERVIEW_LEVELS;

	if (report->format == FORMAT_TABLE && row->values[0].gap == GAP_UNRESOLVED)
		return true;
	if (report->format == FORMAT_TABLE && report->is_overview && !is_levels &&
	    !report->has_percent_limit)
		return table->rows.count < TOP_ROWS;
	/* A page's chart has shares of all its rows. */
	return (report->format == FORMAT_HTML && is_levels) ||
	       percent_of(row->cost.period, whole->period) >= report->percent_limit ||
	       (whole->wait > 0 && 100 * row->cost.wait / whole->wait >= report->percent_limit);
}

struct pmukit_error *mem_table_build(struct mem_table *table, const struct mem_report *report,
                                     size_t view, uint32_t event)
{
	struct mem_row_span span = mem_view_rows(&report->profile.views[view], event);
	bool is_page = report->format == FORMAT_HTML;

	table->report = report;
	table->view = &report->profile.views[view];
	table->event = &report->profile.events.items[event];
	for (size_t i = 0; i < span.count; i++) {
		const struct mem_row *row = span.rows[i];

		/* The table of objects has these already. */
		if (report->is_overview && view == OVERVIEW_FIELDS && !row->values[1].name)
			continue;
		if (!is_shown(table, view, row))
			table->hidden += !is_page;
		else if (is_page && table->rows.count == MOST_PAGE_ROWS)
			table->hidden++;
		else
			TRY(vector_push(&table->rows, row));
	}
	table->table = (struct table){ .columns = table->columns,
		                       .column_count = choose_columns(table),
		                       .indent = 2,
		                       .fill = fill_row,
		                       .row_count = table->rows.count,
		                       .put_more = is_page ? put_page_keys : NULL,
		                       .context = table };
	return NULL;
}

struct pmukit_error *mem_put_totals(const struct mem_event *event, struct json_writer *json)
{
	AUTO_TABLE struct table totals = TABLE(measures);
	const uint64_t *outcomes = event->outcomes;

	json_put_string(json, "name", event->name);
	json_put_string(json, "method", method_names[event->method]);
	add_measures(&totals, event, &event->cost, &event->latency);
	TRY(table_put_row(&totals, 0, json));
	json_put_uint(json, "unfiltered_samples", event->unfiltered_samples);
	json_put_uint(json, "resolved", outcomes[RECOVERED_EXACT] + outcomes[RECOVERED_BASE]);
	json_put_uint(json, "object_only", outcomes[RECOVERED_BASE]);
	json_put_uint(json, "no_access", outcomes[RECOVERED_NO_ACCESS]);
	json_put_uint(json, "unresolved", outcomes[RECOVERED_UNKNOWN]);
	json_begin_object(json, "unresolved_causes");
	vector_for_each(cause, &event->causes)
		json_put_uint(json, cause->why, cause->samples);
	json_end_object(json);
	return NULL;
}
