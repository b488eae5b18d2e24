#include "serve/recent.h"

#include "serve/totals.h"

void recent_free(struct recent *recent)
{
	free(recent->counts);
	*recent = (struct recent){ 0 };
}

struct pmukit_error *recent_slide(struct recent *recent, size_t length, struct results *results)
{
	size_t row_count = results->rows.count, newest = recent->intervals_seen++ % length;

	if (!recent->counts)
		TRY_ALLOC(recent->counts = calloc(length * row_count, sizeof(*recent->counts)));
	for (size_t i = 0; i < row_count; i++) {
		struct count_row *row = &results->rows.items[i];
		struct count *ring = recent->counts + i * length;

		ring[newest] = row->count;
		if (row->event->snapshot)
			continue;
		for (size_t interval = 0; interval < length; interval++)
			if (interval != newest)
				count_add(&row->count, &ring[interval]);
		row->values = (struct series){ 0 };
		if (count_has_value(&row->count)) {
			series_add(&row->values, (double)count_total(&row->count));
			row->reason = NULL;
		}
	}
	return NULL;
}

static void add_status(struct page *page, enum family family, struct text *labels,
                       const char *status, const struct count_row *row)
{
	openmetrics_add_label(labels, "status", status);
	openmetrics_add_label(labels, "reason", row->reason ? row->reason : row->note);
	page_add(page, family, labels, 1);
}

static void export_event(const struct count_row *row, struct text *labels, struct page *page)
{
	const struct count *count = &row->count;

	if (count_has_value(count) || (count->status == COUNT_NEVER_RAN && count->enabled))
		page_add(page, FAMILY_COVERAGE, labels, count_coverage(count));
	add_status(page, FAMILY_STATUS, labels, count_status_name(count->status), row);
}

static void export_metric(const struct count_row *row, struct text *labels, struct page *page)
{
	const struct metric_line *line = row->metric;

	if (line->result.status == METRIC_OK) {
		page_add(page, FAMILY_METRIC, labels, line->result.value);
		page_add(page, FAMILY_METRIC_COVERAGE, labels, line->coverage);
	}
	add_status(page, FAMILY_METRIC_STATUS, labels, metric_line_status(line), row);
}

struct pmukit_error *recent_export(const struct results *results, const struct text *cgroup_label,
                                   struct page *page)
{
	AUTO(intern_table_free) struct intern_table seen = { 0 };

	vector_for_each(row, &results->rows) {
		AUTO_TEXT struct text labels = { 0 };
		size_t known = seen.keys.count;
		uint32_t index;

		row_add_labels(row, cgroup_label, &labels);
		TRY(text_check(&labels));
		TRY(intern_add(&seen, labels.data, labels.length, &index));
		if (index == known)
			(row->metric ? export_metric : export_event)(row, &labels, page);
	}
	return NULL;
}
