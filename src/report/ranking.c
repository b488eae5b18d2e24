/* The order that perf's -F gives: by each field in turn, with the larger number first. */
#include "report/parts.h"

static int compare_field(const struct row_table *rows, unsigned field, const struct row *a,
                         const struct row *b)
{
	if (field == SHOWN_SAMPLES)
		return COMPARE(b->self.samples, a->self.samples);
	if (field == SHOWN_CHILDREN)
		return COMPARE(b->children_period, a->children_period);
	if (field >= SHOWN_OVERHEAD)
		return COMPARE(b->self.period, a->self.period);

	size_t column = 0;

	while (rows->order.keys[column] != field)
		column++;
	return key_value_compare(field, &rows->named->places, row_value(rows, a, column),
	                         row_value(rows, b, column));
}

int report_rank_rows(const struct report *report, const struct row *a, const struct row *b)
{
	const struct field_list *ranking = &report->settings.ranking;
	int order = 0;

	for (size_t i = 0; !order && i < ranking->count; i++)
		order = compare_field(&report->table, ranking->items[i], a, b);
	return order;
}

static int compare_rows(const void *left, const void *right, void *report)
{
	const struct row *a = left, *b = right;

	return COMPARE(a->event, b->event) ?: report_rank_rows(report, a, b);
}

void report_apply_ranking(struct report *report)
{
	if (report->settings.ranking.count && report->table.rows.count)
		qsort_r(report->table.rows.items, report->table.rows.count, sizeof(struct row),
		        compare_rows, report);
}
