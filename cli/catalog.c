#include "base/scan.h"
#include "base/suggest.h"
#include "catalog/check.h"
#include "catalog/imports.h"
#include "event/builtin.h"
#include "metric/names.h"
#include "model/widths.h"
#include "options.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"
#include <string.h>

/* An import shows this many findings of each severity; check shows them all. */
#define MAX_IMPORT_NOTICES 20

static const char *const kind_names[] = {
	[FINDING_BAD_WIDTH] = "bad-width",
	[FINDING_MALFORMED] = "malformed",
	[FINDING_UNKNOWN_KEY] = "unknown-key",
	[FINDING_REPEATED_NAME] = "repeated-name",
	[FINDING_MISSING_EVENT] = "missing-event",
	[FINDING_MAPFILE] = "mapfile",
	[FINDING_SKIPPED] = "skipped",
};

static const char *const severity_names[] = {
	[SEVERITY_NOTE] = "note",
	[SEVERITY_WARNING] = "warning",
	[SEVERITY_ERROR] = "error",
};

struct request {
	const char *folder;
	bool json;
	enum exit_status status;
};

struct totals {
	size_t models, events, metrics;
};

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Names that Intel's driver publishes, for CPUs that are newer than the descriptors. */
static bool is_x86_driver_event(const char *name)
{
	return skip_prefix(name, "topdown-") || skip_prefix(name, "tx-") ||
	       skip_prefix(name, "el-") || name_equal(name, "cycles-t") ||
	       name_equal(name, "cycles-ct") || name_equal(name, "slots") ||
	       name_equal(name, "TSC");
}

static bool is_built_in(enum arch arch, const char *model, const char *name)
{
	uint64_t code;

	return builtin_find(name) || cache_event_parse(name, &code) ||
	       (*name == 'r' && parse_hex(name + 1, &code)) ||
	       family_has_alias(arch, model, name) ||
	       (arch == ARCH_X86 && is_x86_driver_event(name));
}

static struct pmukit_error *read_and_check(struct tree *tree, const char *folder)
{
	static const struct cpu_knowledge knowledge = { family_field_width, is_built_in,
		                                        formula_names };
	AUTO_POINTER(catalog_free) struct catalog *installed = NULL;

	TRY(catalog_open_installed(&installed));
	TRY(tree_read(tree, folder));
	return tree_check(tree, installed, &knowledge);
}

static size_t count_findings(const struct tree *tree, enum severity severity)
{
	size_t count = 0;

	vector_for_each(finding, &tree->findings)
		count += finding->severity == severity;
	return count;
}

static struct totals totals_of_tree(const struct tree *tree)
{
	struct totals totals = { 0 };

	vector_for_each(model, &tree->models) {
		totals.models += *(*model)->name != '\0';
		totals.events += (*model)->events.count;
		totals.metrics += (*model)->metrics.count;
	}
	return totals;
}

static void print_totals(struct totals totals)
{
	printf("%zu model%s, %zu event%s, %zu metric%s", totals.models, plural(totals.models),
	       totals.events, plural(totals.events), totals.metrics, plural(totals.metrics));
}

static void put_totals(struct json_writer *json, struct totals totals)
{
	json_put_uint(json, "models", totals.models);
	json_put_uint(json, "events", totals.events);
	json_put_uint(json, "metrics", totals.metrics);
}

static void put_findings(struct json_writer *json, const struct tree *tree, bool notes)
{
	json_begin_array(json, notes ? "notes" : "faults");
	vector_for_each(finding, &tree->findings) {
		if ((finding->severity == SEVERITY_NOTE) != notes)
			continue;
		json_begin_object(json, NULL);
		json_put_string(json, "file", finding->origin.file);
		if (finding->origin.number)
			json_put_uint(json, "entry", finding->origin.number);
		else
			json_put_null(json, "entry");
		json_put_string(json, "name", *finding->origin.name ? finding->origin.name : NULL);
		json_put_string(json, "kind", kind_names[finding->kind]);
		json_put_string(json, "severity", severity_names[finding->severity]);
		json_put_string(json, "message", finding->message);
		json_end_object(json);
	}
	json_end_array(json);
}

static void print_tree_json(const struct tree *tree)
{
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	put_totals(&json, totals_of_tree(tree));
	put_findings(&json, tree, false);
	put_findings(&json, tree, true);
	json_end_object(&json);
}

static struct pmukit_error *print_finding(FILE *out, const struct finding *finding)
{
	AUTO_TEXT struct text line = { 0 };

	text_printf(&line, "%s: ", severity_names[finding->severity]);
	finding_format(finding, &line);
	TRY(text_check(&line));
	print_visible(out, text_string(&line));
	fputc('\n', out);
	return NULL;
}

static struct pmukit_error *run_check(struct request *request)
{
	AUTO(tree_free) struct tree tree = { 0 };

	TRY(read_and_check(&tree, request->folder));

	size_t faults = tree.findings.count - count_findings(&tree, SEVERITY_NOTE);

	request->status = faults ? EXIT_NEGATIVE : EXIT_DONE;
	if (request->json) {
		print_tree_json(&tree);
		return NULL;
	}
	vector_for_each(finding, &tree.findings)
		TRY(print_finding(stdout, finding));
	print_totals(totals_of_tree(&tree));
	printf(": %zu fault%s\n", faults, plural(faults));
	return NULL;
}

static struct pmukit_error *print_first_findings(const struct tree *tree, enum severity severity)
{
	size_t count = 0;

