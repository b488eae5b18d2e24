/* Intel's metrics, a Formula over declared aliases, rewritten in the kernel's formula language. */
#include "base/intern.h"
#include "base/scan.h"
#include "catalog/importers.h"
#include <inttypes.h>
#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

static const struct {
	const char *name, *formula;
} constants[] = {
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "(1 + #smt_on)" },
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "(duration_time * 1000)" },
	{ "SYSTEM_TSC_FREQ", "#system_tsc_freq" },
	{ "TSC", "TSC" },
	{ "SOCKET_COUNT", "#num_packages" },
	{ "CORES_PER_SOCKET", "(#num_cores / #num_packages)" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online" },
};

static const struct {
	const char *prefix, *field;
} event_options[] = { { "c", "cmask" }, { "e", "edge" }, { "i", "inv" }, { "u", "umask" } };

/* One member of each of an array's objects, found by another. The first of a key holds. */
struct declarations {
	struct intern_table keys;
	struct string_vector values;
};

struct rewriter {
	const struct entry_context *context;
	const struct declarations
		*legacy; /* The names that thresholds know the file's metrics by. */
	const char *path;
	struct json_object *metric;
	struct declarations events, constants, metrics; /* By alias. */
	struct text formula;
	const char *obstacle; /* Why the formula cannot be rewritten. */
};

static void declarations_free(struct declarations *declarations)
{
	intern_table_free(&declarations->keys);
	vector_free(&declarations->values);
}

static const char *member(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static struct pmukit_error *declare(struct declarations *declarations, struct json_object *array,
                                    const char *key, const char *value)
{
	declarations_free(declarations);
	if (!json_object_is_type(array, json_type_array))
		return NULL;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *object = json_object_array_get_idx(array, i);
		const char *name = member(object, key);
		uint32_t id;

		TRY(intern_add(&declarations->keys, name, strlen(name), &id));
		if (id == declarations->values.count)
			TRY(vector_push(&declarations->values, member(object, value)));
	}
	return NULL;
}

static bool is_word(const char *word, size_t length, const char *wanted)
{
	return strlen(wanted) == length && !strncmp(word, wanted, length);
}

/* NULL if there is no such key. */
static const char *declared(const struct declarations *declarations, const char *key, size_t length)
{
	uint32_t id;

	return intern_find(&declarations->keys, key, length, &id) ? declarations->values.items[id]
	                                                          : NULL;
}

static bool add_option(struct text *terms, const char *option)
{
	array_for_each(known, event_options) {
		const char *number = skip_prefix(option, known->prefix);
		uint64_t value;

		if (number && parse_u64(number, &value)) {
			text_printf(terms, "\\,%s\\=%" PRIu64, known->field, value);
			return true;
		}
	}
	return false;
}

/* "UOPS_EXECUTED.CORE:c1:SUP" becomes "cpu@UOPS_EXECUTED.CORE\,cmask\=1@k". */
static bool add_event(struct rewriter *rewriter, const char *declaration)
{
	AUTO_TEXT struct text terms = { 0 };
	char copy[512], *options = copy;
	const char *modifier = "", *pmu = rewriter->context->core_pmu;

	if (strlen(declaration) >= sizeof(copy))
		return false;
	memcpy(copy, declaration, strlen(declaration) + 1);

	const char *name = strsep(&options, ":");
	const struct catalog_event *event = tree_find_event(rewriter->context->model, name);

	if (!event && (strcmp(name, "TSC") != 0 || options))
		return false;
	for (const char *option; (option = strsep(&options, ":"));) {
		if (name_equal(option, "SUP") || name_equal(option, "USER"))
			modifier = name_equal(option, "SUP") ? "k" : "u";
		else if (!add_option(&terms, option))
			return false;
	}

	bool is_core = event && !skip_prefix(event->pmu, "uncore_");

	if (!is_core && terms.length)
		return false;
	if (is_core && (terms.length || *pmu))
		text_printf(&rewriter->formula, "%s@%s%s@%s", *pmu ? pmu : "cpu", name,
		            text_string(&terms), modifier);
	else
		text_printf(&rewriter->formula, "%s%s%s", name, *modifier ? ":" : "", modifier);
	rewriter->formula.failed |= terms.failed;
	return true;
}

static bool add_constant(struct rewriter *rewriter, const char *name)
{
	uint64_t number;

	/* Top-down metrics use this name for the ticks counted, as their BaseFormula shows. */
	if (!strcmp(name, "SYSTEM_TSC_FREQ") &&
	    !strcmp(member(rewriter->metric, "Category"), "TMA"))
		name = "TSC";
	array_for_each(known, constants) {
		if (name_equal(name, known->name)) {
			text_add(&rewriter->formula, known->formula);
			return true;
		}
	}
	text_add(&rewriter->formula, name);
	return parse_u64(name, &number);
}

static bool add_metric_name(struct rewriter *rewriter, const char *legacy_name)
{
	const char *name = declared(rewriter->legacy, legacy_name, strlen(legacy_name));

	if (name)
		text_add(&rewriter->formula, name);
	return name != NULL;
}

