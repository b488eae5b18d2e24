/* From an entry's values to an event or a metric. */
#include "catalog/entry.h"
#include "base/scan.h"
#include "catalog/match.h"
#include <math.h>
#include <string.h>

/* Any other Unit is "uncore_" and its name in lower case. */
static const struct {
	const char *unit, *pmu;
} unit_pmus[] = {
	{ "CBO", "uncore_cbox" },
	{ "QPI LL", "uncore_qpi" },
	{ "UPI LL", "uncore_upi" },
	{ "SBO", "uncore_sbox" },
	{ "iMPH-U", "uncore_arb" },
	{ "CPU-M-CF", "cpum_cf" },
	{ "CPU-M-SF", "cpum_sf" },
	{ "PAI-CRYPTO", "pai_crypto" },
	{ "PAI-EXT", "pai_ext" },
	{ "L3PMC", "amd_l3" },
	{ "DFPMC", "amd_df" },
	{ "UMCPMC", "amd_umc" },
	{ "NCU", "uncore_clock" },
	{ "cpu", "" },
	{ "core", "" },
};

/* A Unit that starts with one of these is a PMU's name already. */
static const char *const pmu_prefixes[] = {
	"cpu_", "cpum_", "uncore_", "hisi_", "imx8_", "imx9_", "ali_", "arm_", "amd_", "pai_",
};

/* Before Ice Lake, the counter of Intel's unit NCU is part of the first cache box. */
static bool has_clock_in_cache_box(const char *model)
{
	return name_equal(model, "haswell") || name_equal(model, "broadwell") ||
	       name_equal(model, "skylake");
}

static struct pmukit_error *read_pmu(const struct entry_context *context, const struct entry *entry,
                                     const char **pmu)
{
	const char *unit = entry->values[KEY_UNIT];

	*pmu = context->core_pmu;
	if (!unit)
		return NULL;
	if (name_equal(unit, "NCU") && has_clock_in_cache_box(context->model->name))
		unit = "cbox_0";
	if (name_equal(unit, "CBO") && name_equal(context->model->name, "diamondrapids"))
		unit = "uncore_cbo";
	array_for_each(known, unit_pmus) {
		if (name_equal(unit, known->unit)) {
			*pmu = known->pmu;
			return NULL;
		}
	}

	char *name = arena_printf(&context->tree->arena, "uncore_%s", unit);

	TRY_ALLOC(name);
	for (char *at = name; *at; at++)
		*at = ascii_lower(*at);
	*pmu = name;
	array_for_each(prefix, pmu_prefixes)
		if (skip_prefix(name + strlen("uncore_"), *prefix))
			*pmu = name + strlen("uncore_");
	return NULL;
}

static const char *text_of(const struct entry *entry, enum entry_key key)
{
	return entry->values[key] ?: "";
}

static struct pmukit_error *read_scale(struct tree *tree, struct entry *entry, double *scale,
                                       const char **unit)
{
	const char *value = entry->values[KEY_SCALE_UNIT];

	*scale = 1;
	*unit = "";
	if (!value)
		return NULL;
	*scale = scan_double(value, unit);
	if (*unit == value || !isfinite(*scale) || *scale == 0 || **unit == ',')
		return entry_malformed(tree, entry, KEY_SCALE_UNIT,
		                       "a number and its unit, such as 100% or 6.1e-5MiB");
	*unit += strspn(*unit, " ");
	return NULL;
}

static struct pmukit_error *read_flag(struct tree *tree, struct entry *entry, enum entry_key key,
                                      bool *flag)
{
	uint64_t value;

	TRY(entry_number(tree, entry, key, &value));
	*flag = value != 0;
	return NULL;
}

static struct pmukit_error *read_properties(struct tree *tree, struct entry *entry,
                                            struct catalog_event *event)
{
	uint64_t pebs, precise;

	TRY(entry_number(tree, entry, KEY_PEBS, &pebs));
	TRY(entry_number(tree, entry, KEY_PRECISE, &precise));
	event->precise = (unsigned)MIN(pebs ?: precise, 2);
	TRY(entry_number(tree, entry, KEY_PERIOD, &event->period));
	TRY(read_flag(tree, entry, KEY_TAKEN_ALONE, &event->taken_alone));
	TRY(read_flag(tree, entry, KEY_DATA_ADDRESS, &event->has_data_address));
	TRY(read_flag(tree, entry, KEY_PER_PACKAGE, &event->per_package));
	TRY(read_flag(tree, entry, KEY_DEPRECATED, &event->deprecated));
	return read_scale(tree, entry, &event->scale, &event->unit);
}

static struct pmukit_error *add_event(const struct entry_context *context, struct entry *entry)
{
	struct catalog_event event = {
		.name = entry->values[KEY_EVENT_NAME],
		.compat = text_of(entry, KEY_COMPAT),
		.topic = context->topic,
		.description = text_of(entry, KEY_BRIEF_DESCRIPTION),
		.long_description = text_of(entry, KEY_PUBLIC_DESCRIPTION),
		.errata = text_of(entry, KEY_ERRATA),
	};

	entry->origin.name = event.name;
	TRY(read_pmu(context, entry, &event.pmu));
	TRY(read_properties(context->tree, entry, &event));
	TRY(entry_encode(context, entry, &event));
	event.per_package |= context->is_perfmon && entry->values[KEY_UNIT];
	return entry->unusable ? NULL : tree_add_event(context->model, entry->origin, &event);
}

static struct pmukit_error *add_metric(const struct entry_context *context, struct entry *entry)
{
	struct catalog_metric metric = {
		.name = entry->values[KEY_METRIC_NAME],
		.compat = text_of(entry, KEY_COMPAT),
		.formula = text_of(entry, KEY_METRIC_FORMULA),
		.threshold = text_of(entry, KEY_METRIC_THRESHOLD),
		.groups = text_of(entry, KEY_METRIC_GROUP),
		.description = text_of(entry, KEY_BRIEF_DESCRIPTION),
		.long_description = text_of(entry, KEY_PUBLIC_DESCRIPTION),
		.aggregation = text_of(entry, KEY_AGGREGATION),
		.pmu = "",
	};

	entry->origin.name = metric.name;
	if (!*metric.formula)
		return tree_report(context->tree, FINDING_MALFORMED, SEVERITY_WARNING,
		                   entry->origin, "the metric has no MetricExpr, and is left out");
	if (entry->values[KEY_UNIT])
		TRY(read_pmu(context, entry, &metric.pmu));
	TRY(read_scale(context->tree, entry, &metric.scale, &metric.unit));
	return entry->unusable ? NULL : tree_add_metric(context->model, entry->origin, &metric);
}

struct pmukit_error *entry_add(const struct entry_context *context, struct entry *entry)
{
	const char *const *values = entry->values;

	if (entry->unusable && !*entry->origin.name)
		return NULL;
	if (values[KEY_COMPAT] && !regex_is_valid(values[KEY_COMPAT]))
		TRY(entry_malformed(context->tree, entry, KEY_COMPAT, "a regular expression"));
	if (values[KEY_EVENT_NAME])
		TRY(add_event(context, entry));
	if (values[KEY_METRIC_NAME])
		TRY(add_metric(context, entry));
	if (values[KEY_EVENT_NAME] || values[KEY_METRIC_NAME] || values[KEY_COUNTER_TOTAL])
		return NULL;
	return tree_report(context->tree, FINDING_MALFORMED, SEVERITY_WARNING, entry->origin,
	                   "the entry has no EventName or MetricName, and is left out");
}
