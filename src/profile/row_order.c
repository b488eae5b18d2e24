/*
 * Sorting rows. A call graph of code without frame pointers has a row for each stray word, nearly
 * all of equal weight. So names are ranked once, and the rows are sorted by integers alone.
 */
#include "profile/rows.h"

#include "base/huge_pages.h"
#include "base/radix_sort.h"

struct sort_item {
	uint64_t key;
	uint32_t index; /* Of a row, or a value's id. */
};

struct sort_items VECTOR_OF(struct sort_item);

struct ranking {
	enum sort_key key;
	const struct place_table *places;
};

static int compare_values(const void *left, const void *right, void *context)
{
	const struct sort_item *a = left, *b = right;
	const struct ranking *ranking = context;

	return key_value_compare(ranking->key, ranking->places, a->index, b->index);
}

/* Values sort by it first. Where most have no name, it leaves little to compare. */
static uint64_t rough_key(const struct ranking *ranking, uint32_t id)
{
	enum value_kind kind = sort_key_facts[ranking->key].kind;

	/* A place with a name has the address 0, and comes before those without. */
	if (kind == VALUE_PLACE)
		return ranking->places->places.items[id].address;
	if (kind != VALUE_LABEL)
		return 0;

	const struct access_label *label = label_of_id(ranking->places, id);

	return label->gap ? UINT64_MAX : label->name ? 0 : label->number;
}

/* Numbers the ids that are marked in `ranks`, in the order of what they name. */
static struct pmukit_error *rank_values(struct ranking *ranking, uint32_t *ranks, size_t count)
{
	AUTO_VECTOR struct sort_items values = { 0 };

	TRY(vector_reserve(&values, count));
	for (uint32_t id = 0; id < count; id++)
		if (ranks[id])
			values.items[values.count++] =
				(struct sort_item){ rough_key(ranking, id), id };
	TRY(vector_radix_sort(&values));
	for (size_t first = 0, end = 0; first < values.count; first = end) {
		while (end < values.count && values.items[end].key == values.items[first].key)
			end++;
		if (end - first > 1)
			qsort_r(&values.items[first], end - first, sizeof(*values.items),
			        compare_values, ranking);
	}
	for (uint32_t rank = 0; rank < values.count; rank++)
		ranks[values.items[rank].index] = rank;
	return NULL;
}

/* Gives each row a number that sorts as its value in that column does. */
static struct pmukit_error *rank_column(const struct row_table *table, size_t column,
                                        uint64_t *keys)
{
	struct ranking ranking = { table->order.keys[column], &table->named->places };
	size_t count = key_value_count(ranking.key, ranking.places);

	for (size_t i = 0; i < table->rows.count; i++)
		keys[i] = row_value(table, &table->rows.items[i], column);
	if (!count)
		return NULL;

	AUTO_FREE uint32_t *ranks = calloc(count, sizeof(*ranks));

	TRY_ALLOC(ranks);
	for (size_t i = 0; i < table->rows.count; i++)
		ranks[keys[i]] = 1;
	TRY(rank_values(&ranking, ranks, count));
	for (size_t i = 0; i < table->rows.count; i++)
		keys[i] = ranks[keys[i]];
	return NULL;
}

static struct pmukit_error *sort_by(struct sort_items *items, const uint64_t *keys)
{
	vector_for_each(item, items)
		item->key = keys[item->index];
	return vector_radix_sort(items);
}

/* The ranks of several columns usually fit in one number, which then needs one sort. */
static struct pmukit_error *sort_by_names(const struct row_table *table, struct sort_items *items,
                                          uint64_t *keys)
{
	AUTO_FREE uint64_t *packed = calloc(items->count, sizeof(*packed));
	int used = 0;

	TRY_ALLOC(packed);
	for (size_t column = table->order.count; column--;) {
		uint64_t any = 1;

		TRY(rank_column(table, column, keys));
		for (size_t i = 0; i < items->count; i++)
			any |= keys[i];

		int bits = 64 - __builtin_clzll(any);

		if (used + bits > 64) {
			TRY(sort_by(items, packed));
			used = 0;
		}
		for (size_t i = 0; i < items->count; i++)
			packed[i] = used ? packed[i] | keys[i] << used : keys[i];
		used += bits;
	}
	return sort_by(items, packed);
}

/* From the least significant key on, since each sort keeps the order of equal items. */
static struct pmukit_error *sort_items(const struct row_table *table, const double *costs,
                                       struct sort_items *items)
{
	const struct row *rows = table->rows.items;
	AUTO_FREE uint64_t *keys = calloc(items->count, sizeof(*keys));

	TRY_ALLOC(keys);
	TRY(sort_by_names(table, items, keys));
	/* Of two with the same children, the caller has less of its own, and comes first. */
	for (size_t i = 0; table->has_children && i < items->count; i++)
		keys[i] = rows[i].self.period;
	if (table->has_children)
		TRY(sort_by(items, keys));
	for (size_t i = 0; i < items->count; i++)
		keys[i] = ~rows[i].children_period;
	TRY(sort_by(items, keys));
	/* The bits of a number that is not negative sort as it does. */
	for (size_t i = 0; costs && i < items->count; i++) {
		memcpy(&keys[i], &costs[i], sizeof(*keys));
		keys[i] = ~keys[i];
	}
	if (costs)
		TRY(sort_by(items, keys));
	if (table->order.keys[0] == KEY_TIME && !table->ranks_slices)
		TRY(rank_column(table, 0, keys) ?: sort_by(items, keys));
	if (table->named->events.count == 1)
		return NULL;
	for (size_t i = 0; i < items->count; i++)
		keys[i] = rows[i].event;
	return sort_by(items, keys);
}

struct pmukit_error *row_table_find_order(const struct row_table *table, const double *costs,
                                          uint32_t *indexes)
{
	AUTO_VECTOR struct sort_items items = { 0 };

	if (!table->rows.count)
		return NULL;
	TRY(vector_reserve(&items, table->rows.count));
	for (; items.count < table->rows.count; items.count++)
		items.items[items.count].index = items.count;
	TRY(sort_items(table, costs, &items));
	vector_for_each(item, &items)
		*indexes++ = item->index;
	return NULL;
}

static void drop_light_rows(struct row_table *table)
{
	size_t kept = 0;

	vector_for_each(row, &table->rows) {
		const struct event_total *event = &table->named->events.items[row->event];
		uint64_t base = table->limit.is_relative ? event->kept.period : event->whole.period;

		if ((double)row->children_period >= (double)base * table->limit.percent / 100)
			table->rows.items[kept++] = *row;
	}
	table->rows.count = kept;
}

struct pmukit_error *row_table_sort(struct row_table *table)
{
	if (table->limit.percent > 0)
		drop_light_rows(table);

	size_t count = table->rows.count;
	AUTO_FREE uint32_t *indexes = calloc(count + 1, sizeof(*indexes));

	TRY_ALLOC(indexes);
	TRY(row_table_find_order(table, NULL, indexes));

	struct row *sorted = malloc((count + 1) * sizeof(*sorted));

	TRY_ALLOC(sorted);
	prefer_huge_pages(sorted);
	for (size_t i = 0; i < count; i++)
		sorted[i] = table->rows.items[indexes[i]];
	free(table->rows.items);
	table->rows.items = sorted;
	table->rows.capacity = count;
	return NULL;
}
