#include "catalog/check.h"
#include "base/scan.h"
#include <inttypes.h>
#include <string.h>

struct checker {
	struct tree *tree;
	const struct cpu_knowledge *knowledge;
	struct tree_model *model;
	const char *model_name;
	const struct catalog_model *installed; /* The same CPU, or NULL. */
	const struct catalog_metric_vector *installed_metrics;
};

static struct pmukit_error *check_widths(const struct checker *checker,
                                         const struct tree_event *entry)
{
	for (size_t i = 0; i < entry->event.term_count; i++) {
		const struct catalog_term *term = &entry->event.terms[i];
		unsigned bits;

		if (!checker->knowledge->field_width(checker->model->arch, checker->model_name,
		                                     entry->event.pmu, term->field, &bits) ||
		    bits >= 64 || term->value >> bits == 0)
			continue;
		TRY(tree_report(checker->tree, FINDING_BAD_WIDTH, SEVERITY_ERROR, entry->key.origin,
		                "%s 0x%" PRIx64 " needs %d bits, but the field's width is %u",
		                term->field, term->value, 64 - __builtin_clzll(term->value), bits));
	}
	return NULL;
}

static struct pmukit_error *check_events(const struct checker *checker)
{
	struct tree *tree = checker->tree;
	size_t kept = 0;

	vector_for_each(entry, &checker->model->events) {
		size_t findings = tree->findings.count;

		TRY(check_widths(checker, entry));
		if (!tree->drops_faulty_entries || tree->findings.count == findings)
			checker->model->events.items[kept++] = *entry;
	}
	checker->model->events.count = kept;
	return NULL;
}

static int compare_metric_name(const void *name, const void *metric)
{
	return name_compare(name, ((const struct catalog_metric *)metric)->name);
}

static bool is_installed(const struct checker *checker, const char *name)
{
	const struct catalog_metric_vector *metrics = checker->installed_metrics;
	struct catalog_event event;
	size_t position = 0;

	return checker->installed &&
	       (catalog_next_event_named(checker->installed, name, &position, &event) ||
	        (metrics->count && bsearch(name, metrics->items, metrics->count,
	                                   sizeof(*metrics->items), compare_metric_name)));
}

static bool is_defined(const struct checker *checker, const char *name)
{
	const struct tree_model *model = checker->model;

	return tree_find_event(model, name) || tree_has_metric(model, name) ||
	       is_installed(checker, name) ||
	       (model->arch == ARCH_ARM64 && tree_is_arm_driver_event(checker->tree, name)) ||
	       checker->knowledge->is_built_in(model->arch, checker->model_name, name);
}

static struct pmukit_error *check_operands(const struct checker *checker, struct origin origin,
                                           const char *key, const char *formula)
{
	AUTO(intern_table_free) struct intern_table reported = { 0 };
	AUTO_VECTOR struct string_vector names = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		*formula ? checker->knowledge->formula_names(formula, &arena, &names) : NULL;

	if (error && pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);
	if (error)
		return tree_report(checker->tree, FINDING_MALFORMED, SEVERITY_WARNING, origin,
		                   "%s: %s", key, pmukit_error_message(error));
	vector_for_each(name, &names) {
		size_t count = reported.keys.count;
		uint32_t id;

		if (is_defined(checker, *name))
			continue;
		TRY(intern_add(&reported, *name, strlen(*name), &id));
		if (id == count)
			TRY(tree_report(checker->tree, FINDING_MISSING_EVENT, SEVERITY_WARNING,
			                origin, "%s names the missing event or metric %.255s", key,
			                *name));
	}
	return NULL;
}

/* By name, or by a mapfile row that is a plain CPU id. */
static struct pmukit_error *find_installed(struct checker *checker, struct catalog *installed)
{
	const struct tree_model *model = checker->model;

	TRY(catalog_model_named(installed, model->arch, model->name, &checker->installed));
	vector_for_each(row, &checker->tree->rows)
		if (!checker->installed && row->model == model)
			TRY(catalog_model_for_cpu(installed, model->arch, row->pattern,
			                          &checker->installed));
	checker->model_name =
		checker->installed ? catalog_model_name(checker->installed) : model->name;
	return NULL;
}

static struct pmukit_error *check_reachable(const struct checker *checker)
{
	const struct tree_model *model = checker->model;

	if (checker->installed || !*model->name)
		return NULL;
	vector_for_each(row, &checker->tree->rows)
		if (row->model == model)
			return NULL;
	return tree_report(checker->tree, FINDING_MAPFILE, SEVERITY_WARNING,
	                   (struct origin){ model->folder, 0, "" },
	                   "no row of mapfile.csv names this folder, so no CPU has its events");
}

static struct pmukit_error *check_model(struct checker checker, struct catalog *installed)
{
	AUTO_VECTOR struct catalog_metric_vector metrics = { 0 };

	TRY(find_installed(&checker, installed));
	TRY(check_reachable(&checker));
	if (checker.installed)
		TRY(catalog_metrics(checker.installed, &metrics));
	checker.installed_metrics = &metrics;
	TRY(check_events(&checker));
	vector_for_each(entry, &checker.model->metrics) {
		TRY(check_operands(&checker, entry->key.origin, "MetricExpr",
		                   entry->metric.formula));
		TRY(check_operands(&checker, entry->key.origin, "MetricThreshold",
		                   entry->metric.threshold));
	}
	return NULL;
}

static int compare_findings(const void *first, const void *second)
{
	const struct finding *a = first, *b = second;
	int order = strcmp(a->origin.file, b->origin.file);

	if (!order)
		order = COMPARE(a->origin.number, b->origin.number);
	return order ? order : strcmp(a->message, b->message);
}

/* A value that is read twice, or a file that two models share, is reported twice. */
static void drop_repeated_findings(struct tree *tree)
{
	size_t kept = 0;

	vector_for_each(finding, &tree->findings)
		if (!kept || compare_findings(finding, &tree->findings.items[kept - 1]) != 0)
			tree->findings.items[kept++] = *finding;
	tree->findings.count = kept;
}

struct pmukit_error *tree_check(struct tree *tree, struct catalog *installed,
                                const struct cpu_knowledge *knowledge)
{
	vector_for_each(model, &tree->models)
		TRY(check_model(
			(struct checker){ .tree = tree, .knowledge = knowledge, .model = *model },
			installed));
	vector_sort(&tree->findings, compare_findings);
	drop_repeated_findings(tree);
	return NULL;
}
