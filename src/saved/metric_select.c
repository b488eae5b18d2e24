#include "saved/metrics.h"

#include "base/scan.h"
#include <string.h>

#define MAX_SCOPES 64

struct scopes VECTOR_OF(struct saved_scope);

void evaluator_free(struct evaluator *evaluator)
{
	vector_for_each(matches, &evaluator->matches)
		vector_free(matches);
	vector_free(&evaluator->metrics);
	vector_free(&evaluator->matches);
	metric_list_free(&evaluator->list);
	event_list_free(&evaluator->events);
	saved_names_free(&evaluator->names);
	arena_free(&evaluator->arena);
	*evaluator = (struct evaluator){ 0 };
}

struct pmukit_error *evaluator_matches(struct evaluator *evaluator, const struct operand *operand,
                                       struct name_indexes *matches)
{
	while (evaluator->matches.count <= operand->number)
		TRY(vector_push(&evaluator->matches, (struct name_indexes){ 0 }));

	struct name_indexes *known = &evaluator->matches.items[operand->number];

	/* Room marks it as searched. */
	if (!known->capacity) {
		TRY(vector_reserve(known, 1));
		for (uint32_t i = 0; i < evaluator->names.all.count; i++)
			if (name_matches(&evaluator->names, &evaluator->names.all.items[i],
			                 operand))
				TRY(vector_push(known, i));
	}
	*matches = *known;
	return NULL;
}

bool operand_is_duration(const struct operand *operand)
{
	return operand->event_count && event_is_duration(operand->events);
}

