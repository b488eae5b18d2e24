/* Intel's metrics, a Formula over declared aliases, rewritten in the kernel's formula language. */
#include "base/intern.h"
#include "base/scan.h"
#include "catalog/importers.h"
#include "catalog/perfmon_operands.h"
#include <stdio.h>
#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* One member of each of an array's objects, found by another. The first of a key holds. */
struct declarations {
	struct intern_table keys;
	struct string_vector values;
};

struct metric_file {
	const char *path;
	struct declarations legacy; /* The names that thresholds know the file's metrics by. */
	struct declarations parents;
};

struct rewriter {
	struct perfmon_scope scope;
	const struct metric_file *file;
	struct declarations events, constants, metrics; /* By alias. */
	struct text formula;
	const char *obstacle; /* Why the formula cannot be rewritten. */
};

static void declarations_free(struct declarations *declarations)
{
	intern_table_free(&declarations->keys);
	vector_free(&declarations->values);
}

static struct pmukit_error *declare(struct declarations *declarations, struct json_object *array,
                                    const char *key, const char *value)
{
	declarations_free(declarations);
	if (!json_object_is_type(array, json_type_array))
		return NULL;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *object = json_object_array_get_idx(array, i);
		const char *name = perfmon_member(object, key);
		uint32_t id;

		TRY(intern_add(&declarations->keys, name, strlen(name), &id));
		if (id == declarations->values.count)
			TRY(vector_push(&declarations->values, perfmon_member(object, value)));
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

static bool add_metric_name(struct rewriter *rewriter, const char *legacy_name)
{
	const char *name = declared(&rewriter->file->legacy, legacy_name, strlen(legacy_name));

	if (name)
		text_add(&rewriter->formula, name);
	return name != NULL;
}

/* The length of ">=" or "<=" at `at`, which Intel often writes with a space inside. Else 0. */
static size_t inclusive_comparison_length(const char *at)
{
	size_t length = *at == '<' || *at == '>' ? 1 + strspn(at + 1, " ") : 0;

	return length && at[length] == '=' ? length + 1 : 0;
}

static bool add_event(struct rewriter *rewriter, const char *declaration, const char **at)
{
	const char *after_index = skip_prefix(*at, "[0]");

	if (!after_index)
		return perfmon_add_event(&rewriter->scope, declaration,
		                         inclusive_comparison_length(*at + strspn(*at, " ")),
		                         &rewriter->formula);
	*at = after_index;
	return perfmon_add_unit_mean(&rewriter->scope, declaration, &rewriter->formula);
}

static bool add_word(struct rewriter *rewriter, const char **at)
{
	static const char *const shared_words[] = { "if", "else", "min", "max", "d_ratio" };
	const char *word = *at, **name = &rewriter->obstacle;
	size_t length = strspn(word, WORD_CHARACTERS);
	char constant[MAX_ENTRY_NAME_LENGTH + 1];

	*at += length;
	if ((*name = declared(&rewriter->events, word, length)))
		return add_event(rewriter, *name, at);
	if ((*name = declared(&rewriter->constants, word, length)))
		return perfmon_add_constant(&rewriter->scope, *name, &rewriter->formula);
	if ((*name = declared(&rewriter->metrics, word, length)))
		return add_metric_name(rewriter, *name);
	*name = word;

	bool is_shared = ascii_is_digit(*word) || *word == '.';

	array_for_each(shared, shared_words)
		is_shared |= is_word(word, length, *shared);
	if (is_shared) {
		text_add_bytes(&rewriter->formula, word, length);
		return true;
	}
	/* Some constants are used with no declaration. */
	snprintf(constant, sizeof(constant), "%.*s", (int)MIN(length, sizeof(constant) - 1), word);
	return perfmon_add_constant(&rewriter->scope, constant, &rewriter->formula);
}

/* "a >= 5" becomes "a < 5 < 1", which needs the number to be the whole right side. */
static bool add_inclusive_comparison(struct rewriter *rewriter, const char **at)
{
	const char *number = *at + inclusive_comparison_length(*at);

	number += strspn(number, " ");

	int length = (int)strspn(number, "0123456789.");
	char next = number[length + strspn(number + length, " ")];

	text_printf(&rewriter->formula, "%c %.*s < 1", **at == '>' ? '<' : '>', length, number);
	*at = number + length;
	return length && strchr(")&|", next);
}

static bool add_operator(struct rewriter *rewriter, const char **position)
{
	const char *at = rewriter->obstacle = *position;

	if (inclusive_comparison_length(at))
		return add_inclusive_comparison(rewriter, position);
	++*position;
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
	const char *at = perfmon_member(scope, "Formula");
	struct tree *tree = rewriter->scope.context->tree;
	bool possible = true;

	TRY(declare(&rewriter->events, json_object_object_get(scope, "Events"), "Alias", "Name"));
	TRY(declare(&rewriter->constants, json_object_object_get(scope, "Constants"), "Alias",
	            "Name"));
	TRY(declare(&rewriter->metrics, json_object_object_get(scope, "ThresholdMetrics"), "Alias",
	            "Value"));
	text_truncate(&rewriter->formula, 0);
	while (*at && possible) {
		possible = strchr(WORD_CHARACTERS, *at) ? add_word(rewriter, &at)
		                                        : add_operator(rewriter, &at);
		possible &= rewriter->formula.length <= MAX_FORMULA_LENGTH;
	}
	TRY(text_check(&rewriter->formula));
	TRY(tree_count_bytes(tree, rewriter->file->path, rewriter->formula.length));
	*formula = NULL;
	if (possible)
		TRY_ALLOC(*formula = arena_string(&tree->arena, text_string(&rewriter->formula)));
	return NULL;
}

static void rewriter_free(struct rewriter *rewriter)
{
	declarations_free(&rewriter->events);
	declarations_free(&rewriter->constants);
	declarations_free(&rewriter->metrics);
	text_free(&rewriter->formula);
}

/* Adds the groups by which the topdown tree finds a metric's level and its parent. */
static const char *groups_of(const struct metric_file *file, struct json_object *object,
                             struct arena *arena)
{
	const char *groups = perfmon_member(object, "MetricGroup");
	const char *name = perfmon_member(object, "MetricName");
	const char *parent = perfmon_member(object, "ParentCategory");

	if (!*parent && !declared(&file->parents, name, strlen(name)))
		return arena_string(arena, groups);
	return arena_printf(arena, "%s%sPerfmonL%s%s%s%s", groups, *groups ? ";" : "",
	                    perfmon_member(object, "Level"), *parent ? ";" : "", parent,
	                    *parent ? "_group" : "");
}

static struct pmukit_error *add_metric(struct perfmon_scope scope, const struct metric_file *file,
                                       struct origin origin)
{
	AUTO(rewriter_free) struct rewriter rewriter = { .scope = scope, .file = file };
	const struct entry_context *context = scope.context;
	struct json_object *object = scope.metric;
	struct arena *arena = &context->tree->arena;
	const char *unit = perfmon_member(object, "UnitOfMeasure");
	struct catalog_metric metric = {
		.name = arena_string(arena, perfmon_member(object, "MetricName")),
		.groups = groups_of(file, object, arena),
		.description = arena_string(arena, perfmon_member(object, "BriefDescription")),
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

static void metric_file_free(struct metric_file *file)
{
	declarations_free(&file->legacy);
	declarations_free(&file->parents);
}

struct pmukit_error *perfmon_read_metrics(const struct entry_context *context, const char *path,
                                          const char *latency_path)
{
	AUTO_POINTER(json_object_put) struct json_object *root = NULL;
	AUTO_POINTER(json_object_put) struct json_object *latencies = NULL;
	AUTO(metric_file_free) struct metric_file file = { .path = path };
	struct json_object *array;

	if (latency_path)
		TRY(tree_read_json(context->tree, latency_path, &latencies));
	TRY(tree_read_json(context->tree, path, &root));
	TRY(tree_entries(context->tree, path, root, "Metrics", &array));
	TRY(declare(&file.legacy, array, "LegacyName", "MetricName"));
	TRY(declare(&file.parents, array, "ParentCategory", "MetricName"));
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct perfmon_scope scope = { context, json_object_array_get_idx(array, i),
			                       json_object_object_get(latencies, "Data") };

		TRY(add_metric(scope, &file, (struct origin){ path, i + 1, "" }));
	}
	return NULL;
}
