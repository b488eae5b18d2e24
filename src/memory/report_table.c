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

/* Any key's value in the form of a label. Its name may be in the buffer. */
static struct access_label value_of(const struct mem_view *view, const struct mem_row *row,
                                    size_t column, char buffer[KEY_TEXT_SIZE])
{
	const struct place_table *places = &view->table.named->places;
	enum sort_key key = view->order.keys[column];
	uint64_t value = row_value(&view->table, row->row, column);

	if (sort_key_facts[key].kind == VALUE_LABEL)
		return *label_of_id(places, value);
	if (sort_key_facts[key].kind != VALUE_NUMBER)
		return (struct access_label){ .name = key_value_text(key, places, value, buffer) };
	return (int64_t)value < 0 ? (struct access_label){ .gap = GAP_UNKNOWN }
	                          : (struct access_label){ .number = value };
}

static bool is_hex(enum sort_key key)
{
	return key == KEY_PAGE || key == KEY_CACHELINE || key == KEY_ADDRESS;
}

const char *mem_key_title(enum sort_key key)
{
	return key == KEY_SRCLINE ? "Source line" : sort_key_facts[key].title;
}

/* A value that is missing is a word for the cause. */
static const char *value_text(enum sort_key key, const struct access_label *value,
                              char buffer[NUMBER_SIZE])
{
	static const char *const gaps[] = { [GAP_UNRESOLVED] = "[unresolved]",
		                            [GAP_NO_ACCESS] = "[no access]",
		                            [GAP_BASE_ONLY] = "[object only]",
		                            [GAP_TYPE_ONLY] = "[type only]" };

	if (value->gap == GAP_UNKNOWN)
		return key == KEY_OBJECT                     ? "[unknown]"
		       : key == KEY_FIELD || key == KEY_TYPE ? "-"
		                                             : "N/A";
	if (value->gap || value->name)
		return value->name ?: gaps[value->gap];
	snprintf(buffer, NUMBER_SIZE, is_hex(key) ? "0x%" PRIx64 : "%" PRIu64, value->number);
	return buffer;
}

const char *mem_value_text(const struct mem_view *view, const struct mem_row *row, size_t column,
                           char buffer[NUMBER_SIZE])
{
	struct access_label value = value_of(view, row, column, buffer);

	return value_text(view->order.keys[column], &value, buffer);
}

static void add_value(struct table *table, enum output_format format, enum sort_key key,
                      const struct access_label *value)
{
	char buffer[NUMBER_SIZE];

	if (value->gap &&
	    (format == FORMAT_JSON || (format == FORMAT_CSV && value->gap == GAP_UNKNOWN)))
		table_add_missing(table);
	else if (value->gap || value->name)
		table_add(table, value_text(key, value, buffer));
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
	const struct sort_order *order = &table->view->order;
	const struct mem_row *row = table->rows.items[index];
	const struct place_table *places = &table->view->table.named->places;
	char buffer[KEY_TEXT_SIZE];

	add_measures(cells, table->event, &row->cost, &row->latency);
	for (size_t i = 0; table->report->format != FORMAT_HTML && i < order->count; i++) {
		struct access_label value = value_of(table->view, row, i, buffer);

		add_value(cells, table->report->format, order->keys[i], &value);
	}
	if (!table->view->has_traits)
		return;
	for (size_t i = 0; i < TRAIT_COUNT; i++) {
		const struct mem_heaviest *trait = &row->traits[i];
		const struct access_label *label = label_of_id(places, trait->label);

		if (sort_order_has(order, mem_trait_keys[i]))
			continue;
		add_value(cells, FORMAT_JSON, mem_trait_keys[i], label);
		table_add_real(cells,
		               label->gap ? NAN : (double)trait->period / (double)row->cost.period);
	}
	table_add_static(cells,
	                 statuses[label_of_id(places, row->traits[TRAIT_OBJECT].label)->gap]);
}

static void put_page_keys(const struct table *cells, size_t index, struct json_writer *json)
{
	const struct mem_table *table = cells->context;
	const struct sort_order *order = &table->view->order;
	char buffer[NUMBER_SIZE];

	json_begin_array(json, "keys");
	for (size_t i = 0; i < order->count; i++) {
		struct access_label value =
			value_of(table->view, table->rows.items[index], i, buffer);

		json_put_string(json, NULL, value_text(order->keys[i], &value, buffer));
	}
	json_end_array(json);
}

static struct table_column key_column(enum sort_key key)
{
	const struct sort_key_facts *facts = &sort_key_facts[key];
	enum column_kind other =
		facts->kind == VALUE_NUMBER || key == KEY_WEIGHT ? COLUMN_INTEGER : COLUMN_TEXT;

	return (struct table_column){ mem_key_title(key), .width_limit = WIDEST_NAME,
		                      .name = facts->name,
		                      .kind = is_hex(key) ? COLUMN_HEX : other };
}

static size_t choose_columns(struct mem_table *table)
{
	static const char *const titles[] = { [ACCESS_HARDWARE] = "Accesses",
		                              [ACCESS_TIMER] = "Est. time",
		                              [ACCESS_FIRST_TOUCH] = "Touches" };
	static const char *const shares[] = { "object_share", "field_share", "level_share" };
	const struct sort_order *order = &table->view->order;
	struct table_column *columns = table->columns;
	size_t count = ARRAY_SIZE(measures);

	memcpy(columns, measures, sizeof(measures));
	columns[PERCENT_COLUMN].title = titles[table->event->method];
	columns[SAMPLES_COLUMN].title = table->report->show_samples ? "Samples" : NULL;
	for (size_t i = 0; i < count && !table->event->latency.count; i++)
		if (i == WAIT_COLUMN || columns[i].group)
			columns[i].left_out |= BIT(FORMAT_TABLE);
	/* A column of objects has the label already. */
	if (!table->event->cost.type_only || sort_order_has(order, KEY_OBJECT) ||
	    !(sort_order_has(order, KEY_FIELD) || sort_order_has(order, KEY_TYPE)))
		columns[TYPE_ONLY_COLUMN].left_out = BIT(FORMAT_TABLE);
	for (size_t i = 0; table->report->format != FORMAT_HTML && i < order->count; i++)
		columns[count++] = key_column(order->keys[i]);
	if (!table->view->has_traits)
		return count;
	for (size_t i = 0; i < TRAIT_COUNT; i++) {
		if (sort_order_has(order, mem_trait_keys[i]))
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
	char buffer[KEY_TEXT_SIZE];

	if (report->format == FORMAT_TABLE &&
	    value_of(table->view, row, 0, buffer).gap == GAP_UNRESOLVED)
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
	char buffer[KEY_TEXT_SIZE];

	table->report = report;
	table->view = &report->profile.views[view];
	table->event = &report->profile.events.items[event];
	for (size_t i = 0; i < span.count; i++) {
		const struct mem_row *row = span.rows[i];

		/* The table of objects has these already. */
		if (report->is_overview && view == OVERVIEW_FIELDS &&
		    !value_of(table->view, row, 1, buffer).name)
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
