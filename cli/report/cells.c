/* Values as text. */
#include "report.h"

#include "base/clock.h"
#include "output/escape.h"
#include <inttypes.h>

#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

uint64_t report_base(const struct report *report, uint32_t event)
{
	const struct event_total *named = &report->named.events.items[event];

	return report->settings.is_relative ? named->kept.period : named->whole.period;
}

struct row_span report_rows(const struct report *report, uint32_t event)
{
	return row_table_span(&report->table, event,
	                      (double)report_base(report, event) * report->settings.percent_limit /
	                              100);
}

const struct place *cell_place(const struct row_table *table, const struct row *row, size_t column)
{
	return sort_key_facts[table->order.keys[column]].kind == VALUE_PLACE
	               ? &table->named->places.places.items[row_value(table, row, column)]
	               : NULL;
}

const char *cell_text(const struct row_table *table, const struct row *row, size_t column,
                      char buffer[CELL_BUFFER_SIZE])
{
	const struct place *place = cell_place(table, row, column);
	uint64_t value = row_value(table, row, column);

	switch (sort_key_facts[table->order.keys[column]].kind) {
	case VALUE_NAME:
		return name_of_id(&table->named->places, value);
	case VALUE_FLAG:
		return value ? "Y" : "N";
	case VALUE_PLACE:
		if (place->raw_name)
			return place_name(place);
		snprintf(buffer, CELL_BUFFER_SIZE, "0x%016" PRIx64, place->address);
		break;
	case VALUE_NUMBER:
		snprintf(buffer, CELL_BUFFER_SIZE, "%" PRId64, (int64_t)value);
		break;
	case VALUE_TIME:
		snprintf(buffer, CELL_BUFFER_SIZE, "%" PRIu64 ".%0*" PRIu64, value / SECOND,
		         value % 1000 ? 9 : 6, value % SECOND / (value % 1000 ? 1 : 1000));
		break;
	}
	return buffer;
}

void print_percent(const struct terminal *terminal, int width, double percent)
{
	bool has_color = terminal->has_color && percent > WARM_PERCENT;

	if (has_color)
		fputs(percent >= HOT_PERCENT ? COLOR_RED : COLOR_GREEN, stdout);
	printf("%*.2f%%", MAX(width - 1, 0), percent);
	if (has_color)
		fputs(COLOR_RESET, stdout);
}