static bool add_word(struct rewriter *rewriter, const char *word, size_t length)
{
	static const char *const shared_words[] = { "if", "else", "min", "max", "d_ratio" };
	const char **name = &rewriter->obstacle;

	if ((*name = declared(&rewriter->events, word, length)))
		return add_event(rewriter, *name);
	if ((*name = declared(&rewriter->constants, word, length)))
		return add_constant(rewriter, *name);
	if ((*name = declared(&rewriter->metrics, word, length)))
		return add_metric_name(rewriter, *name);
	*name = word;
	text_add_bytes(&rewriter->formula, word, length);
	array_for_each(shared, shared_words)
		if (is_word(word, length, *shared))
			return true;
	return ascii_is_digit(*word) || *word == '.';
}

static bool add_operator(struct rewriter *rewriter, const char *at)
{
	rewriter->obstacle = at;
	/* & and | are logical already, and there is no power or integer division. */
	if (at[0] == at[1] && strchr("&|*/", *at))
		return strchr("&|", *at) != NULL;
	text_add_char(&rewriter->formula, *at);
	return strchr(" +-*/(),<>&|", *at) != NULL;
}

/* `scope` is the metric or its threshold. `*formula` is NULL if it cannot be rewritten. */
static struct pmukit_error *rewrite(struct rewriter *rewriter, struct json_object *scope,
                                    const char **formula)
{
	const char *at = member(scope, "Formula");
	bool possible = true;

	TRY(declare(&rewriter->events, json_object_object_get(scope, "Events"), "Alias", "Name"));
	TRY(declare(&rewriter->constants, json_object_object_get(scope, "Constants"), "Alias",
	            "Name"));
	TRY(declare(&rewriter->metrics, json_object_object_get(scope, "ThresholdMetrics"), "Alias",
	            "Value"));
	text_truncate(&rewriter->formula, 0);
	while (*at && possible) {
		size_t length = strspn(at, WORD_CHARACTERS);

		possible = length ? add_word(rewriter, at, length) : add_operator(rewriter, at);
		possible &= rewriter->formula.length <= MAX_FORMULA_LENGTH;
		at += length ?: 1;
	}
	TRY(text_check(&rewriter->formula));
	TRY(tree_count_bytes(rewriter->context->tree, rewriter->path, rewriter->formula.length));
	*formula = NULL;
	if (possible)
		TRY_ALLOC(*formula = arena_string(&rewriter->context->tree->arena,
		                                  text_string(&rewriter->formula)));
	return NULL;
}

static void rewriter_free(struct rewriter *rewriter)
{
	declarations_free(&rewriter->events);
	declarations_free(&rewriter->constants);
	declarations_free(&rewriter->metrics);
	text_free(&rewriter->formula);
}

static struct pmukit_error *add_metric(const struct entry_context *context,
                                       const struct declarations *legacy,
                                       struct json_object *object, struct origin origin)
{
	AUTO(rewriter_free)
	struct rewriter rewriter = {
		.context = context, .legacy = legacy, .path = origin.file, .metric = object
	};
	struct arena *arena = &context->tree->arena;
	const char *unit = member(object, "UnitOfMeasure");
	struct catalog_metric metric = {
		.name = arena_string(arena, member(object, "MetricName")),
		.groups = arena_string(arena, member(object, "MetricGroup")),
		.description = arena_string(arena, member(object, "BriefDescription")),
		.unit = arena_string(arena, strcmp(unit, "percent") ? unit : "%"),
		.scale = 1,
		.pmu = context->core_pmu,
		.compat = "",
		.long_description = "",
		.aggregation = "",
	};

	TRY_ALLOC(metric.name && metric.groups && metric.description && metric.unit);
	if (strlen(metric.name) > MAX_ENTRY_NAME_LENGTH)
		return tree_report(context->tree, FINDING_MALFORMED, SEVERITY_ERROR, origin,
		                   "MetricName is longer than %d bytes", MAX_ENTRY_NAME_LENGTH);
	origin.name = metric.name;
	TRY(rewrite(&rewriter, object, &metric.formula));
	if (!metric.formula)
		return tree_report(context->tree, FINDING_SKIPPED, SEVERITY_NOTE, origin,
		                   "left out: pmukit has no equivalent of \"%.80s\"",
		                   rewriter.obstacle);
	if (!*metric.name || !*metric.formula)
		return tree_report(context->tree, FINDING_MALFORMED, SEVERITY_WARNING, origin,
		                   "the metric has no MetricName or Formula, and is left out");
	TRY(rewrite(&rewriter, json_object_object_get(object, "Threshold"), &metric.threshold));
	metric.threshold = metric.threshold ?: "";
	return tree_add_metric(context->model, origin, &metric);
}

struct pmukit_error *perfmon_read_metrics(const struct entry_context *context, const char *path)
{
	AUTO_POINTER(json_object_put) struct json_object *root = NULL;
	AUTO(declarations_free) struct declarations legacy = { 0 };
	struct json_object *array;

	TRY(tree_read_json(context->tree, path, &root));
	TRY(tree_entries(context->tree, path, root, "Metrics", &array));
	TRY(declare(&legacy, array, "LegacyName", "MetricName"));
	for (size_t i = 0; i < json_object_array_length(array); i++)
		TRY(add_metric(context, &legacy, json_object_array_get_idx(array, i),
		               (struct origin){ path, i + 1, "" }));
	return NULL;
}
