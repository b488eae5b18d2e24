/* A row's call tree, in each of perf's styles. */
#include "report/parts.h"

#include "output/escape.h"
#include <inttypes.h>

#define MARGIN "            "
#define LEVEL "          "
#define CHAIN_MARGIN "                "
#define NARROWEST_NAME 12
/* With no threshold, the text of one tree can be larger than all else. */
#define MOST_UNWRITTEN (1 << 20)

struct tree_printer {
	const struct report *report;
	const struct output *output;
	struct text *out;
	const struct call_tree *tree;
	struct text margin;
};

/* `used` is how much of the line is written. */
static void print_name(const struct tree_printer *printer, const struct call_node *node,
                       size_t used)
{
	const struct place *place = &printer->report->named.places.places.items[node->place];
	const char *suffix = place->is_inlined ? " (inlined)" : "";
	size_t width = printer->output->terminal.width;

	used += strlen(suffix);
	if (!place->raw_name)
		text_printf(printer->out, "%#" PRIx64, place->address);
	else
		text_add_within(printer->out, place_name(place),
		                width ? MAX(width, used + NARROWEST_NAME) - used : SIZE_MAX);
	text_add(printer->out, suffix);
	if (printer->out->length > MOST_UNWRITTEN) {
		fwrite(printer->out->data, 1, printer->out->length, printer->output->stream);
		text_truncate(printer->out, 0);
	}
}

/* Returns the columns written. */
static size_t print_value(const struct tree_printer *printer, struct weight weight, uint64_t base)
{
	enum tree_value value = printer->report->settings.tree.value;
	double percent = percent_of(weight.period, base);
	const char *color = terminal_heat(&printer->output->terminal, percent);
	char buffer[NUMBER_SIZE];

	if (value != TREE_PERCENT)
		return text_add_within(
			printer->out,
			format_whole(buffer, value == TREE_COUNT ? weight.samples : weight.period),
			SIZE_MAX);
	text_add(printer->out, color ?: "");
	text_add(printer->out, format_real(buffer, percent, 2));
	text_add(printer->out, color ? "%" COLOR_RESET : "%");
	return strlen(buffer) + 1;
}

/* Prints the calls that always follow `node`, one below another, and returns the last of them. */
static const struct call_node *print_sequels(const struct tree_printer *printer,
                                             const struct call_node *node)
{
	for (const struct call_node *next; (next = call_node_sequel(printer->tree, node));) {
		text_add(printer->out, text_string(&printer->margin));
		print_name(printer, node = next, printer->margin.length);
		text_add_char(printer->out, '\n');
	}
	return node;
}

static size_t print_fork(const struct tree_printer *printer, bool is_last, struct weight weight,
                         uint64_t base)
{
	text_add(printer->out, text_string(&printer->margin));
	text_add(printer->out, is_last ? " --" : "|--");

	size_t used = printer->margin.length + print_value(printer, weight, base);

	text_add(printer->out, "--");
	return used + strlen("|----");
}

/* What the threshold hides of a node's children. */
static struct weight pruned_weight(const struct call_tree *tree, const struct call_node *node)
{
	struct weight rest = { node->total.samples - node->ending.samples,
		               node->total.period - node->ending.period };

