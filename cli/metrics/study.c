#include "metrics/study.h"

#include "base/scan.h"
#include <string.h>

#define MAX_SCOPES 64

struct scopes VECTOR_OF(struct scope);

void study_free(struct study *study)
{
	vector_for_each(metric, &study->metrics)
		vector_free(&metric->operands);
	vector_for_each(matches, &study->matches)
		vector_free(matches);
	vector_free(&study->metrics);
	vector_free(&study->matches);
	intern_table_free(&study->operands);
	metric_list_free(&study->list);
	event_list_free(&study->events);
	saved_names_free(&study->names);
	arena_free(&study->arena);
	*study = (struct study){ 0 };
}

struct pmukit_error *study_matches(struct study *study, const struct operand *operand,
                                   struct name_indexes *matches)
{
	uintptr_t address = (uintptr_t)operand;
	uint32_t id;

	TRY(intern_add(&study->operands, &address, sizeof(address), &id));
	if (id >= study->matches.count) {
		TRY(vector_push(&study->matches, (struct name_indexes){ 0 }));
		for (uint32_t i = 0; i < study->names.all.count; i++)
			if (name_matches(&study->names, &study->names.all.items[i], operand))
				TRY(vector_push(vector_last(&study->matches), i));
	}
	*matches = study->matches.items[id];
	return NULL;
}

bool operand_is_duration(const struct operand *operand)
{
	return operand->event_count && operand->events->kind == EVENT_TOOL &&
	       operand->events->attr.config == TOOL_DURATION_TIME;
}

