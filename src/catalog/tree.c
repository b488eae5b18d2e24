#include "catalog/tree.h"
#include "base/scan.h"
#include <string.h>

void tree_free(struct tree *tree)
{
	vector_for_each(model, &tree->models) {
		vector_free(&(*model)->events);
		vector_free(&(*model)->metrics);
	}
	vector_free(&tree->models);
	vector_free(&tree->rows);
	vector_free(&tree->findings);
	intern_table_free(&tree->arm_driver_events);
	arena_free(&tree->arena);
}

struct tree_model *tree_find_model(const struct tree *tree, enum arch arch, const char *name)
{
	vector_for_each(model, &tree->models)
		if ((*model)->arch == arch && name_equal((*model)->name, name))
			return *model;
	return NULL;
}

struct pmukit_error *tree_model(struct tree *tree, enum arch arch, const char *name,
                                struct tree_model **model)
{
	*model = tree_find_model(tree, arch, name);
	if (*model)
		return NULL;
	if (tree->models.count == CATALOG_MAX_MODELS)
		return error_new(PMUKIT_LIMIT, "the tree has more than the limit of %d models",
		                 CATALOG_MAX_MODELS);
	TRY_ALLOC(*model = ARENA_NEW(&tree->arena, struct tree_model, 1));
	**model = (struct tree_model){ .arch = arch, .name = name, .index = tree->models.count };
	return vector_push(&tree->models, *model);
}

struct pmukit_error *tree_add_row(struct tree *tree, const char *pattern,
                                  const struct tree_model *model)
{
	vector_for_each(row, &tree->rows)
		if (row->model == model && !strcmp(row->pattern, pattern))
			return NULL;
	if (tree->rows.count == CATALOG_MAX_ROWS)
		return error_new(PMUKIT_LIMIT,
		                 "the tree's mapfiles have more than the limit of %d rows",
		                 CATALOG_MAX_ROWS);
	return vector_push(&tree->rows, (struct tree_row){ pattern, model });
}

struct pmukit_error *tree_add_event(struct tree_model *model, struct origin origin,
                                    const struct catalog_event *event)
{
	struct tree_key key = { origin, event->pmu, event->compat, model->events.count };

	return vector_push(&model->events, (struct tree_event){ key, *event });
}

struct pmukit_error *tree_add_metric(struct tree_model *model, struct origin origin,
                                     const struct catalog_metric *metric)
{
	struct tree_key key = { origin, metric->pmu, metric->compat, model->metrics.count };

	return vector_push(&model->metrics, (struct tree_metric){ key, *metric });
}

static int compare_names(const void *name, const void *entry)
{
	return name_compare(name, ((const struct tree_key *)entry)->origin.name);
}

static int compare_keys(const void *first, const void *second)
{
	const struct tree_key *a = first, *b = second;

	return compare_names(a->origin.name, b) ?: strcmp(a->pmu, b->pmu) ?: strcmp(a->compat, b->compat);
}

static int compare_keys_in_order(const void *first, const void *second)
{
	const struct tree_key *a = first, *b = second;

	return compare_keys(a, b) ?: COMPARE(a->order, b->order);
}

static struct pmukit_error *settle(struct tree *tree, void *entries, size_t *count, size_t size)
{
	size_t kept = 0;

	if (*count > 1)
		qsort(entries, *count, size, compare_keys_in_order);
	for (size_t i = 0; i < *count; i++) {
		const struct tree_key *key = (void *)((char *)entries + i * size);
		const struct tree_key *next = (void *)((char *)entries + (i + 1) * size);

		if (i + 1 == *count || compare_keys(key, next) != 0)
			memmove((char *)entries + kept++ * size, key, size);
		else
			TRY(tree_report(tree, FINDING_REPEATED_NAME, SEVERITY_WARNING, next->origin,
			                "repeated name; it replaces entry %zu of %s",
			                key->origin.number, key->origin.file));
	}
	*count = kept;
	return NULL;
}

