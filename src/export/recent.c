#include "export/recent.h"

#include "export/totals.h"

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
			row->value.reason = NULL;
		}
	}
	return NULL;
}

static void export_row(const struct count_row *row, struct text *labels, struct scrape *scrape)
{
	const struct pmukit_value *value = &row->value;

	if (row->metric && value_exists(value))
		scrape_add(scrape, FAMILY_METRIC, labels, value->value);
	if (value_exists(value) || (value->status == PMUKIT_NEVER_RAN && row->count.enabled))
		scrape_add(scrape, row->metric ? FAMILY_METRIC_COVERAGE : FAMILY_COVERAGE, labels,
		           value->coverage);
	openmetrics_add_label(labels, "status", pmukit_status_name(value->status));
	openmetrics_add_label(labels, "reason", row->cause ?: value->note);
	scrape_add(scrape, row->metric ? FAMILY_METRIC_STATUS : FAMILY_STATUS, labels, 1);
}

struct pmukit_error *recent_export(const struct results *results, const struct text *cgroup_label,
                                   struct scrape *scrape)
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
			export_row(row, &labels, scrape);
	}
	return NULL;
}
