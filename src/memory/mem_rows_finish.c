#include "memory/mem_rows_cells.h"

#include "base/bisect.h"

/* The cells of one row that have one value of a trait. */
struct share_key {
	uint64_t row;
	const struct mem_value *value;
};

static void offer(struct mem_heaviest *heaviest, const struct mem_value *value, uint64_t period)
{
	if (!heaviest->value ||
	    (COMPARE(heaviest->period, period) ?: mem_value_compare(value, heaviest->value)) < 0)
		*heaviest = (struct mem_heaviest){ value, period };
}

static struct pmukit_error *find_heaviest(struct mem_view *view, enum mem_trait trait)
{
	AUTO(intern_table_free) struct intern_table keys = { 0 };
	AUTO_VECTOR VECTOR(uint64_t) periods = { 0 };

	vector_for_each(cell, &view->cells) {
		struct mem_row *row = &view->rows.items[cell->row];
		struct share_key key = { cell->row, cell->traits[trait] };
		uint64_t period = cell->period;
		uint32_t id;

		if (trait == TRAIT_FIELD &&
		    cell->traits[TRAIT_OBJECT] != row->traits[TRAIT_OBJECT].value)
			continue;
		if (period != row->cost.period) {
			TRY(intern_add(&keys, &key, sizeof(key), &id));
			while (periods.count <= id)
				TRY(vector_push(&periods, 0));
			period = periods.items[id] += period;
		}
		offer(&row->traits[trait], key.value, period);
	}
	return NULL;
}

struct ordering {
	size_t key_count;
	bool by_wait;
};

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct mem_row *a = *(const struct mem_row *const *)first;
	const struct mem_row *b = *(const struct mem_row *const *)second;
	const struct ordering *ordering = context;
	int order = COMPARE(a->event, b->event);

	if (!order && ordering->by_wait)
		order = COMPARE(b->cost.wait, a->cost.wait);
	order = order ?: COMPARE(b->cost.period, a->cost.period);
	for (size_t i = 0; !order && i < ordering->key_count; i++)
		order = mem_value_compare(&a->values[i], &b->values[i]);
	return order;
}

struct pmukit_error *mem_view_finish(struct mem_view *view, bool by_wait)
{
	struct ordering ordering = { view->order.count, by_wait };

	intern_table_free(&view->cell_keys);
	for (enum mem_trait trait = 0; view->has_traits && trait < TRAIT_COUNT; trait++)
		TRY(find_heaviest(view, trait));
	vector_free(&view->cells);
	vector_for_each(row, &view->rows) {
		row->latency = latency_summarize(&row->latencies);
		latency_free(&row->latencies);
		TRY(vector_push(&view->sorted, row));
	}
	if (view->sorted.count)
		qsort_r(view->sorted.items, view->sorted.count, sizeof(*view->sorted.items),
		        compare_rows, &ordering);
	return NULL;
}

struct mem_row_span mem_view_rows(const struct mem_view *view, uint32_t event)
{
	size_t first = vector_partition(row, &view->sorted, (*row)->event < event);
	size_t end = vector_partition(row, &view->sorted, (*row)->event <= event);

	return (struct mem_row_span){ first < end ? &view->sorted.items[first] : NULL,
		                      end - first };
}
