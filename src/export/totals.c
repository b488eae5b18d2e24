#include "export/totals.h"

#include "base/scan.h"

/* The units that stat and the kernel's drivers give to events. */
static const struct base_unit {
	const char *name;
	enum scrape_family family;
	double factor;
} base_units[] = {
	{ "ns", FAMILY_SECONDS, 1e-9 }, { "msec", FAMILY_SECONDS, 1e-3 },
	{ "Joules", FAMILY_JOULES, 1 }, { "Bytes", FAMILY_BYTES, 1 },
	{ "MB", FAMILY_BYTES, 1e6 },    { "MiB", FAMILY_BYTES, 1 << 20 },
};

static const struct base_unit *base_unit_of(const struct count_row *row)
{
	array_for_each(unit, base_units)
		if (!row->event->snapshot && name_equal(unit->name, row->value.unit))
			return unit;
	return NULL;
}

void row_add_labels(const struct count_row *row, const struct text *cgroup_label,
                    struct text *labels)
{
	openmetrics_add_label(labels, row->metric ? "metric" : "event", row->value.name);
	if (cgroup_label->length)
		text_printf(labels, ",%s", cgroup_label->data);
	openmetrics_add_label(labels, "cpu", row->unit_label);
	if (row->metric || !base_unit_of(row))
		openmetrics_add_label(labels, "unit", row->value.unit);
}

void export_totals_free(struct export_totals *totals)
{
	vector_for_each(total, &totals->items)
		text_free(&total->labels);
	vector_free(&totals->items);
	intern_table_free(&totals->labels);
}

static struct pmukit_error *find_total(struct export_totals *totals, const struct count_row *row,
                                       const struct text *cgroup_label, struct export_total **total)
{
	AUTO_TEXT struct text labels = { 0 };
	uint32_t index;

	row_add_labels(row, cgroup_label, &labels);
	TRY(text_check(&labels));
	TRY(intern_add(&totals->labels, labels.data, labels.length, &index));
	if (index == totals->items.count) {
		TRY(vector_push(&totals->items, (struct export_total){ .labels = labels }));
		labels = (struct text){ 0 };
	}
	*total = &totals->items.items[index];
	return NULL;
}

static void add_row(struct export_total *total, const struct count_row *row)
{
	const struct base_unit *unit = base_unit_of(row);
	const struct count *count = &row->count;
	bool is_level = row->event->snapshot;

	total->is_current = true;
	total->family = is_level ? FAMILY_LEVEL : unit ? unit->family : FAMILY_EVENTS;
	total->scale = row->value.scale * (unit ? unit->factor : 1);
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

struct pmukit_error *export_totals_add(struct export_totals *totals, const struct results *interval,
                                       const struct text *cgroup_label)
{
	vector_for_each(total, &totals->items)
		total->is_current = false;
	vector_for_each(row, &interval->rows) {
		struct export_total *total;

		if (row->operand != NO_OPERAND)
			continue;
		TRY(find_total(totals, row, cgroup_label, &total));
		if (!total->is_current)
			add_row(total, row);
	}
	return NULL;
}

void export_totals_put(const struct export_totals *totals, struct scrape *scrape)
{
	vector_for_each(total, &totals->items) {
		if (!total->is_current)
			continue;
		if (total->has_value)
			scrape_add(scrape, total->family, &total->labels,
			           total->count * total->scale);
		scrape_add(scrape, FAMILY_ENABLED, &total->labels, total->enabled / 1e9);
		scrape_add(scrape, FAMILY_RUNNING, &total->labels, total->running / 1e9);
	}
}
