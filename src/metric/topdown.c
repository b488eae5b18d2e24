/*
 * The topdown tree, as vendors record it in groups: TopdownL2 or PipelineL2 gives a metric's level,
 * and PARENT_group its parent. Intel's imported files give a second tree, with PerfmonL2, which is
 * used where there is no other.
 */
#include "base/scan.h"
#include "metric/select.h"
#include <stdio.h>
#include <string.h>

static bool is_at_level(const struct metric_definition *definition, const char *prefix,
                        unsigned level)
{
	char group[32];

	snprintf(group, sizeof(group), "%s%u", prefix, level);
	return definition_is_in_group(definition, group);
}

/* Adds the children of `above`, or with a depth of 0 the roots, of one kind of core. */
static struct pmukit_error *add_level(struct metric_list *list, const struct event_source *core,
                                      const char *prefix, const struct metric_request *above,
                                      unsigned last_level)
{
	AUTO_TEXT struct text family = { 0 };

	if (above->depth)
		text_printf(&family, "%s_group", above->definition->entry.name);
	TRY(text_check(&family));
	vector_for_each(definition, &list->binder->definitions.all) {
		struct metric_request request = { .definition = definition,
			                          .depth = above->depth + 1 };

		if (definition->core != core ||
		    (above->depth && !definition_is_in_group(definition, text_string(&family))) ||
		    !is_at_level(definition, prefix, request.depth))
			continue;
		if (list->metrics.count >= MAX_EVENTS)
			return error_new(PMUKIT_LIMIT, "more than %d topdown metrics", MAX_EVENTS);
		TRY(metric_list_add(list, &request));
		if (request.depth < last_level)
			TRY(add_level(list, core, prefix, &request, last_level));
	}
	return NULL;
}

static struct pmukit_error *add_tree(struct metric_list *list, const struct event_source *core,
                                     unsigned last_level)
{
	static const char *const prefixes[] = { "TopdownL", "PipelineL", "PerfmonL" };
	const struct metric_request top = { 0 };
	size_t count_before = list->metrics.count;

	array_for_each(prefix, prefixes)
		if (list->metrics.count == count_before)
			TRY(add_level(list, core, *prefix, &top, last_level));
	return NULL;
}

struct pmukit_error *metric_select_topdown(struct metric_list *list, struct platform *platform,
                                           const struct metric_options *options, unsigned level,
                                           struct event_list *events)
{
	const struct source_vector *sources;
	size_t count_before = list->metrics.count;

	if (!level)
		return error_new(PMUKIT_INVALID, "topdown levels start at 1");
	TRY(metric_list_prepare(list, platform, options, events));
	TRY(platform_sources(platform, &sources));
	TRY(add_tree(list, NULL, level));
	vector_for_each(source, sources)
		if (source->pmu->is_core &&
		    !(options->skipped_cores & BIT(source - sources->items)))
			TRY(add_tree(list, source, level));
	if (list->metrics.count == count_before)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "no topdown metrics are defined for %s; `pmukit list --metrics` "
		                 "shows what it has",
		                 platform_name(platform));
	operands_find_listed(&list->binder->operands);
	return NULL;
}
