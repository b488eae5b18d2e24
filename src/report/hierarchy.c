/* The rows as text, nested by key. */
#include "report/parts.h"

#define LEVEL_INDENT 3

static struct table_column share_column(const char *title)
{
	return (struct table_column){ title, .kind = COLUMN_PERCENT, .least_width = 8,
		                      .is_heat = true };
}

static void add_key(struct table *table, const struct row_table *rows, const struct row *row,
                    size_t index, int indent)
{
	const struct place_table *places = &rows->named->places;
	enum sort_key key = rows->order.keys[index];
	uint64_t value = row_value(rows, row, index);
	char buffer[KEY_TEXT_SIZE];
	const char *text = key_value_text(key, places, value, buffer);

	if (sort_key_facts[key].kind == VALUE_PLACE)
		table_printf(table, "%*s[%c] %s", indent, "", places->places.items[value].mode,
		             text);
	else
		table_printf(table, "%*s%s", indent, "", text);
}

/* The rows that share their first keys. */
struct level_node {
	const struct row *row; /* The first of them. */
	struct weight weight;
	uint32_t depth, parent;
};

struct level_nodes VECTOR_OF(struct level_node); /* The first is the root. */

static struct pmukit_error *sum_levels(const struct row_table *rows, struct row_span span,
                                       struct level_nodes *nodes)
{
	AUTO(intern_table_free) struct intern_table keys = { 0 };

	TRY(vector_push(nodes, (struct level_node){ 0 }));
	for (const struct row *row = span.first; row < span.end; row++) {
		for (uint32_t depth = 0, node = 0, id; depth < rows->order.count; depth++) {
			uint64_t key[] = { node, row_value(rows, row, depth) };

			TRY(intern_add(&keys, key, sizeof(key), &id));
			if (id + 1 == nodes->count)
				TRY(vector_push(nodes, (struct level_node){ row, .depth = depth + 1,
				                                            .parent = node }));
			node = id + 1;
			weight_add(&nodes->items[node].weight, row->self.samples, row->self.period);
		}
	}
	return NULL;
}

/* Depth first, and the heaviest of siblings first. */
static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct level_node *nodes = context, *a = &nodes[*(const uint32_t *)left],
				*b = &nodes[*(const uint32_t *)right];
	int by_depth = COMPARE(a->depth, b->depth);

	while (a->depth > b->depth)
		a = &nodes[a->parent];
	while (b->depth > a->depth)
		b = &nodes[b->parent];
	while (a->parent != b->parent) {
		a = &nodes[a->parent];
		b = &nodes[b->parent];
	}
	return COMPARE(b->weight.period, a->weight.period) ?: COMPARE(a, b) ?: by_depth;
}

struct leaf_trees {
	const struct table *flat;
	const struct row *first_row;
	const struct level_node *nodes;
	const uint32_t *shown;
	uint32_t depth;
};

static struct pmukit_error *add_tree(const struct table *table, size_t line, struct text *lines)
{
	const struct leaf_trees *trees = table->context;
	const struct level_node *node = &trees->nodes[trees->shown[line]];

	return node->depth == trees->depth
	               ? trees->flat->add_under(trees->flat, node->row - trees->first_row, lines)
	               : NULL;
}

struct pmukit_error *report_print_hierarchy(const struct report *report, uint32_t event,
                                            const struct table *flat, const struct output *output)
{
	const struct report_settings *settings = &report->settings;
	const struct row_table *rows = &report->table;
	uint64_t base = report_base(report, event).period;
	AUTO_VECTOR struct level_nodes nodes = { 0 };
	AUTO_VECTOR VECTOR(uint32_t) shown = { 0 };
	AUTO_TEXT struct text title = { 0 };

	TRY(sum_levels(rows, row_table_span(rows, event), &nodes));
	for (uint32_t i = 1; i < nodes.count; i++)
		if (percent_of(nodes.items[i].weight.period, base) >= settings->percent_limit)
			TRY(vector_push(&shown, i));
	if (shown.count)
		qsort_r(shown.items, shown.count, sizeof(*shown.items), compare_nodes, nodes.items);
	for (size_t i = 0; i < rows->order.count; i++) {
		text_separate(&title, " / ");
		text_add(&title, sort_key_in(rows->order.keys[i], rows->named).title);
	}
	TRY(text_check(&title));

	const struct table_column columns[] = {
		share_column("Overhead"),
		{ settings->show_samples ? "Samples" : NULL, .name = "samples",
		  .kind = COLUMN_INTEGER },
		{ settings->show_period ? "Period" : NULL, .name = "period",
		  .kind = COLUMN_INTEGER },
		{ .title = text_string(&title) },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(index, &shown) {
		const struct level_node *node = &nodes.items[*index];

		table_add_real(&table, percent_of(node->weight.period, base));
		table_add_uint(&table, node->weight.samples);
		table_add_uint(&table, node->weight.period);
		add_key(&table, rows, node->row, node->depth - 1,
		        LEVEL_INDENT * ((int)node->depth - 1));
	}

	struct leaf_trees trees = { flat, row_table_span(rows, event).first, nodes.items,
		                    shown.items, rows->order.count };

	table.add_under = flat->add_under ? add_tree : NULL;
	table.context = &trees;
	table.indent = 2;
	table.is_like_perf = table.fits_terminal = true;
	table.no_header = settings->quiet;
	return table_write(&table, output);
}
