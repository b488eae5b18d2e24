#include "saved/ranks.h"

#include <math.h>
#include <string.h>

void ranks_free(struct ranks *ranks)
{
	vector_free(&ranks->paths);
	vector_free(&ranks->values);
	intern_table_free(&ranks->keys);
	arena_free(&ranks->arena);
}

/* By unit as well, so that milliseconds are never added to nanoseconds. */
static struct pmukit_error *find_value(struct ranks *ranks, struct rank_value named,
                                       struct rank_value **value)
{
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	text_printf(&key, "%d%s%c%s", named.is_metric, named.name, 0, named.unit);
	TRY(text_check(&key));
	TRY(intern_add(&ranks->keys, key.data, key.length, &id));
	named.name = ranks->keys.keys.items[id].bytes + 1;
	named.unit = named.name + strlen(named.name) + 1;
	while (id >= ranks->values.count)
		TRY(vector_push(&ranks->values, named));
	*value = &ranks->values.items[id];
	return NULL;
}

static struct pmukit_error *add_value(struct ranks *ranks, struct pmukit_value own, bool is_metric)
{
	const char *path = *vector_last(&ranks->paths);
	struct rank_value *value;

	TRY(find_value(ranks, (struct rank_value){ own.name, own.unit, .is_metric = is_metric },
	               &value));
	if (value->last_file == ranks->paths.count)
		return NULL;
	value->last_file = ranks->paths.count;
	if (!value_exists(&own)) {
		if (!value->reason)
			TRY_ALLOC(value->reason = arena_printf(
					  &ranks->arena, "%s: %s", path,
					  is_metric ? own.reason : pmukit_status_name(own.status)));
		return NULL;
	}
	if (!value->file_count || own.value > value->maximum) {
		value->maximum = own.value;
		value->file_of_maximum = path;
	}
	value->minimum = value->file_count++ ? MIN(value->minimum, own.value) : own.value;
	value->sum += own.value;
	value->is_simulated |= own.status == PMUKIT_SIMULATED;
	value->is_scaled |= own.status == PMUKIT_SCALED;
	return NULL;
}

static struct pmukit_error *add_view(void *ranks, const struct saved_view *view)
{
	const struct pmukit_value elapsed = { "elapsed", "s", PMUKIT_MEASURED,
		                              .value = view->run->elapsed };
	AUTO_VECTOR struct saved_count_vector counts = { 0 };

	TRY(saved_best_counts(view->part, &counts));
	vector_for_each(count, &counts)
		TRY(add_value(ranks, saved_count_value(*count), false));
	if (!isnan(elapsed.value))
		TRY(add_value(ranks, elapsed, true));
	vector_for_each(line, &view->metrics)
		TRY(add_value(ranks, line->value, true));
	return NULL;
}

struct pmukit_error *ranks_add(struct ranks *ranks, const char *path, const struct saved_file *file,
                               struct evaluator *evaluator)
{
	if (file->runs.count > 1 || file->runs.items->totals.count > 1)
		return error_new(
			PMUKIT_INVALID,
			"%s holds several runs or cgroups, and files that are merged hold one each",
			path);
	TRY(vector_push(&ranks->paths, path));
	return saved_for_each_view(file, evaluator, VIEW_TOTALS, add_view, ranks);
}