	for (uint32_t i = 0; i < node->child_count; i++) {
		rest.samples -= tree->nodes.items[node->first_child + i].total.samples;
		rest.period -= tree->nodes.items[node->first_child + i].total.period;
	}
	return rest;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than a stack.
static void print_children(struct tree_printer *printer, const struct call_node *node,
                           uint64_t base)
{
	bool is_fractal = printer->report->settings.tree.style == TREE_FRACTAL;
	struct weight rest = pruned_weight(printer->tree, node);
	bool shows_rest = is_fractal && node->child_count && rest.period;
	size_t margin = printer->margin.length;

	for (uint32_t i = 0; i < node->child_count; i++) {
		const struct call_node *child = &printer->tree->nodes.items[node->first_child + i];
		bool is_last = i + 1 == node->child_count && !shows_rest;

		text_add(printer->out, text_string(&printer->margin));
		text_add(printer->out, "|\n");
		print_name(printer, child, print_fork(printer, is_last, child->total, base));
		text_add_char(printer->out, '\n');
		text_add(&printer->margin, is_last ? " " LEVEL : "|" LEVEL);
		child = print_sequels(printer, child);
		print_children(printer, child,
		               is_fractal ? child->total.period - child->ending.period : base);
		text_truncate(&printer->margin, margin);
	}
	if (shows_rest) {
		print_fork(printer, true, rest, base);
		text_add(printer->out, "[...]\n");
	}
}

static void print_graph(struct tree_printer *printer, const struct call_node *root, uint64_t base)
{
	const struct report_settings *settings = &printer->report->settings;
	const struct call_node *node = call_node_sequel(printer->tree, root);
	/* The row above has just named it. */
	bool skips_first = node && settings->order.keys[0] == KEY_SYMBOL &&
	                   settings->tree.grain == TREE_FUNCTION && !settings->tree.from_callers &&
	                   !settings->stacks.naming.inlined_calls;
	const struct call_node *first = skips_first ? call_node_sequel(printer->tree, node) : node;

	text_add(&printer->margin, MARGIN);
	node = node ?: root;
	if (first) {
		text_add(printer->out, MARGIN "|\n" MARGIN "---");
		text_add(&printer->margin, "   ");
		print_name(printer, first, printer->margin.length);
		text_add_char(printer->out, '\n');
		node = print_sequels(printer, first);
	}
	print_children(printer, node,
	               settings->tree.style == TREE_FRACTAL ? root->total.period : base);
	if (first || node->child_count)
		text_add_char(printer->out, '\n');
}

static void print_chain(const struct tree_printer *printer, const struct call_node **path,
                        size_t depth, uint64_t base)
{
	bool is_folded = printer->report->settings.tree.style == TREE_FOLDED;
	const char *separator = printer->output->separator ?: ";";

	if (!is_folded)
		text_add(printer->out, " " LEVEL);
	print_value(printer, path[0]->ending, base);
	for (size_t i = depth; i--;) {
		text_add(printer->out, !is_folded       ? "\n" CHAIN_MARGIN
		                       : i + 1 == depth ? " "
		                                        : separator);
		print_name(printer, path[i], is_folded ? 0 : strlen(CHAIN_MARGIN));
	}
	text_add(printer->out, is_folded ? "\n" : "\n\n");
}

/* Nodes are numbered by weight and name, so their order settles ties. */
static int compare_endings(const void *left, const void *right)
{
	const struct call_node *a = *(const struct call_node *const *)left;
	const struct call_node *b = *(const struct call_node *const *)right;

	return COMPARE(b->ending.period, a->ending.period) ?: COMPARE(a, b);
}

static struct pmukit_error *print_chains(const struct tree_printer *printer, uint64_t base)
{
	const struct call_tree *tree = printer->tree;
	AUTO_VECTOR VECTOR(const struct call_node *) ends = { 0 };
	AUTO_VECTOR VECTOR(const struct call_node *) path = { 0 };

	vector_for_each(node, &tree->nodes)
		if (node->ending.samples &&
		    (double)node->ending.period >= tree->options.least_period)
			TRY(vector_push(&ends, node));
	vector_sort(&ends, compare_endings);
	vector_for_each(end, &ends) {
		const struct call_node *node = *end;

		path.count = 0;
		do {
			TRY(vector_push(&path, node));
			node = &tree->nodes.items[node->parent];
		} while (node != tree->nodes.items);
		print_chain(printer, path.items, path.count, base);
	}
	return NULL;
}

struct pmukit_error *report_print_tree(const struct report *report, const struct output *output,
                                       const struct call_tree *tree, uint64_t base,
                                       struct text *out)
{
	struct tree_printer printer = { report, output, out, .tree = tree };
	enum tree_style style = report->settings.tree.style;

	if (!tree->nodes.items->child_count)
		return NULL;
	if (style == TREE_FLAT || style == TREE_FOLDED)
		return print_chains(&printer, base);
	print_graph(&printer, tree->nodes.items, base);

	struct pmukit_error *error = text_check(&printer.margin);

	text_free(&printer.margin);
	return error;
}
