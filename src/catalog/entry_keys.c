/* From a JSON object to the values of the known keys. */
#include "base/scan.h"
#include "base/suggest.h"
#include "catalog/entry.h"
#include <string.h>

static const char *const key_names[] = {
	[KEY_EVENT_CODE] = "EventCode",
	[KEY_CONFIG_CODE] = "ConfigCode",
	[KEY_EVENT_ID_CODE] = "EventidCode",
	[KEY_EXT_SEL] = "ExtSel",
	[KEY_UMASK] = "UMask",
	[KEY_UMASK_EXT] = "UMaskExt",
	[KEY_COUNTER_MASK] = "CounterMask",
	[KEY_EDGE_DETECT] = "EdgeDetect",
	[KEY_INVERT] = "Invert",
	[KEY_ANY_THREAD] = "AnyThread",
	[KEY_EQUAL] = "Equal",
	[KEY_PORT_MASK] = "PortMask",
	[KEY_FC_MASK] = "FCMask",
	[KEY_NODE_TYPE] = "NodeType",
	[KEY_READ_WRITE_MASK] = "RdWrMask",
	[KEY_ALL_CORES] = "EnAllCores",
	[KEY_ALL_SLICES] = "EnAllSlices",
	[KEY_SLICE_ID] = "SliceId",
	[KEY_THREAD_MASK] = "ThreadMask",
	[KEY_MSR_INDEX] = "MSRIndex",
	[KEY_MSR_VALUE] = "MSRValue",
	[KEY_FILTER] = "Filter",
	[KEY_FILTER_VALUE] = "FILTER_VALUE",
	[KEY_UNIT] = "Unit",
	[KEY_EVENT_NAME] = "EventName",
	[KEY_STANDARD_EVENT] = "ArchStdEvent",
	[KEY_COMPAT] = "Compat",
	[KEY_BRIEF_DESCRIPTION] = "BriefDescription",
	[KEY_PUBLIC_DESCRIPTION] = "PublicDescription",
	[KEY_ERRATA] = "Errata",
	[KEY_PERIOD] = "SampleAfterValue",
	[KEY_SCALE_UNIT] = "ScaleUnit",
	[KEY_COUNTER] = "Counter",
	[KEY_COUNTER_SMT_OFF] = "CounterHTOff",
	[KEY_COUNTER_TYPE] = "CounterType",
	[KEY_PEBS] = "PEBS",
	[KEY_PRECISE] = "Precise",
	[KEY_TAKEN_ALONE] = "TakenAlone",
	[KEY_DATA_ADDRESS] = "Data_LA",
	[KEY_PER_PACKAGE] = "PerPkg",
	[KEY_DEPRECATED] = "Deprecated",
	[KEY_METRIC_NAME] = "MetricName",
	[KEY_METRIC_FORMULA] = "MetricExpr",
	[KEY_METRIC_THRESHOLD] = "MetricThreshold",
	[KEY_METRIC_GROUP] = "MetricGroup",
	[KEY_AGGREGATION] = "AggregationMode",
	[KEY_COUNTER_TOTAL] = "CountersNumGeneric",
	/* Known, and of no effect. */
	"CountersNumFixed",
	"Experimental",
	"MetricConstraint", /* The planner works out which events fit together. */
	"MetricgroupNoGroup",
	"DefaultMetricgroupName",
	"CollectPEBSRecord",
	"ELLC",
	"L1_Hit_Indication",
	"Offcore",
	"Offmodule",
	"PDIR_COUNTER",
	"PDISTCounter",
	"PEBScounters",
	"PRECISE_STORE",
	"ProgrammingRestriction",
	"Speculative",
};

const char *entry_key_name(enum entry_key key)
{
	return key_names[key];
}

static bool find_key(const char *name, size_t *key)
{
	for (*key = 0; *key < ARRAY_SIZE(key_names); ++*key)
		if (ascii_lower(*name) == ascii_lower(*key_names[*key]) &&
		    name_equal(name, key_names[*key]))
			return true;
	return false;
}

