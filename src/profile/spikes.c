#include "profile/spikes.h"

#include <math.h>

#define MOST_SPIKES_AN_EVENT 5
#define DEVIATIONS 5
#define MEDIAN_DEVIATION_TO_STANDARD 1.4826
#define LEAST_SHARE_OF_SLICE 0.1

/* A row's weight in one slice. */
struct row_slice {
	uint64_t slice;
	uint32_t row;
	struct weight weight;
	const struct named_stack *example;
	uint64_t usual, growth;
};

struct row_slices VECTOR_OF(struct row_slice);

static int compare_by_row(const void *left, const void *right)
{
	const struct row_slice *a = left, *b = right;

	return COMPARE(a->row, b->row) ?: COMPARE(a->slice, b->slice);
}

static int compare_by_slice(const void *left, const void *right)
{
	const struct row_slice *a = left, *b = right;

	return COMPARE(a->slice, b->slice) ?: COMPARE(a->row, b->row);
}

static int compare_numbers(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* By row, and then by slice. */
static struct pmukit_error *add_up(const struct named_stacks *named, struct stack_span stacks,
                                   const struct sort_order *order, struct row_slices *cells)
{
	AUTO(intern_table_free) struct intern_table rows = { 0 };
	uint64_t values[KEY_COUNT];
	size_t kept = 0;

	vector_for_each(stack, &stacks) {
		struct row_slice cell = { .slice = stack->time,
			                  .weight = { stack->samples, stack->period },
			                  .example = stack };

		for (size_t i = 0; i < order->count; i++)
			values[i] = key_value_of_stack(order->keys[i], named, stack);
		TRY(intern_add(&rows, values, order->count * sizeof(*values), &cell.row));
		TRY(vector_push(cells, cell));
	}
	vector_sort(cells, compare_by_row);
	vector_for_each(cell, cells) {
		if (kept && !compare_by_row(&cells->items[kept - 1], cell))
			weight_add(&cells->items[kept - 1].weight, cell->weight.samples,
			           cell->weight.period);
		else
			cells->items[kept++] = *cell;
	}
	cells->count = kept;
	return NULL;
}

/* Of `slices` numbers: those given, which it sorts, and `other` for all the rest. */
static uint64_t median_with(uint64_t *numbers, size_t count, uint64_t other, uint64_t slices)
{
	uint64_t middle = slices / 2, below = 0;

	qsort(numbers, count, sizeof(*numbers), compare_numbers);
	while (below < count && numbers[below] < other)
		below++;
	if (middle < below)
		return numbers[middle];
	return middle < below + (slices - count) ? other : numbers[middle - (slices - count)];
}

static void find_growth(struct row_slice *cells, size_t count, uint64_t slices, uint64_t *scratch,
                        bool is_sampled)
{
	struct weight total = { 0 };

	for (size_t i = 0; i < count; i++) {
		scratch[i] = cells[i].weight.period;
		weight_add(&total, cells[i].weight.samples, cells[i].weight.period);
	}

	uint64_t usual = median_with(scratch, count, 0, slices);

	for (size_t i = 0; i < count; i++)
		scratch[i] = MAX(scratch[i], usual) - MIN(scratch[i], usual);

	double varies =
		MEDIAN_DEVIATION_TO_STANDARD * (double)median_with(scratch, count, usual, slices);
	/* A count of samples varies by its square root. */
	double one_sample = is_sampled ? (double)total.period / (double)total.samples : 0;
	double limit = (double)usual +
	               DEVIATIONS * MAX(varies, sqrt(one_sample * ((double)usual + one_sample)));

	for (size_t i = 0; i < count; i++) {
		cells[i].usual = usual;
		cells[i].growth =
			(double)cells[i].weight.period > limit ? cells[i].weight.period - usual : 0;
	}
}

static uint64_t growth_of(const struct grown_row *row)
{
	return row->period - MIN(row->period, row->usual);
}

static void offer_row(struct spike *spike, struct grown_row row)
{
	size_t at = spike->row_count;

	for (; at && growth_of(&spike->rows[at - 1]) < growth_of(&row); at--)
		if (at < ARRAY_SIZE(spike->rows))
			spike->rows[at] = spike->rows[at - 1];
	if (at < ARRAY_SIZE(spike->rows))
		spike->rows[at] = row;
	spike->row_count = MIN(spike->row_count + 1, ARRAY_SIZE(spike->rows));
}

/* `cells` are those of its slices, which it reorders. */
static void describe(struct spike *spike, struct row_slice *cells, size_t count, uint64_t step)
{
	qsort(cells, count, sizeof(*cells), compare_by_row);
	for (size_t first = 0, end; first < count; first = end) {
		struct grown_row row = { cells[first].example, 0,
			                 cells[first].usual *
			                         ((spike->until - spike->from) / step) };
		bool has_grown = false;

		for (end = first; end < count && cells[end].row == cells[first].row; end++) {
			row.period += cells[end].weight.period;
			has_grown |= cells[end].growth > 0;
		}
		spike->period += row.period;
		if (has_grown && growth_of(&row) >= spike->growth / 100)
			offer_row(spike, row);
	}
}

/* Slices that follow each other make one spike. */
static struct pmukit_error *join_slices(struct row_slices *cells, uint32_t event, uint64_t step,
                                        double least_growth, struct spikes *spikes)
{
	struct spike spike = { .event = event };
	size_t start = 0;

	for (size_t first = 0, end; first <= cells->count; first = MAX(end, first + 1)) {
		uint64_t slice = first < cells->count ? cells->items[first].slice : 0, growth = 0;

		for (end = first; end < cells->count && cells->items[end].slice == slice; end++)
			growth += cells->items[end].growth;

		bool has_grown = growth && (double)growth >= least_growth;

		if (spike.growth && (!has_grown || slice != spike.until)) {
			describe(&spike, cells->items + start, first - start, step);
			TRY(vector_push(spikes, spike));
			spike = (struct spike){ .event = event };
		}
		if (!has_grown)
			continue;
		if (!spike.growth) {
			spike.from = slice;
			start = first;
		}
		spike.until = slice + step;
		spike.growth += growth;
	}
	return NULL;
}

static int compare_spikes(const void *left, const void *right)
{
	const struct spike *a = left, *b = right;

	return COMPARE(a->event, b->event) ?: COMPARE(b->growth, a->growth) ?: COMPARE(a->from, b->from);
}

static struct pmukit_error *find_in_event(const struct named_stacks *named, uint32_t event,
                                          const struct sort_order *order, uint64_t step,
                                          struct spikes *spikes)
{
	const struct event_total *total = &named->events.items[event];
	AUTO_VECTOR struct row_slices cells = { 0 };
	uint64_t earliest = UINT64_MAX, latest = 0, usual_slice = 0;
	size_t known = spikes->count;

	TRY(add_up(named, stacks_of_event(named, total), order, &cells));
	vector_for_each(cell, &cells) {
		earliest = MIN(earliest, cell->slice);
		latest = MAX(latest, cell->slice);
	}
	if (!cells.count)
		return NULL;

	uint64_t slices = (latest - earliest) / step + 1;
	AUTO_FREE uint64_t *scratch = calloc(cells.count, sizeof(*scratch));

	TRY_ALLOC(scratch);
	for (size_t first = 0, end; slices >= FEWEST_SLICES && first < cells.count; first = end) {
		for (end = first;
		     end < cells.count && cells.items[end].row == cells.items[first].row;)
			end++;
		find_growth(cells.items + first, end - first, slices, scratch, !named->waits.count);
	}
	usual_slice = total->kept.period / slices;
	/* However many threads there are, one that stalls or spins for half a slice is a spike. */
	double least = LEAST_SHARE_OF_SLICE * (double)usual_slice;

	vector_sort(&cells, compare_by_slice);
	TRY(join_slices(&cells, event, step,
	                named->waits.count ? MIN(least, (double)step / 2) : least, spikes));
	vector_sort(spikes, compare_spikes);
	spikes->count = MIN(spikes->count, known + MOST_SPIKES_AN_EVENT);
	return NULL;
}

struct pmukit_error *spikes_find(const struct named_stacks *named, const struct sort_order *order,
                                 uint64_t step, struct spikes *spikes)
{
	for (uint32_t event = 0; event < named->events.count; event++)
		TRY(find_in_event(named, event, order, step, spikes));
	return NULL;
}
