#include "metrics/ranks.h"

#include <math.h>
#include <string.h>

struct rank {
	struct ranks *ranks;
	const char *path;
};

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

/* `number` is NaN if there is a `reason`. */
static struct pmukit_error *add_value(const struct rank *rank, struct rank_value named,
                                      double number, const char *reason)
{
	struct ranks *ranks = rank->ranks;
	struct rank_value *value;

	TRY(find_value(ranks, named, &value));
	if (value->last_file == ranks->paths.count)
		return NULL;
	value->last_file = ranks->paths.count;
	if (isnan(number)) {
		if (!value->reason)
			TRY_ALLOC(value->reason = arena_printf(&ranks->arena, "%s: %s", rank->path,
			                                       reason));
		return NULL;
	}
	if (!value->file_count || number > value->maximum) {
		value->maximum = number;
		value->file_of_maximum = rank->path;
	}
	value->minimum = value->file_count++ ? MIN(value->minimum, number) : number;
	value->sum += number;
	value->is_scaled |= named.is_scaled;
	return NULL;
}

static struct pmukit_error *add_view(void *context, const struct view *view,
                                     const struct evaluator_lines *lines)
{
	const struct rank *rank = context;
	AUTO_VECTOR struct saved_count_vector counts = { 0 };

	TRY(saved_best_counts(view->part, &counts));
	vector_for_each(best, &counts) {
		const struct saved_count *count = *best;

		TRY(add_value(
			rank,
			(struct rank_value){ .name = count->event,
		                             .unit = count->unit,
		                             .is_scaled = !count->status && count->coverage < 1 },
			count->value, saved_status_name(count)));
	}
	if (!isnan(view->run->elapsed))
		TRY(add_value(
			rank,
			(struct rank_value){ .name = "elapsed", .unit = "s", .is_metric = true },
			view->run->elapsed, NULL));
	vector_for_each(line, lines)
		TRY(add_value(rank,
		              (struct rank_value){ .name = line->line.metric->label,
		                                   .unit = line->line.metric->unit,
		                                   .is_metric = true,
		                                   .is_scaled = line->line.is_scaled },
		              line->line.result.value, line->line.result.reason));
	return NULL;
}

struct pmukit_error *ranks_add(struct ranks *ranks, const char *path, const struct print_job *job)
{
	if (job->file->runs.count > 1 || job->file->runs.items->totals.count > 1)
		return error_new(
			PMUKIT_INVALID,
			"%s holds several runs or cgroups, and files that are merged hold one each",
			path);
	TRY(vector_push(&ranks->paths, path));
	return for_each_view(job, VIEW_TOTALS, true, add_view, &(struct rank){ ranks, path });
}