static bool is_same_cores(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool name_is_in_scope(const struct saved_name *name, const struct operand *operand,
                      const struct scope *scope)
{
	return operand_is_time(operand) ||
	       (is_same_cores(name->cores, scope->cores) &&
	        name->levels == (levels_of(operand->name) ?: scope->levels));
}

static struct pmukit_error *add_scope(struct scopes *scopes, struct scope scope)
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
static struct pmukit_error *find_scopes(struct study *study, const struct metric *metric,
                                        const struct operand_vector *operands,
                                        struct scopes *scopes, bool *has_all)
{
	bool sets_levels = false, has_any = false;

	*has_all = true;
	vector_for_each(operand, operands)
		sets_levels |= levels_of((*operand)->name) != 0;
	vector_for_each(operand, operands) {
		struct name_indexes matches;
		bool has_name = operand_is_duration(*operand);

		TRY(study_matches(study, *operand, &matches));
		vector_for_each(index, &matches) {
			const struct saved_name *name = &study->names.all.items[*index];

			if (name->cores && metric_is_vendors(metric))
				continue;
			if (sets_levels && !operand_is_time(*operand) &&
			    name->levels != levels_of((*operand)->name))
				continue;
			has_any = has_name = true;
			/* A formula that names levels means all of them where it names none. */
			if (!operand_is_time(*operand))
				TRY(add_scope(scopes,
				              (struct scope){ sets_levels ? 0 : name->levels,
				                              name->cores }));
		}
		*has_all &= has_name;
	}
	*has_all &= has_any;
	return scopes->count ? NULL : add_scope(scopes, (struct scope){ 0 });
}

static struct pmukit_error *is_complete(struct study *study, const struct operand_vector *operands,
                                        const struct scope *scope, bool *complete)
{
	*complete = true;
	vector_for_each(operand, operands) {
		struct name_indexes matches;
		bool found = operand_is_duration(*operand);

		TRY(study_matches(study, *operand, &matches));
		vector_for_each(index, &matches)
			found |= name_is_in_scope(&study->names.all.items[*index], *operand, scope);
		*complete &= found;
	}
	return NULL;
}

static struct pmukit_error *set_names(struct study *study, struct study_metric *added)
{
	struct metric *metric = &added->metric;
	const char *cores = added->scope.cores;
	char letters[sizeof(LEVEL_LETTERS)] = "";

	for (size_t i = 0; LEVEL_LETTERS[i]; i++)
		if (added->scope.levels & BIT(i))
			letters[strlen(letters)] = LEVEL_LETTERS[i];
	TRY_ALLOC(added->modifiers = arena_string(&study->arena, letters));
	if (cores)
		TRY_ALLOC(metric->label = *cores ? arena_printf(&study->arena, "%s [%s]",
		                                                metric->name, cores)
		                                 : metric->name);
	added->name = metric->label;
	if (*letters)
		TRY_ALLOC(metric->label =
		                  arena_printf(&study->arena, "%s:%s", added->name, letters));
	if (metric->unavailable && *metric->unavailable == '#')
		TRY_ALLOC(metric->unavailable = arena_printf(
				  &study->arena, "%s; give it with --set %.*s=VALUE",
				  metric->unavailable, (int)strcspn(metric->unavailable + 1, " "),
				  metric->unavailable + 1));
	return NULL;
}

static struct pmukit_error *add_metric(struct study *study, const struct metric *metric,
                                       const struct scope *scope)
{
	struct study_metric added = { .metric = *metric, .scope = *scope };

	TRY(set_names(study, &added));
	vector_for_each(other, &study->metrics) {
		/* Each kind of core has a definition, and all fit a name that has its own `cores`.
		 */
		if (scope->cores && !strcmp(other->metric.label, added.metric.label))
			return NULL;
		if (!strcmp(other->name, added.name))
			added.name = added.metric.label;
	}
	TRY(vector_push(&study->metrics, added));
	return metric_operands(metric, &vector_last(&study->metrics)->operands);
}

/* The plain name goes to the value that covers every level. */
static int compare_scopes(const void *left, const void *right)
{
	const struct scope *a = left, *b = right;

	return COMPARE(a->levels, b->levels) ?: strcmp(a->cores ?: "", b->cores ?: "");
}

static struct pmukit_error *add_in_each_scope(struct study *study, const struct metric *metric)
{
	AUTO_VECTOR struct operand_vector operands = { 0 };
	AUTO_VECTOR struct scopes scopes = { 0 };
	bool has_all, complete, any_complete = false;

	TRY(metric_operands(metric, &operands));
	TRY(find_scopes(study, metric, &operands, &scopes, &has_all));
	if (!has_all && !study->plan.wanted->count)
		return NULL;
	vector_sort(&scopes, compare_scopes);
	vector_for_each(scope, &scopes) {
		TRY(is_complete(study, &operands, scope, &complete));
		if (complete)
			TRY(add_metric(study, metric, scope));
		any_complete |= complete;
	}
	/* It is shown with the reason that it has no value. */
	return any_complete || !scopes.count ? NULL : add_metric(study, metric, scopes.items);
}

static struct pmukit_error *select_metrics(struct study *study)
{
	struct platform *platform = study->plan.platform;
	struct metric_list *list = &study->list;

	vector_for_each(names, study->plan.wanted)
		TRY(metric_select(list, platform, &study->options, *names, &study->events));
	if (!study->plan.wanted->count)
		TRY(metric_select(list, platform, &study->options, "all", &study->events));
	vector_for_each(metric, &list->metrics)
		TRY(add_in_each_scope(study, metric));
	return NULL;
}

static bool is_core_wide(const struct saved_run *run)
{
	return run->split ? run->split != SAVED_BY_CPU && run->split != SAVED_BY_THREAD
	                  : !strcmp(run->title, "system wide") && !*run->totals.items->cgroup;
}

struct pmukit_error *study_prepare(struct study *study, const struct study_plan *plan,
                                   const struct saved_file *file)
{
	bool core_wide = true;

	vector_for_each(run, &file->runs)
		core_wide &= is_core_wide(run);
	/* A job's ranks count the same events, and selecting takes longer than reading a file. */
	if (study->first_counts && core_wide == study->options.core_wide &&
	    saved_names_are_those_of(&study->names, file))
		return NULL;
	study_free(study);
	study->plan = *plan;
	study->options = (struct metric_options){ .smt = plan->smt,
		                                  .core_wide = core_wide,
		                                  .earlier = &study->plan.given };
	vector_for_each(run, &file->runs)
		TRY(saved_names_add(&study->names, plan->platform, run));
	study->plan.given.parameter_count = study->names.parameter_count;
	TRY(select_metrics(study));
	TRY_ALLOC(study->first_counts = ARENA_NEW(&study->arena, size_t, study->names.all.count));
	return NULL;
}
