#include "metric/select.h"

#include "base/scan.h"
#include "base/suggest.h"
#include "metric/literals.h"
#include <string.h>

/* What a bound formula needs, through every metric that it names. */
struct needs {
	VECTOR(struct operand *) operands;
	const struct formula *missing; /* The first fault, else the first thing that is missing. */
	uint64_t walk;
};

static void needs_free(struct needs *needs)
{
	vector_free(&needs->operands);
}

static struct pmukit_error *collect(const struct formula *node, struct needs *needs)
{
	if (node->kind == FORMULA_OPERAND)
		return vector_push(&needs->operands, node->operand);
	if (node->kind == FORMULA_MISSING &&
	    (!needs->missing || node->is_fault > needs->missing->is_fault))
		needs->missing = node;
	if (node->kind == FORMULA_METRIC && node->metric->last_walk != needs->walk) {
		node->metric->last_walk = needs->walk;
		return collect(node->metric->formula, needs);
	}
	array_for_each(child, node->children)
		if (*child)
			TRY(collect(*child, needs));
	return NULL;
}

bool metric_is_vendors(const struct metric *metric)
{
	return metric->bound->definition->origin == ORIGIN_VENDOR;
}

static int compare_indexes(const void *a, const void *b)
{
	return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

static struct pmukit_error *require_events(struct binder *binder, const struct needs *needs,
                                           struct metric *metric)
{
	AUTO_VECTOR VECTOR(size_t) indexes = { 0 };
	size_t *unique;

	vector_for_each(operand, &needs->operands) {
		TRY(operand_require(&binder->operands, *operand));
		for (size_t i = 0; i < (*operand)->event_count; i++)
			TRY(vector_push(&indexes, (*operand)->indexes[i]));
	}
	vector_sort(&indexes, compare_indexes);
	TRY_ALLOC(metric->events = unique = ARENA_NEW(&binder->arena, size_t, indexes.count));
	vector_for_each(index, &indexes)
		if (!metric->event_count || unique[metric->event_count - 1] != *index)
			unique[metric->event_count++] = *index;
	return NULL;
}

static bool uses_core_events(const struct needs *needs)
{
	vector_for_each(operand, &needs->operands)
		if (!(*operand)->event_count || event_is_on_core((*operand)->events))
			return true;
	return false;
}

/* A text file's metric is defined for each kind of core, but may count nothing on them. */
static bool is_same_on_all_cores(const struct metric_definition *definition,
                                 const struct needs *needs)
{
	return definition->core && definition->origin != ORIGIN_VENDOR && !needs->missing &&
	       !uses_core_events(needs);
}

static bool has_twin(const struct metric_list *list, const struct metric_definition *definition)
{
	vector_for_each(metric, &list->metrics)
		if (metric->bound->definition->entry.formula == definition->entry.formula &&
		    !*metric->pmu)
			return true;
	return false;
}

static struct pmukit_error *set_label(struct metric *metric, const struct event_source *core)
{
	AUTO_TEXT struct text label = { 0 };

	text_add(&label, metric->name);
	if (metric->bound->parameter != NO_PARAMETER)
		text_printf(&label, "_%d", metric->bound->parameter);
	if (core)
		text_printf(&label, " [%s]", core->pmu->name);
	TRY(text_check(&label));
	TRY_ALLOC(metric->label = arena_string(&metric->bound->binder->arena, text_string(&label)));
	return NULL;
}

static struct pmukit_error *error_in_formula(const struct metric_definition *definition,
                                             const char *fault)
{
	struct pmukit_error *error =
		error_new(PMUKIT_INVALID, "metric %s: %s", definition->selector, fault);

	return definition->place ? error_wrap(error, "%s", definition->place) : error;
}

static struct pmukit_error *add_instance(struct metric_list *list,
                                         const struct metric_request *request, int parameter)
{
	const struct metric_definition *definition = request->definition;
	struct binder *binder = list->binder;
	AUTO(needs_free) struct needs needs = { .walk = ++binder->walk };
	struct bound_metric *bound;

	TRY(bind_metric(binder, definition, parameter, &bound));
	TRY(collect(bound->formula, &needs));
	if (needs.missing && needs.missing->is_fault && request->by_name)
		return error_in_formula(definition, needs.missing->name);

	bool on_all_cores = is_same_on_all_cores(definition, &needs);
	const struct event_source *core = on_all_cores ? NULL : definition->core;

	if (!request->depth && (bound->is_selected || (on_all_cores && has_twin(list, definition))))
		return NULL;

	struct metric metric = {
		.name = definition->selector,
		.pmu = core ? core->pmu->name : definition->entry.pmu,
		.unit = definition->entry.unit,
		.description = definition->entry.description,
		.unavailable = needs.missing ? needs.missing->name : NULL,
		.operand_count = needs.operands.count,
		.better = definition->better,
		.depth = request->depth,
		.bound = bound,
	};

	if (!metric.better && definition->origin != ORIGIN_USER)
		metric.better = direction_listed(definition->entry.name) ?: BETTER_LOWER;
	TRY_ALLOC(metric.operands = arena_copy(&binder->arena, needs.operands.items,
	                                       metric.operand_count * sizeof(struct operand *)));
	TRY(set_label(&metric, core));
	if (!metric.unavailable) {
		if (!binder->options.earlier)
			TRY(require_events(binder, &needs, &metric));
		TRY(bind_threshold(bound));
	}
	bound->is_selected = true;
	return vector_push(&list->metrics, metric);
}

struct pmukit_error *metric_list_add(struct metric_list *list, const struct metric_request *request)
{
	const struct catalog_metric *entry = &request->definition->entry;
	const struct earlier_counts *earlier = list->binder->options.earlier;
	bool has_parameter = strchr(entry->formula, '?');
	int count = has_parameter && earlier ? earlier->parameter_count : 0;

	if (has_parameter && !count)
		TRY(parameter_count(list->binder->operands.platform, entry->aggregation, &count));
	for (int parameter = 0; parameter < count; parameter++)
		TRY(add_instance(list, request, parameter));
	return count ? NULL : add_instance(list, request, NO_PARAMETER);
}

static struct pmukit_error *error_unknown_metric(struct binder *binder, const char *name)
{
	AUTO(intern_table_free) struct intern_table names = { 0 };
	struct suggestions nearest = { .typed = name };
	uint32_t id;

	vector_for_each(definition, &binder->definitions.all) {
		const char *groups = definition->entry.groups, *group;
		size_t length;

		TRY(intern_add(&names, definition->selector, strlen(definition->selector), &id));
		while (next_group(&groups, &group, &length))
			TRY(intern_add(&names, group, length, &id));
	}
	vector_for_each(known, &names.keys)
		suggestions_offer(&nearest, known->bytes);
	return suggestions_append(&nearest,
	                          error_new(PMUKIT_NOT_FOUND, "unknown metric or group '%s' on %s",
	                                    name, platform_name(binder->operands.platform)));
}

static struct pmukit_error *select_one(struct metric_list *list, const char *name)
{
	bool everything = name_equal(name, "all"), found = false;
	const struct source_vector *sources;

	TRY(platform_sources(list->binder->operands.platform, &sources));
	vector_for_each(definition, &list->binder->definitions.all) {
		struct metric_request request = { .definition = definition,
			                          .by_name =
			                                  definition_is_named(definition, name) };

		if (definition->core && list->binder->options.skipped_cores &
		                                BIT((definition->core - sources->items) % 64))
			continue;
		if (everything || request.by_name || definition_is_in_group(definition, name)) {
			TRY(metric_list_add(list, &request));
			found = true;
		}
	}
	return found ? NULL : error_unknown_metric(list->binder, name);
}

struct pmukit_error *metric_select(struct metric_list *list, struct platform *platform,
                                   const struct metric_options *options, const char *names,
                                   struct event_list *events)
{
	AUTO_FREE char *copy = strdup(names);

	TRY_ALLOC(copy);
	TRY(metric_list_prepare(list, platform, options, events));
	for (char *rest = copy; rest;) {
		const char *name = trim(strsep(&rest, ","));

		if (!*name)
			return error_new(PMUKIT_INVALID,
			                 "a name is missing in the metric list '%s'", names);
		TRY(select_one(list, name));
	}
	operands_find_listed(&list->binder->operands);
	return NULL;
}
