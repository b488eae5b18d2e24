#include "serve/totals.h"

#include "base/scan.h"

/* The units that stat and the kernel's drivers give to events. */
static const struct base_unit {
	const char *name;
	enum family family;
	double factor;
} base_units[] = {
	{ "ns", FAMILY_SECONDS, 1e-9 }, { "msec", FAMILY_SECONDS, 1e-3 },
	{ "Joules", FAMILY_JOULES, 1 }, { "Bytes", FAMILY_BYTES, 1 },
	{ "MB", FAMILY_BYTES, 1e6 },    { "MiB", FAMILY_BYTES, 1 << 20 },
};

static const struct base_unit *base_unit_of(const struct count_row *row)
{
	array_for_each(unit, base_units)
		if (!row->event->snapshot && name_equal(unit->name, row->scale_unit))
			return unit;
	return NULL;
}

void row_add_labels(const struct count_row *row, const struct text *cgroup_label,
                    struct text *labels)
{
	openmetrics_add_label(labels, row->metric ? "metric" : "event", row->name);
	if (cgroup_label->length)
		text_printf(labels, ",%s", cgroup_label->data);
	openmetrics_add_label(labels, "cpu", row->unit_label);
	if (row->metric)
		openmetrics_add_label(labels, "unit", row->metric->metric->unit);
	else if (!base_unit_of(row))
		openmetrics_add_label(labels, "unit", row->scale_unit);
}

void totals_free(struct totals *totals)
{
	vector_for_each(total, &totals->items)
		text_free(&total->labels);
	vector_free(&totals->items);
	intern_table_free(&totals->labels);
}

static struct pmukit_error *find_total(struct totals *totals, const struct count_row *row,
                                       const struct text *cgroup_label, struct total **total)
{
	AUTO_TEXT struct text labels = { 0 };
	uint32_t index;

	row_add_labels(row, cgroup_label, &labels);
	TRY(text_check(&labels));
	TRY(intern_add(&totals->labels, labels.data, labels.length, &index));
	if (index == totals->items.count) {
		TRY(vector_push(&totals->items, (struct total){ .labels = labels }));
		labels = (struct text){ 0 };
	}
	*total = &totals->items.items[index];
	return NULL;
}

static void add_row(struct total *total, const struct count_row *row)
{
	const struct base_unit *unit = base_unit_of(row);
	const struct count *count = &row->count;
	bool is_level = row->event->snapshot;

	total->is_current = true;
	total->family = is_level ? FAMILY_LEVEL : unit ? unit->family : FAMILY_EVENTS;
	total->scale = row->scale * (unit ? unit->factor : 1);
	total->enabled += (double)count->enabled;
	total->running += (double)count->running;
	if (count_has_value(count)) {
		total->count = (double)count_total(count) + (is_level ? 0 : total->count);
		total->has_value = true;
	} else if (is_level || count->status == COUNT_UNAVAILABLE) {
		total->has_value = false;
	} else if (!count->enabled) {
		/* A cgroup that was on no CPU really did cause no events. */
		total->has_value = true;
	}
}

struct pmukit_error *totals_add(struct totals *totals, const struct results *interval,
                                const struct text *cgroup_label)
{
	vector_for_each(total, &totals->items)
		total->is_current = false;
	vector_for_each(row, &interval->rows) {
		struct total *total;

		if (row->operand != NO_OPERAND)
			continue;
		TRY(find_total(totals, row, cgroup_label, &total));
		if (!total->is_current)
			add_row(total, row);
	}
	return NULL;
}

void totals_export(const struct totals *totals, struct page *page)
{
	vector_for_each(total, &totals->items) {
		if (!total->is_current)
			continue;
		if (total->has_value)
			page_add(page, total->family, &total->labels, total->count * total->scale);
		page_add(page, FAMILY_ENABLED, &total->labels, total->enabled / 1e9);
		page_add(page, FAMILY_RUNNING, &total->labels, total->running / 1e9);
	}
}
