/* The row engine groups the cells, and here each row gets their cost, latency and traits. */
#include "memory/mem_rows.h"

#include "base/bisect.h"
#include "base/radix_sort.h"

struct row_cell {
	uint64_t row;
	uint32_t cell;
};

struct row_cells VECTOR_OF(struct row_cell);

static uint32_t trait_of(const struct named_stacks *named, enum mem_trait trait, uint32_t cell)
{
	return key_value_of_stack(mem_trait_keys[trait], named, &named->stacks.items[cell]);
}

/* `periods` has a zero for each label, and is left so. */
static void find_heaviest(struct mem_row *row, const struct named_stacks *named,
                          const struct row_cells *cells, enum mem_trait trait, uint64_t *periods)
{
	struct mem_heaviest *heaviest = &row->traits[trait];
	bool is_first = true;

	vector_for_each(member, cells) {
		uint32_t label = trait_of(named, trait, member->cell);

		if (trait == TRAIT_FIELD &&
		    trait_of(named, TRAIT_OBJECT, member->cell) != row->traits[TRAIT_OBJECT].label)
			continue;
		periods[label] += named->stacks.items[member->cell].period;
		if (is_first || (COMPARE(heaviest->period, periods[label])
		                         ?: key_value_compare(mem_trait_keys[trait], &named->places,
		                                              label, heaviest->label)) < 0)
			*heaviest = (struct mem_heaviest){ label, periods[label] };
		is_first = false;
	}
	vector_for_each(member, cells)
		periods[trait_of(named, trait, member->cell)] = 0;
}

static struct pmukit_error *add_up(struct mem_row *row, const struct mem_profile *profile,
                                   const struct row_cells *cells)
{
	AUTO(latency_free) struct latency latencies = { 0 };

	vector_for_each(member, cells) {
		const struct mem_cell *cell = &profile->cells.items[member->cell];

		row->cost.samples += cell->cost.samples;
		row->cost.period += cell->cost.period;
		row->cost.type_only += cell->cost.type_only;
		row->cost.wait += cell->cost.wait;
		TRY(latency_add_all(&latencies, &cell->latencies));
	}
	row->latency = latency_summarize(&latencies);
	return NULL;
}

static struct pmukit_error *group_cells(struct mem_view *view, const struct named_stacks *named,
                                        struct row_cells *cells)
{
	AUTO_FREE uint32_t *rows = calloc(named->stacks.count + 1, sizeof(*rows));

	TRY_ALLOC(rows);
	TRY(row_table_group(&view->table, named, &view->order, false, rows));
	for (uint32_t cell = 0; cell < named->stacks.count; cell++)
		TRY(vector_push(cells, (struct row_cell){ rows[cell], cell }));
	return vector_radix_sort(cells);
}

static struct pmukit_error *sort_rows(struct mem_view *view, bool by_wait)
{
	size_t count = view->table.rows.count;
	AUTO_FREE uint32_t *indexes = calloc(count + 1, sizeof(*indexes));
	AUTO_FREE double *waits = calloc(count + 1, sizeof(*waits));

	TRY_ALLOC(indexes && waits);
	for (size_t i = 0; i < count; i++)
		waits[i] = view->rows[i].cost.wait;
	TRY(row_table_find_order(&view->table, by_wait ? waits : NULL, indexes));
	for (size_t i = 0; i < count; i++)
		TRY(vector_push(&view->sorted, &view->rows[indexes[i]]));
	return NULL;
}

struct pmukit_error *mem_view_build(struct mem_view *view, const struct mem_profile *profile,
                                    bool by_wait)
{
	const struct named_stacks *named = &profile->namer.named;
	AUTO_FREE uint64_t *periods = calloc(named->places.labels.keys.count + 1, sizeof(*periods));
	AUTO_VECTOR struct row_cells cells = { 0 };
	size_t first = 0;

	TRY_ALLOC(periods);
	TRY(group_cells(view, named, &cells));
	TRY_ALLOC(view->rows = calloc(view->table.rows.count + 1, sizeof(*view->rows)));
	for (size_t i = 0; i < view->table.rows.count; i++) {
		struct mem_row *row = &view->rows[i];

		row->row = &view->table.rows.items[i];

		const struct row_cells own = { cells.items + first, row->row->stack_count, 0 };

		TRY(add_up(row, profile, &own));
		for (enum mem_trait trait = 0; view->has_traits && trait < TRAIT_COUNT; trait++)
			find_heaviest(row, named, &own, trait, periods);
		first += own.count;
	}
	return sort_rows(view, by_wait);
}

struct mem_row_span mem_view_rows(const struct mem_view *view, uint32_t event)
{
	size_t first = vector_partition(row, &view->sorted, (*row)->row->event < event);
	size_t end = vector_partition(row, &view->sorted, (*row)->row->event <= event);

	return (struct mem_row_span){ first < end ? &view->sorted.items[first] : NULL,
		                      end - first };
}
