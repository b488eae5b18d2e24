/* How much of each row's own cost fell in the kernel, and how much in user code. */
#include "report/parts.h"

struct pmukit_error *report_split_modes(struct report *report)
{
	const struct row_table *table = &report->table;
	const struct named_stacks *named = &report->named;
	AUTO(intern_table_free) struct intern_table rows = { 0 };
	uint32_t row;

	TRY_ALLOC(report->modes = calloc(table->rows.count + 1, sizeof(*report->modes)));
	vector_for_each(each, &table->rows)
		TRY(intern_add(&rows, (uint32_t[]){ each->context, table->site_groups[each->site] },
		               2 * sizeof(uint32_t), &row));
	for (uint32_t context = 0, at = 0; at < named->stacks.count; at++) {
		const struct named_stack *stack =
			&named->stacks.items[table->stacks_by_context[at]];
		uint32_t place = named->places.sites.items[stack->own_site].place;
		char mode = named->places.places.items[place].mode;

		while (at >= table->context_starts[context + 1])
			context++;
		if (!intern_find(&rows,
		                 (uint32_t[]){ context, table->site_groups[stack->own_site] },
		                 2 * sizeof(uint32_t), &row))
			continue;
		report->modes[row].kernel += mode == 'k' ? stack->period : 0;
		report->modes[row].user += mode == '.' ? stack->period : 0;
	}
	return NULL;
}