struct pmukit_error *entry_malformed(struct tree *tree, struct entry *entry, enum entry_key key,
                                     const char *expected)
{
	entry->unusable = true;
	return tree_report(tree, FINDING_MALFORMED, SEVERITY_ERROR, entry->origin,
	                   "%s is \"%.80s\"; expected %s", key_names[key], entry->values[key],
	                   expected);
}

static struct pmukit_error *read_value(struct tree *tree, struct json_object *value,
                                       const char **string)
{
	if (!value)
		return NULL;

	/* For any other type than a string, this allocates. */
	const char *text = json_object_get_string(value);
	char *copy = text ? arena_string(&tree->arena, text) : NULL;

	TRY_ALLOC(copy);
	copy = trim(copy);
	/* Intel spells out what is absent. */
	if (*copy && strcmp(copy, "null") != 0 && !name_equal(copy, "na"))
		*string = copy;
	return NULL;
}

/* json-c rounds integers that overflow to the largest one. */
static bool is_plain_value(struct json_object *value)
{
	switch (json_object_get_type(value)) {
	case json_type_array:
	case json_type_object:
		return false;
	case json_type_int:
		return json_object_get_uint64(value) != UINT64_MAX;
	default:
		return true;
	}
}

static struct pmukit_error *report_unknown_key(struct tree *tree, struct entry *entry,
                                               const char *name)
{
	struct suggestions nearest = { .typed = name };
	size_t key;

	array_for_each(known, key_names)
		suggestions_offer(&nearest, *known);
	if (!nearest.count || !find_key(nearest.names[0], &key))
		return tree_report(tree, FINDING_UNKNOWN_KEY, SEVERITY_WARNING, entry->origin,
		                   "unknown key \"%.80s\"", name);

	/* Without the key that was meant, the event would count something else. */
	bool changes_code = key <= KEY_UNIT && !entry->values[key];

	entry->unusable |= changes_code;
	return tree_report(tree, FINDING_UNKNOWN_KEY,
	                   changes_code ? SEVERITY_ERROR : SEVERITY_WARNING, entry->origin,
	                   "unknown key \"%.80s\"; did you mean %s?", name, key_names[key]);
}

static struct pmukit_error *check_members(struct tree *tree, struct json_object *object,
                                          struct entry *entry)
{
	json_object_object_foreach(object, name, value)
	{
		size_t key;

		if (!find_key(name, &key))
			TRY(report_unknown_key(tree, entry, name));
		else if (strcmp(name, key_names[key]) != 0)
			TRY(tree_report(tree, FINDING_UNKNOWN_KEY, SEVERITY_WARNING, entry->origin,
			                "unknown key \"%s\"; read as %s", name, key_names[key]));
		if (key < ENTRY_KEY_COUNT && entry->values[key] && !is_plain_value(value))
			TRY(entry_malformed(tree, entry, key, "a string of text"));
	}
	return NULL;
}

static struct pmukit_error *take_name(struct tree *tree, struct entry *entry, enum entry_key key)
{
	const char *name = entry->values[key];

	if (!name)
		return NULL;
	if (strlen(name) > MAX_ENTRY_NAME_LENGTH)
		return entry_malformed(tree, entry, key, "at most 255 bytes");
	entry->origin.name = name;
	return NULL;
}

struct pmukit_error *entry_read(struct tree *tree, struct json_object *object, struct entry *entry)
{
	entry->origin.name = "";
	if (!json_object_is_type(object, json_type_object)) {
		entry->unusable = true;
		return tree_report(tree, FINDING_MALFORMED, SEVERITY_ERROR, entry->origin,
		                   "expected an object with EventName or MetricName");
	}
	json_object_object_foreach(object, name, value)
	{
		size_t key;

		if (find_key(name, &key) && key < ENTRY_KEY_COUNT)
			TRY(read_value(tree, value, &entry->values[key]));
	}
	TRY(take_name(tree, entry, KEY_STANDARD_EVENT));
	TRY(take_name(tree, entry, KEY_METRIC_NAME));
	TRY(take_name(tree, entry, KEY_EVENT_NAME));
	return check_members(tree, object, entry);
}
