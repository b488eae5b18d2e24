/* A row for each thing that grew in a spike. */
#include "report/parts.h"

#include "base/clock.h"

enum {
	FIRST_KEY = 7
};

static void add_seconds(struct table *table, uint64_t time, bool is_shown)
{
	table_add_real(table, (double)time / SECOND);
	if (!is_shown)
		table_show(table, "%s", "");
}

static void add_row(struct table *table, const struct report *report, const struct spike *spike,
                    const struct grown_row *row)
{
	const struct sort_order *order = &report->settings.order;
	char buffer[KEY_TEXT_SIZE];

	table_add_static(table, report->named.events.items[spike->event].name);
	add_seconds(table, spike->from, row == spike->rows);
	add_seconds(table, spike->until, row == spike->rows);
	table_add_real(table, percent_of(row->period, spike->period));
	table_add_real(table, percent_of(row->usual, spike->period));
	table_add_uint(table, row->period);
	table_add_uint(table, row->usual);
	for (size_t i = 0; i < order->count; i++)
		table_add(table, key_value_text(order->keys[i], &report->named.places,
		                                key_value_of_stack(order->keys[i], &report->named,
		                                                   row->example),
		                                buffer));
}

struct pmukit_error *report_write_spikes(const struct report *report, const struct output *output)
{
	const struct sort_order *order = &report->settings.order;
	struct table_column columns[FIRST_KEY + KEY_COUNT] = {
		{ report->named.events.count > 1 ? "Event" : NULL, .name = "event" },
		{ "From", .name = "from", .kind = COLUMN_REAL, .decimals = 3 },
		{ "Until", .name = "until", .kind = COLUMN_REAL, .decimals = 3 },
		{ "Share", .name = "percent", .kind = COLUMN_PERCENT },
		{ "Usual", .name = "usual_percent", .kind = COLUMN_PERCENT },
		{ .name = "period", .kind = COLUMN_INTEGER },
		{ .name = "usual_period", .kind = COLUMN_INTEGER },
	};
	AUTO_TABLE struct table table = { .columns = columns,
		                          .column_count = FIRST_KEY + order->count,
		                          .name = "spikes",
		                          .notices = report->notices,
		                          .fits_terminal = true };

	for (size_t i = 0; i < order->count; i++)
		columns[FIRST_KEY + i] = (struct table_column){
			sort_key_in(order->keys[i], &report->named).title,
			.name = sort_key_in(order->keys[i], &report->named).name
		};
	vector_for_each(spike, &report->spikes)
		for (size_t i = 0; i < spike->row_count; i++)
			add_row(&table, report, spike, &spike->rows[i]);
	return table_write(&table, output);
}
