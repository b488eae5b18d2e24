#include "report/diff.h"

#include "output/escape.h"
#include "output/number.h"
#include "perfdata/thread_state.h"
#include <inttypes.h>
#include <math.h>

#define UNNAMED "[no symbol]"
#define ONLY_JSON (~BIT(FORMAT_JSON))

static const struct table_column change_columns[] = {
	{ .name = "event", .left_out = BIT(FORMAT_JSON) },
	{ .name = "dso", .is_optional = true },
	{ .name = "symbol", .is_optional = true },
	{ .name = "samples_before", .kind = COLUMN_INTEGER, .left_out = ONLY_JSON },
	{ .name = "samples_after", .kind = COLUMN_INTEGER, .left_out = ONLY_JSON },
	{ "Before", .name = "period_before", .kind = COLUMN_INTEGER },
	{ "After", .name = "period_after", .kind = COLUMN_INTEGER },
	{ "Change", .name = "change", .kind = COLUMN_INTEGER },
	{ "", .right_aligned = true },
	{ .name = "sampling_error", .kind = COLUMN_REAL },
	{ "Share before", .name = "percent_before", .kind = COLUMN_PERCENT, .csv_decimals = 4,
	  .is_optional = true },
	{ "after", .name = "percent_after", .kind = COLUMN_PERCENT, .csv_decimals = 4,
	  .is_optional = true },
	{ "Shared Object", .width_limit = 24 },
	{ .title = "Symbol" },
	{ .name = "state", .is_optional = true }, /* Only for wall time. */
};

static struct table new_table(const struct event_change *event)
{
	struct table table = TABLE(change_columns);

	table.column_count -= !event->is_wall_time;
	return table;
}

/* With no symbol, the row of the totals. */
static void add_change(struct table *table, const struct event_change *event,
                       const struct symbol_change *symbol)
{
	const struct weight *weights = symbol ? symbol->weights : event->totals;
	double change = change_of(weights), error = sampling_error(weights, event->totals);

	table_add_static(table, event->name);
	table_add_static(table, symbol ? symbol->dso : NULL);
	table_add_static(table, symbol ? symbol->symbol ?: UNNAMED : NULL);
	table_add_uint(table, weights[BEFORE].samples);
	table_add_uint(table, weights[AFTER].samples);
	table_add_uint(table, weights[BEFORE].period);
	table_add_uint(table, weights[AFTER].period);
	table_add_int(table, (int64_t)(weights[AFTER].period - weights[BEFORE].period));
	table_show(table, "%s%+.0f", fabs(change) <= error ? "~ " : "", change);
	if (weights[BEFORE].period)
		table_printf(table, "%+.1f%%", 100 * change / (double)weights[BEFORE].period);
	else
		table_add_static(table, weights[AFTER].period ? "new" : "");
	table_add_real(table, round(error));
	for (int side = BEFORE; side <= AFTER; side++) {
		table_add_real(table,
		               symbol ? percent_of(weights[side].period, event->totals[side].period)
		                      : NAN);
		if (!symbol)
			table_show(table, "%s", "");
	}
	table_add_static(table, symbol ? symbol->dso : "");
	if (symbol && symbol->state)
		table_printf(table, "[%c] %s [%s]", symbol->mode, symbol->symbol ?: UNNAMED,
		             symbol->state);
	else if (symbol)
		table_printf(table, "[%c] %s", symbol->mode, symbol->symbol ?: UNNAMED);
	else
		table_add_static(table, "[total]");
	if (event->is_wall_time)
		table_add_static(table, symbol ? symbol->state ?: thread_state_name(THREAD_RUNNING)
		                               : NULL);
}

static void fill_change(struct table *table, size_t row)
{
	const struct event_change *event = table->context;

	add_change(table, event, &event->symbols.items[row]);
}

static struct table all_changes(struct event_change *event)
{
	struct table table = new_table(event);

	table.fill = fill_change;
	table.row_count = event->symbols.count;
	table.context = event;
	return table;
}

static struct pmukit_error *print_changes(const struct event_change *event, size_t limit,
                                          const struct output *output)
{
	AUTO_TABLE struct table table = new_table(event);
	FILE *out = output->stream;

	fputs("# Event '", out);
	print_visible(out, event->name);
	fprintf(out,
	        "': %" PRIu64 " and %" PRIu64
	        " samples. ~ marks a change within the sampling error.\n",
	        event->totals[BEFORE].samples, event->totals[AFTER].samples);
	add_change(&table, event, NULL);
	for (size_t i = 0; i < MIN(event->symbols.count, limit); i++)
		add_change(&table, event, &event->symbols.items[i]);
	TRY(table_write(&table, output));
	if (event->symbols.count > limit)
		fprintf(out, "# and %zu smaller changes: see --limit\n",
		        event->symbols.count - limit);
	putc('\n', out);
	return NULL;
}

static struct pmukit_error *put_changes(const struct difference *difference,
                                        const struct notices *notices, FILE *out)
{
	struct json_writer json = { .out = out };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "events");
	vector_for_each(event, &difference->events) {
		AUTO_TABLE struct table totals = new_table(event);
		AUTO_TABLE struct table rows = all_changes(event);

		add_change(&totals, event, NULL);
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", event->name);
		TRY(table_put_row(&totals, 0, &json));
		TRY(table_put_rows(&rows, &json, "rows"));
		json_end_object(&json);
	}
	json_end_array(&json);
	notices_put(notices, &json);
	json_end_object(&json);
	return NULL;
}

struct pmukit_error *difference_write(const struct difference *difference, size_t limit,
                                      const struct notices *notices, const struct output *output)
{
	if (output->format == FORMAT_JSON)
		return put_changes(difference, notices, output->stream);
	vector_for_each(event, &difference->events) {
		AUTO_TABLE struct table rows = all_changes(event);

		rows.no_header = event > difference->events.items;
		TRY(output->format == FORMAT_CSV ? table_write(&rows, output)
		                                 : print_changes(event, limit, output));
	}
	return NULL;
}
