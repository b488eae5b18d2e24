/* Checking and importing a tree of event files. */
#include "listing/catalogs.h"

#include "base/scan.h"
#include "catalog/check.h"
#include "catalog/imports.h"
#include "event/builtin.h"
#include "metric/names.h"
#include "model/widths.h"
#include "output/escape.h"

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

static struct catalog_totals totals_of_tree(const struct tree *tree)
{
	struct catalog_totals totals = { 0 };

	vector_for_each(model, &tree->models) {
		totals.models += *(*model)->name != '\0';
		totals.events += (*model)->events.count;
		totals.metrics += (*model)->metrics.count;
	}
	return totals;
}

static void print_totals(struct catalog_totals totals, FILE *out)
{
	fprintf(out, "%zu model%s, %zu event%s, %zu metric%s", totals.models, plural(totals.models),
	        totals.events, plural(totals.events), totals.metrics, plural(totals.metrics));
}

static void add_findings(struct table *table, const struct tree *tree, bool notes)
{
	vector_for_each(finding, &tree->findings) {
		if ((finding->severity == SEVERITY_NOTE) != notes)
			continue;
		table_add_static(table, finding->origin.file);
		table_add_known(table, finding->origin.number, finding->origin.number);
		table_add_if_any(table, finding->origin.name);
		table_add_static(table, kind_names[finding->kind]);
		table_add_static(table, severity_names[finding->severity]);
		table_add_static(table, finding->message);
	}
}

static struct pmukit_error *write_findings(const struct tree *tree, const struct output *output)
{
	static const struct table_column columns[] = {
		{ .name = "file" },     { .name = "entry", .kind = COLUMN_INTEGER },
		{ .name = "name" },     { .name = "kind" },
		{ .name = "severity" }, { .name = "message" },
	};
	AUTO_TABLE struct table faults = TABLE(columns);
	AUTO_TABLE struct table notes = TABLE(columns);
	struct catalog_totals totals = totals_of_tree(tree);
	struct json_writer json = { .out = output->stream };

	add_findings(&faults, tree, false);
	add_findings(output->format == FORMAT_CSV ? &faults : &notes, tree, true);
	if (output->format == FORMAT_CSV)
		return table_write(&faults, output);
	json_begin_object(&json, NULL);
	json_put_uint(&json, "models", totals.models);
	json_put_uint(&json, "events", totals.events);
	json_put_uint(&json, "metrics", totals.metrics);
	TRY(table_put_rows(&faults, &json, "faults"));
	TRY(table_put_rows(&notes, &json, "notes"));
	notices_put(&(struct notices){ 0 }, &json);
	json_end_object(&json);
	return NULL;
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

struct pmukit_error *catalog_run_check(struct catalog_request *request)
{
	AUTO(tree_free) struct tree tree = { 0 };
	FILE *out = request->output.stream;

	TRY(read_and_check(&tree, request->folder));

	size_t faults = tree.findings.count - count_findings(&tree, SEVERITY_NOTE);

	request->has_faults = faults;
	if (request->output.format != FORMAT_TABLE)
		return write_findings(&tree, &request->output);
	vector_for_each(finding, &tree.findings)
		TRY(print_finding(out, finding));
	print_totals(totals_of_tree(&tree), out);
	fprintf(out, ": %zu fault%s\n", faults, plural(faults));
	return NULL;
}

static struct pmukit_error *print_first_findings(const struct tree *tree, enum severity severity,
                                                 FILE *out)
{
	size_t count = 0;

	vector_for_each(finding, &tree->findings)
		if (finding->severity == severity && ++count <= MAX_IMPORT_NOTICES)
			TRY(print_finding(out, finding));
	if (count > MAX_IMPORT_NOTICES)
		fprintf(out, "%s: %zu more, which 'pmukit catalog check' shows\n",
		        severity_names[severity], count - MAX_IMPORT_NOTICES);
	return NULL;
}

struct pmukit_error *catalog_run_import(struct catalog_request *request)
{
	AUTO(tree_free) struct tree tree = { 0 };
	FILE *out = request->output.stream;

	TRY(read_and_check(&tree, request->folder));
	TRY(print_first_findings(&tree, SEVERITY_NOTE, request->remarks));
	TRY(print_first_findings(&tree, SEVERITY_WARNING, request->remarks));
	TRY(print_first_findings(&tree, SEVERITY_ERROR, request->remarks));

	size_t errors = count_findings(&tree, SEVERITY_ERROR);
	struct catalog_totals totals = totals_of_tree(&tree);
	size_t skipped = 0;

	if (errors)
		return error_new(PMUKIT_INVALID,
		                 "%s was not imported: %zu fault%s would give wrong numbers",
		                 request->folder, errors, plural(errors));
	if (!totals.events && !totals.metrics)
		return error_new(PMUKIT_INVALID, "%s was not imported: it holds no event or metric",
		                 request->folder);
	TRY(import_store(&tree, request->folder));
	if (request->output.format != FORMAT_TABLE)
		return write_findings(&tree, &request->output);
	vector_for_each(finding, &tree.findings)
		skipped += finding->kind == FINDING_SKIPPED;
	fputs("Imported ", out);
	print_totals(totals, out);
	if (skipped)
		fprintf(out, "; %zu left out", skipped);
	putc('\n', out);
	return NULL;
}