	vector_for_each(finding, &tree->findings)
		if (finding->severity == severity && ++count <= MAX_IMPORT_NOTICES)
			TRY(print_finding(stderr, finding));
	if (count > MAX_IMPORT_NOTICES)
		fprintf(stderr, "%s: %zu more, which 'pmukit catalog check' shows\n",
		        severity_names[severity], count - MAX_IMPORT_NOTICES);
	return NULL;
}

static struct pmukit_error *run_import(struct request *request)
{
	AUTO(tree_free) struct tree tree = { 0 };

	TRY(read_and_check(&tree, request->folder));
	TRY(print_first_findings(&tree, SEVERITY_NOTE));
	TRY(print_first_findings(&tree, SEVERITY_WARNING));
	TRY(print_first_findings(&tree, SEVERITY_ERROR));

	size_t errors = count_findings(&tree, SEVERITY_ERROR);
	struct totals totals = totals_of_tree(&tree);
	size_t skipped = 0;

	if (errors)
		return error_new(PMUKIT_INVALID,
		                 "%s was not imported: %zu fault%s would give wrong numbers",
		                 request->folder, errors, plural(errors));
	if (!totals.events && !totals.metrics)
		return error_new(PMUKIT_INVALID, "%s was not imported: it holds no event or metric",
		                 request->folder);
	TRY(import_store(&tree, request->folder));
	if (request->json) {
		print_tree_json(&tree);
		return NULL;
	}
	vector_for_each(finding, &tree.findings)
		skipped += finding->kind == FINDING_SKIPPED;
	fputs("Imported ", stdout);
	print_totals(totals);
	if (skipped)
		printf("; %zu left out", skipped);
	putchar('\n');
	return NULL;
}

static struct totals totals_of_layer(const struct layer *layer)
{
	struct totals totals = { 0 };

	for (size_t i = 0; i < layer->model_count; i++) {
		totals.models += *layer_string(layer, layer->models[i].name) != '\0';
		totals.events += le32toh(layer->models[i].events.count);
		totals.metrics += le32toh(layer->models[i].metrics.count);
	}
	return totals;
}

static void print_layers_json(const struct layer_vector *layers)
{
	struct json_writer json = { .out = stdout };

	json_begin_array(&json, NULL);
	vector_for_each(layer, layers) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "source", layer->source);
		json_put_bool(&json, "imported", layer->is_import);
		json_put_string(&json, "file", layer->path);
		put_totals(&json, totals_of_layer(layer));
		json_end_object(&json);
	}
	json_end_array(&json);
}

static struct pmukit_error *print_layers(const struct layer_vector *layers)
{
	static const struct table_column columns[] = {
		{ .title = "Source" },
		{ .title = "Models", .right_aligned = true },
		{ .title = "Events", .right_aligned = true },
		{ .title = "Metrics", .right_aligned = true },
		{ .title = "File" },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(layer, layers) {
		struct totals totals = totals_of_layer(layer);

		table_add(&table, layer->source);
		table_printf(&table, "%zu", totals.models);
		table_printf(&table, "%zu", totals.events);
		table_printf(&table, "%zu", totals.metrics);
		table_add(&table, layer->path);
	}
	return table_print(&table, stdout);
}

static struct pmukit_error *run_list(struct request *request)
{
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;

	TRY(catalog_open(&catalog));
	vector_for_each(layer, catalog_layers(catalog))
		TRY(layer_verify_body(layer));
	if (!request->json)
		return print_layers(catalog_layers(catalog));
	print_layers_json(catalog_layers(catalog));
	return NULL;
}

static struct pmukit_error *run_remove(struct request *request)
{
	return import_remove(request->folder);
}

static const struct action {
	const char *name;
	bool takes_folder;
	struct pmukit_error *(*run)(struct request *request);
} actions[] = {
	{ "import", true, run_import },
	{ "check", true, run_check },
	{ "list", false, run_list },
	{ "remove", true, run_remove },
};

static struct pmukit_error *run_catalog(int argc, char **argv, int *status)
{
	struct request request = { 0 };
	const struct option_spec specs[] = {
		OPTION_FLAG(0, "json", &request.json, "print JSON"),
		{ .kind = OPTION_END },
	};
	struct operands operands;

	TRY(options_parse(&catalog_command, specs, argc, argv, &operands));

	struct suggestions nearest = { .typed = operands.count ? operands.words[0] : "" };

	array_for_each(action, actions) {
		suggestions_offer(&nearest, action->name);
		if (strcmp(action->name, nearest.typed) != 0)
			continue;
		if (operands.count != 1 + action->takes_folder)
			return error_new(PMUKIT_INVALID, "catalog %s takes %s folder", action->name,
			                 action->takes_folder ? "one" : "no");
		request.folder = operands.words[1];
		TRY(action->run(&request));
		*status = (int)request.status;
		return NULL;
	}
	if (!operands.count)
		return error_new(PMUKIT_INVALID, "catalog needs import, check, list or remove");
	return suggestions_append(&nearest, error_new(PMUKIT_INVALID,
	                                              "'%s' is not import, check, list or remove",
	                                              nearest.typed));
}

const struct command catalog_command = {
	.name = "catalog",
	.summary = "Import and check vendors' event files",
	.usage = "catalog import [--json] DIR\n"
		 "catalog check [--json] DIR\n"
		 "catalog list [--json]\n"
		 "catalog remove DIR",
	.examples = "  pmukit catalog import ~/src/linux      # the kernel's pmu-events tree\n"
		    "  pmukit catalog import ~/src/perfmon    # Intel's own files\n"
		    "  pmukit catalog check my-events/x86     # exits with 1 if it finds faults\n",
	.run = run_catalog,
};