struct pmukit_error *tree_settle(struct tree *tree, struct tree_model *model)
{
	TRY(settle(tree, model->events.items, &model->events.count, sizeof(struct tree_event)));
	return settle(tree, model->metrics.items, &model->metrics.count,
	              sizeof(struct tree_metric));
}

#define SEARCH(key, vector, length, compare) \
	((length) ? bsearch(key, (vector)->items, length, sizeof(*(vector)->items), compare) : NULL)

const struct catalog_event *tree_find_event(const struct tree_model *model, const char *name)
{
	const struct tree_event *found =
		SEARCH(name, &model->events, model->events.count, compare_names);

	return found ? &found->event : NULL;
}

bool tree_is_arm_driver_event(const struct tree *tree, const char *name)
{
	char lower[MAX_ENTRY_NAME_LENGTH];
	size_t length;
	uint32_t id;

	for (length = 0; name[length] && length < sizeof(lower); length++)
		lower[length] = ascii_lower(name[length]);
	return intern_find(&tree->arm_driver_events, lower, length, &id);
}

bool tree_has_metric(const struct tree_model *model, const char *name)
{
	return SEARCH(name, &model->metrics, model->metrics.count, compare_names) != NULL;
}

/* The kernel's files leave out Intel's TakenAlone and CounterHTOff. */
static void fill_gaps(struct catalog_event *later, const struct catalog_event *old)
{
	later->taken_alone |= old->taken_alone;
	if (!later->general_counters_smt_off && later->general_counters == old->general_counters)
		later->general_counters_smt_off = old->general_counters_smt_off;
}

static struct pmukit_error *underlay_model(struct tree_model *model,
                                           const struct tree_model *earlier)
{
	size_t event_count = model->events.count, metric_count = model->metrics.count;

	vector_for_each(old, &earlier->events) {
		struct tree_event *later = SEARCH(old, &model->events, event_count, compare_keys);

		if (later)
			fill_gaps(&later->event, &old->event);
		else
			TRY(vector_push(&model->events, *old));
	}
	vector_for_each(old, &earlier->metrics)
		if (!SEARCH(old, &model->metrics, metric_count, compare_keys))
			TRY(vector_push(&model->metrics, *old));
	vector_sort(&model->events, compare_keys);
	vector_sort(&model->metrics, compare_keys);
	return NULL;
}

struct pmukit_error *tree_underlay(struct tree *tree, const struct tree *earlier)
{
	struct tree_model *model;

	vector_for_each(old, &earlier->models) {
		TRY(tree_model(tree, (*old)->arch, (*old)->name, &model));
		TRY(underlay_model(model, *old));
	}
	vector_for_each(row, &earlier->rows) {
		TRY(tree_model(tree, row->model->arch, row->model->name, &model));
		TRY(tree_add_row(tree, row->pattern, model));
	}
	return NULL;
}

struct pmukit_error *tree_report(struct tree *tree, enum finding_kind kind, enum severity severity,
                                 struct origin origin, const char *format, ...)
{
	AUTO_TEXT struct text message = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&message, format, arguments);
	va_end(arguments);
	if (severity == SEVERITY_ERROR && tree->drops_faulty_entries) {
		severity = SEVERITY_WARNING;
		text_add(&message, " (the entry is left out)");
	}
	TRY(text_check(&message));
	if (tree->findings.count >= MAX_TREE_FINDINGS)
		return error_new(PMUKIT_LIMIT, "more than %d faults; the last is in %s: %s",
		                 MAX_TREE_FINDINGS, origin.file, text_string(&message));

	const char *kept = arena_string(&tree->arena, text_string(&message));

	TRY_ALLOC(kept);
	return vector_push(&tree->findings, (struct finding){ kind, severity, origin, kept });
}

void finding_format(const struct finding *finding, struct text *text)
{
	const struct origin *origin = &finding->origin;

	text_add(text, origin->file);
	if (origin->number)
		text_printf(text, ": %s %zu", finding->kind == FINDING_MAPFILE ? "line" : "entry",
		            origin->number);
	if (*origin->name)
		text_printf(text, " (%s)", origin->name);
	text_printf(text, ": %s", finding->message);
}