static bool is_same_cores(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool name_is_in_scope(const struct saved_name *name, const struct operand *operand,
                      const struct saved_scope *scope)
{
	return operand_is_time(operand) ||
	       (is_same_cores(name->cores, scope->cores) &&
	        name->levels == (levels_of(operand->name) ?: scope->levels));
}

static struct pmukit_error *add_scope(struct scopes *scopes, struct saved_scope scope)
{
	vector_for_each(known, scopes)
		if (known->levels == scope.levels && is_same_cores(known->cores, scope.cores))
			return NULL;
	if (scopes->count == MAX_SCOPES)
		return error_new(PMUKIT_LIMIT,
		                 "the file has more than the limit of %d combinations of modifiers "
		                 "and kinds of core",
		                 MAX_SCOPES);
	return vector_push(scopes, scope);
}

/* Lists the scopes of the names that match, and says whether each operand has such a name. */
static struct pmukit_error *find_scopes(struct evaluator *evaluator, const struct metric *metric,
                                        struct scopes *scopes, bool *has_all)
{
	bool sets_levels = false, has_any = false;

	*has_all = true;
	metric_for_each_operand(operand, metric) sets_levels |= levels_of((*operand)->name) != 0;
	metric_for_each_operand(operand, metric)
	{
		struct name_indexes matches;
		bool has_name = operand_is_duration(*operand);

		TRY(evaluator_matches(evaluator, *operand, &matches));
		vector_for_each(index, &matches) {
			const struct saved_name *name = &evaluator->names.all.items[*index];

			if (name->cores && metric_is_vendors(metric))
				continue;
			if (sets_levels && !operand_is_time(*operand) &&
			    name->levels != levels_of((*operand)->name))
				continue;
			has_any = has_name = true;
			/* A formula that names levels means all of them where it names none. */
			if (!operand_is_time(*operand))
				TRY(add_scope(scopes,
				              (struct saved_scope){ sets_levels ? 0 : name->levels,
				                                    name->cores }));
		}
		*has_all &= has_name;
	}
	*has_all &= has_any;
	return scopes->count ? NULL : add_scope(scopes, (struct saved_scope){ 0 });
}

static struct pmukit_error *is_complete(struct evaluator *evaluator, const struct metric *metric,
                                        const struct saved_scope *scope, bool *complete)
{
	*complete = true;
	metric_for_each_operand(operand, metric)
	{
		struct name_indexes matches;
		bool found = operand_is_duration(*operand);

		TRY(evaluator_matches(evaluator, *operand, &matches));
		vector_for_each(index, &matches)
			found |= name_is_in_scope(&evaluator->names.all.items[*index], *operand,
			                          scope);
		*complete &= found;
	}
	return NULL;
}

static struct pmukit_error *set_names(struct evaluator *evaluator, struct evaluator_metric *added)
{
	struct metric *metric = &added->metric;
	const char *cores = added->scope.cores;
	char letters[sizeof(LEVEL_LETTERS)] = "";

	for (size_t i = 0; LEVEL_LETTERS[i]; i++)
		if (added->scope.levels & BIT(i))
			letters[strlen(letters)] = LEVEL_LETTERS[i];
	TRY_ALLOC(added->modifiers = arena_string(&evaluator->arena, letters));
	if (cores)
		TRY_ALLOC(metric->label = *cores ? arena_printf(&evaluator->arena, "%s [%s]",
		                                                metric->name, cores)
		                                 : metric->name);
	added->name = metric->label;
	if (*letters)
		TRY_ALLOC(metric->label =
		                  arena_printf(&evaluator->arena, "%s:%s", added->name, letters));
	if (metric->unavailable && *metric->unavailable == '#')
		TRY_ALLOC(metric->unavailable = arena_printf(
				  &evaluator->arena, "%s; give it with --set %.*s=VALUE",
				  metric->unavailable, (int)strcspn(metric->unavailable + 1, " "),
				  metric->unavailable + 1));
	return NULL;
}

static struct pmukit_error *add_metric(struct evaluator *evaluator, const struct metric *metric,
                                       const struct saved_scope *scope)
{
	struct evaluator_metric added = { .metric = *metric, .scope = *scope };

	TRY(set_names(evaluator, &added));
	vector_for_each(other, &evaluator->metrics) {
		/* Each kind of core has a definition, and all fit a name that has its own `cores`.
		 */
		if (scope->cores && !strcmp(other->metric.label, added.metric.label))
			return NULL;
		if (!strcmp(other->name, added.name))
			added.name = added.metric.label;
	}
	return vector_push(&evaluator->metrics, added);
}

/* The plain name goes to the value that covers every level. */
static int compare_scopes(const void *left, const void *right)
{
	const struct saved_scope *a = left, *b = right;

	return COMPARE(a->levels, b->levels) ?: strcmp(a->cores ?: "", b->cores ?: "");
}

static struct pmukit_error *add_in_each_scope(struct evaluator *evaluator,
                                              const struct metric *metric)
{
	AUTO_VECTOR struct scopes scopes = { 0 };
	bool has_all, complete, any_complete = false;

	TRY(find_scopes(evaluator, metric, &scopes, &has_all));
	if (!has_all && !evaluator->plan.wanted->count)
		return NULL;
	vector_sort(&scopes, compare_scopes);
	vector_for_each(scope, &scopes) {
		TRY(is_complete(evaluator, metric, scope, &complete));
		if (complete)
			TRY(add_metric(evaluator, metric, scope));
		any_complete |= complete;
	}
	/* It is shown with the reason that it has no value. */
	return any_complete || !scopes.count ? NULL : add_metric(evaluator, metric, scopes.items);
}

static struct pmukit_error *select_metrics(struct evaluator *evaluator)
{
	struct platform *platform = evaluator->plan.platform;
	struct metric_list *list = &evaluator->list;

	vector_for_each(names, evaluator->plan.wanted)
		TRY(metric_select(list, platform, &evaluator->options, *names, &evaluator->events));
	if (!evaluator->plan.wanted->count)
		TRY(metric_select(list, platform, &evaluator->options, "all", &evaluator->events));
	vector_for_each(metric, &list->metrics)
		TRY(add_in_each_scope(evaluator, metric));
	return NULL;
}

static bool is_core_wide(const struct saved_run *run)
{
	return run->split ? run->split != SAVED_BY_CPU && run->split != SAVED_BY_THREAD
	                  : !strcmp(run->title, "system wide") && !*run->totals.items->cgroup;
}

struct pmukit_error *evaluator_prepare(struct evaluator *evaluator,
                                       const struct evaluator_plan *plan,
                                       const struct saved_file *file)
{
	bool core_wide = true;

	vector_for_each(run, &file->runs)
		core_wide &= is_core_wide(run);
	/* A job's ranks count the same events, and selecting takes longer than reading a file. */
	if (evaluator->first_counts && core_wide == evaluator->options.core_wide &&
	    saved_names_are_those_of(&evaluator->names, file))
		return NULL;
	evaluator_free(evaluator);
	evaluator->plan = *plan;
	evaluator->options = (struct metric_options){ .smt = plan->smt,
		                                      .core_wide = core_wide,
		                                      .earlier = &evaluator->plan.given };
	vector_for_each(run, &file->runs)
		TRY(saved_names_add(&evaluator->names, plan->platform, run));
	evaluator->plan.given.parameter_count = evaluator->names.parameter_count;
	TRY(select_metrics(evaluator));
	TRY_ALLOC(evaluator->first_counts =
	                  ARENA_NEW(&evaluator->arena, size_t, evaluator->names.all.count));
	return NULL;
}
