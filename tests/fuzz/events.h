/* What the targets for events, machines and catalogs do with whatever they could parse. */
#pragma once

#include "base/scan.h"
#include "event/describe.h"
#include "fuzz.h"
#include "metric/metric.h"
#include "metric/operand.h"
#include "plan/plan.h"
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Enough to reach every path, and few enough to keep a run short. */
#define MOST_TRIED 12

static inline void use_plan(struct planner *planner, struct event_list *list)
{
	AUTO(plan_free) struct plan plan = { 0 };
	AUTO_TEXT struct text reason = { 0 };
	enum verdict verdict;

	if (succeeded(planner_check(planner, list, &verdict, &reason)))
		REQUIRE((verdict == VERDICT_FITS) == !reason.length);
	if (!succeeded(planner_plan(planner, list, NULL, 0, &plan)))
		return;

	AUTO_FREE bool *is_told = calloc(list->events.count + 1, sizeof(*is_told));

	REQUIRE(is_told);
	vector_for_each(group, &plan.groups)
		vector_for_each(planned, &group->events)
			is_told[planned->event] = true;
	vector_for_each(index, &plan.unplanned)
		is_told[*index] = true;
	vector_for_each(conflict, &plan.conflicts)
		is_told[conflict->event] = true;
	for (size_t i = 0; i < list->events.count; i++)
		REQUIRE(is_told[i]);
	vector_for_each(pmu, &plan.pmus)
		REQUIRE(pmu->lower_bound <= pmu->group_count);
}

static inline struct metric_count made_up_count(void *context, const struct operand *operand)
{
	static const double values[] = { 1000, 0, 3, 1e308, 0.5 };
	const struct event_list *list = context;
	size_t event = operand->is_listed && operand->event_count ? operand->indexes[0] : 0;

	REQUIRE(!operand->is_listed || event < list->events.count);
	return (struct metric_count){ .status = event % 7 == 6 ? METRIC_NEVER_RAN : METRIC_OK,
		                      .value = values[event % ARRAY_SIZE(values)] };
}

/* `names` is NULL for the topdown tree. */
static inline void use_metrics(struct platform *platform, const char *names)
{
	AUTO(event_list_free) struct event_list list = { 0 };
	AUTO(metric_list_free) struct metric_list metrics = { 0 };
	struct metric_options options;

	if (!succeeded(metric_options_of(platform, &options)) ||
	    !succeeded(names ? metric_select(&metrics, platform, &options, names, &list)
	                     : metric_select_topdown(&metrics, platform, &options, 3, &list)))
		return;
	vector_for_each(metric, &metrics.metrics) {
		struct metric_result result;

		metric_evaluate(metric, made_up_count, &list, &result);
		REQUIRE(result.status == METRIC_OK ? isfinite(result.value)
		                                   : *result.reason != '\0');
	}
}

static inline void use_source(struct platform *platform, const struct event_source *source,
                              struct event_list *list)
{
	AUTO_VECTOR struct named_event_vector events = { 0 };

	if (!succeeded(platform_list_events(platform, source, &events)))
		return;
	for (size_t i = 0; i < MIN(events.count, MOST_TRIED); i++) {
		AUTO_TEXT struct text selector = { 0 };

		if (i % 2)
			text_printf(&selector, "%s/", source->pmu->name);
		text_printf(&selector, "%s%s", events.items[i].name, i % 2 ? "/" : "");
		succeeded(event_list_parse(list, platform, text_string(&selector)));
	}
}

/* Lists, encodes, describes and plans the first events of each PMU, and those in `typed`. */
static inline void use_platform(struct platform *platform, const char *typed)
{
	AUTO(code_names_free) struct code_names names = { .platform = platform };
	AUTO(event_list_free) struct event_list list = { 0 };
	AUTO_POINTER(planner_free) struct planner *planner = NULL;
	const struct source_vector *sources;
	struct rule_options rules;

	if (!succeeded(platform_sources(platform, &sources)))
		return;
	succeeded(parse_for_planning(&list, platform, typed));
	for (size_t i = 0; i < MIN(sources->count, MOST_TRIED); i++)
		use_source(platform, &sources->items[i], &list);
	vector_for_each(event, &list.events) {
		AUTO_VECTOR struct coded_name_vector found = { 0 };
		AUTO_TEXT struct text description = { 0 };

		event_perf_string(event, &description);
		if (event->source)
			succeeded(code_names_find(&names, event->source, event->attr.config, 0,
			                          &found));
	}
	if (!succeeded(rule_options_detect(platform, &rules)))
		return;
	rules.set = list.events.count % 2 ? RULES_VENDOR : RULES_CURRENT;
	REQUIRE(succeeded(planner_create(platform, &rules, &planner)));
	use_plan(planner, &list);
}

/* Takes `bytes` as the installed catalog, and uses the first of its models. */
static inline void use_catalog(const void *bytes, size_t size)
{
	static const char *const ids[] = {
		[ARCH_X86] = "GenuineIntel-6-3D-4",
		[ARCH_POWERPC] = "0x004d0200",
		[ARCH_S390] = "IBM,2827,743,H43,1.3,000f",
		[ARCH_ARM64] = "0x00000000410fd0c0",
		[ARCH_RISCV] = "0x489-0x8000000000000007-0x0",
	};
	AUTO_POINTER(catalog_free) struct catalog *catalog = NULL;
	AUTO_VECTOR struct catalog_model_vector models = { 0 };

	REQUIRE(setenv("PMUKIT_CATALOG", fuzz_file("compiled", bytes, size), 1) == 0);
	if (!succeeded(catalog_open(&catalog)) || !succeeded(catalog_models(catalog, &models)))
		return;
	for (enum arch arch = 0; arch < ARRAY_SIZE(ids); arch++) {
		const struct catalog_model *model;

		succeeded(catalog_model_for_cpu(catalog, arch, ids[arch] ?: "", &model));
	}
	for (size_t i = 0; i < MIN(models.count, 2); i++) {
		struct platform_options options = { .cpu = catalog_model_name(models.items[i]) };
		AUTO_POINTER(platform_free) struct platform *platform = NULL;

		if (!succeeded(platform_open(&options, &platform)))
			continue;
		use_platform(platform, "cycles");
		use_metrics(platform, "all");
	}
}

/* The lines after "== PATH" and up to the next such line, or NULL. */
static inline const char *find_section(const uint8_t *data, size_t size, const char *path,
                                       size_t *length)
{
	const char *end = (const char *)data + size;
	char title[PATH_MAX];
	int title_length = snprintf(title, sizeof(title), "== %s\n", path);
	const char *start = memmem(data, size, title, title_length);

	if (!start)
		return NULL;
	start += title_length;

	const char *next = memmem(start, end - start, "\n== ", 4);

	*length = (next ? next + 1 : end) - start;
	return start;
}

/* Writes the input's section for `name` to a file in `folder`, or removes that file. */
static inline void place_section(const uint8_t *data, size_t size, const char *folder,
                                 const char *name)
{
	size_t length;
	const char *section = find_section(data, size, name, &length);
	char path[PATH_MAX];
	int start = snprintf(path, sizeof(path), "%s/", fuzz_folder());

	snprintf(path + start, sizeof(path) - start, "%s/%s", folder, name);
	if (section) {
		fuzz_file(path + start, section, length);
		return;
	}
	/* Empty folders go too, so that no run depends on the one before. */
	while (strlen(path) > (size_t)start && remove(path) == 0)
		*strrchr(path, '/') = '\0';
}
