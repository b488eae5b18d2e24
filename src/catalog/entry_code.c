/* From an entry's values to an event's terms and counters. */
#include "base/scan.h"
#include "catalog/entry.h"
#include <string.h>

#define UNCORE_FIXED_EVENT 0xff
/* Intel's lists number the fixed counters from here, as its enable register does. */
#define FIRST_FIXED_COUNTER 32
#define ARCHITECTURAL_PERIOD 2000003
#define OCCUPANCY_STEP 0x40

static const struct {
	enum entry_key key;
	const char *field;
} plain_terms[] = {
	{ KEY_COUNTER_MASK, "cmask" },
	{ KEY_EDGE_DETECT, "edge" },
	{ KEY_INVERT, "inv" },
	{ KEY_ANY_THREAD, "any" },
	{ KEY_EQUAL, "eq" },
	{ KEY_PORT_MASK, "ch_mask" },
	{ KEY_FC_MASK, "fc_mask" },
	{ KEY_NODE_TYPE, "type" },
	{ KEY_READ_WRITE_MASK, "rdwrmask" },
	{ KEY_ALL_CORES, "enallcores" },
	{ KEY_ALL_SLICES, "enallslices" },
	{ KEY_SLICE_ID, "sliceid" },
	{ KEY_THREAD_MASK, "threadmask" },
};

static const struct {
	uint64_t index;
	const char *field;
} extra_registers[] = {
	{ 0x1a6, "offcore_rsp" }, { 0x1a7, "offcore_rsp" }, { 0x3e0, "offmodule_rsp" },
	{ 0x3f6, "ldlat" },       { 0x3f7, "frontend" },
};

/*
 * Intel gives these events a pseudo code or none, and numbers their counters from 0 or 1, depending
 * on the file. With these codes, which perf uses too, most can also run on a general counter.
 */
static const struct {
	const char *name;
	uint64_t event, umask, any;
	unsigned fixed_counter;
} fixed_events[] = {
	{ "inst_retired.any", 0xc0, 0, 0, 0 },
	{ "inst_retired.any_p", 0xc0, 0, 0, 0 },
	{ "cpu_clk_unhalted.thread", 0x3c, 0, 0, 1 },
	{ "cpu_clk_unhalted.core", 0x3c, 0, 0, 1 },
	{ "cpu_clk_unhalted.thread_any", 0x3c, 0, 1, 1 },
	{ "cpu_clk_unhalted.ref", 0, 3, 0, 2 },
	{ "cpu_clk_unhalted.ref_tsc", 0, 3, 0, 2 },
};

struct numbers {
	uint64_t items[64];
	size_t count;
};

static bool parse_numbers(const char *string, struct numbers *numbers)
{
	for (numbers->count = 0; numbers->count < ARRAY_SIZE(numbers->items); string++) {
		char word[64] = "";
		size_t length = strcspn(string, ",");

		if (length >= sizeof(word))
			return false;
		memcpy(word, string, length);
		if (!parse_u64(trim(word), &numbers->items[numbers->count++]))
			return false;
		string += length;
		if (!*string)
			return true;
	}
	return false;
}

struct pmukit_error *entry_number(struct tree *tree, struct entry *entry, enum entry_key key,
                                  uint64_t *value)
{
	const char *string = entry->values[key];
	bool takes_list = key == KEY_EVENT_CODE || key == KEY_UMASK || key == KEY_MSR_INDEX;
	struct numbers numbers;

	*value = 0;
	if (!string || name_equal(string, "false"))
		return NULL;
	if (name_equal(string, "true"))
		string = "1";
	/* Lists are hexadecimal, and "1,000" is not one. */
	if (!parse_numbers(string, &numbers) ||
	    (numbers.count > 1 && (!takes_list || ascii_lower(string[1]) != 'x')))
		return entry_malformed(tree, entry, key,
		                       "a number of up to 64 bits, in decimal or after 0x");
	*value = numbers.items[0];
	return NULL;
}

/* The keys alone cannot fill the array, and add_filter() checks for room. */
static void add_term(struct catalog_event *event, const char *field, uint64_t value)
{
	if (value || !event->term_count)
		event->terms[event->term_count++] = (struct catalog_term){ field, value };
}

static struct pmukit_error *skip(const struct entry_context *context, struct entry *entry,
                                 enum entry_key key)
{
	entry->unusable = true;
	return tree_report(context->tree, FINDING_SKIPPED,
	                   context->is_perfmon ? SEVERITY_NOTE : SEVERITY_WARNING, entry->origin,
	                   "left out: pmukit cannot encode %s \"%.80s\"", entry_key_name(key),
	                   entry->values[key]);
}

/* `high_key` holds the bits from 8 up. */
static struct pmukit_error *read_extended(struct tree *tree, struct entry *entry,
                                          enum entry_key key, enum entry_key high_key,
                                          uint64_t *value)
{
	uint64_t high;

	TRY(entry_number(tree, entry, key, value));
	TRY(entry_number(tree, entry, high_key, &high));
	if (high >> 56)
		return entry_malformed(tree, entry, high_key, "a number of up to 56 bits");
	*value |= high << 8;
	return NULL;
}

static struct pmukit_error *add_code(struct tree *tree, struct entry *entry,
                                     struct catalog_event *event)
{
	uint64_t value;

	if (entry->values[KEY_CONFIG_CODE]) {
		TRY(entry_number(tree, entry, KEY_CONFIG_CODE, &value));
		add_term(event, "config", value);
	} else if (entry->values[KEY_EVENT_ID_CODE]) {
		TRY(entry_number(tree, entry, KEY_EVENT_ID_CODE, &value));
		add_term(event, "eventid", value);
	} else {
		TRY(read_extended(tree, entry, KEY_EVENT_CODE, KEY_EXT_SEL, &value));
		add_term(event, "event", value);
	}

	uint64_t ports, functions;

	TRY(entry_number(tree, entry, KEY_PORT_MASK, &ports));
	TRY(entry_number(tree, entry, KEY_FC_MASK, &functions));
	/* Where there are port or function masks, UMaskExt repeats them. */
	if (ports || functions)
		entry->values[KEY_UMASK_EXT] = NULL;
	TRY(read_extended(tree, entry, KEY_UMASK, KEY_UMASK_EXT, &value));
	add_term(event, "umask", value);
	array_for_each(term, plain_terms) {
		TRY(entry_number(tree, entry, term->key, &value));
		add_term(event, term->field, value);
	}
	return NULL;
}

static struct pmukit_error *add_extra_register(const struct entry_context *context,
                                               struct entry *entry, struct catalog_event *event)
{
	uint64_t index, value;

	TRY(entry_number(context->tree, entry, KEY_MSR_INDEX, &index));
	TRY(entry_number(context->tree, entry, KEY_MSR_VALUE, &value));
	if (!index)
		return value && !entry->unusable
		               ? entry_malformed(context->tree, entry, KEY_MSR_VALUE,
		                                 "an MSRIndex to go with it")
		               : NULL;
	array_for_each(known, extra_registers) {
		if (known->index == index) {
			add_term(event, known->field, value);
			return NULL;
		}
	}
	return skip(context, entry, KEY_MSR_INDEX);
}

/* In the kernel's files, Filter is "field=value,field=value". */
static struct pmukit_error *add_filter(struct tree *tree, struct entry *entry,
                                       struct catalog_event *event)
{
	char *rest = arena_string(&tree->arena, entry->values[KEY_FILTER]);

	TRY_ALLOC(rest);
	while (rest) {
		char *number = strsep(&rest, ",");
		const char *field = trim(strsep(&number, "="));
		uint64_t value = 1;

		if (!*field || strpbrk(field, " [") ||
		    (number && !parse_u64(trim(number), &value)) ||
		    event->term_count == CATALOG_MAX_TERMS)
			return entry_malformed(
				tree, entry, KEY_FILTER,
				"terms such as filter_opc=0x182, and 16 at most in all");
		add_term(event, field, value);
	}
	return NULL;
}

/* In Intel's files, Filter names a register, and the second one is config1's upper half. */
static struct pmukit_error *add_filter_value(const struct entry_context *context,
                                             struct entry *entry, struct catalog_event *event)
{
	uint64_t value;

	TRY(entry_number(context->tree, entry, KEY_FILTER_VALUE, &value));
	if (!value)
		return NULL;
	if (!name_equal(entry->values[KEY_FILTER] ?: "", "Filter1") || value > UINT32_MAX ||
	    event->term_count == CATALOG_MAX_TERMS)
		return skip(context, entry, KEY_FILTER_VALUE);
	add_term(event, "config1", value << 32);
	return NULL;
}

static struct pmukit_error *read_counters(struct tree *tree, struct entry *entry,
                                          enum entry_key key, uint64_t *general, uint64_t *fixed)
{
	static const char fixed_prefix[] = "fixed counter";
	const char *string = entry->values[key];
	struct numbers numbers;

	if (!string)
		return NULL;
	if (name_equal(string, "fixed")) {
		*fixed |= BIT(0);
		return NULL;
	}

	bool is_fixed = !strncasecmp(string, fixed_prefix, strlen(fixed_prefix));
	bool valid = parse_numbers(string + (is_fixed ? strlen(fixed_prefix) : 0), &numbers);

	for (size_t i = 0; valid && i < numbers.count; i++) {
		uint64_t counter = numbers.items[i];

		valid = counter < 64;
		if (valid && (is_fixed || counter >= FIRST_FIXED_COUNTER))
			*fixed |= BIT(counter % FIRST_FIXED_COUNTER);
		else if (valid)
			*general |= BIT(counter);
	}
	return valid ? NULL
	             : entry_malformed(tree, entry, key,
	                               "a list such as 0,1,2,3 or Fixed counter 1");
}

static void apply_fixed_codes(const struct entry_context *context, const struct entry *entry,
                              struct catalog_event *event)
{
	if (skip_prefix(event->pmu, "uncore_")) {
		if (context->is_perfmon &&
		    (event->fixed_counters ||
		     name_equal(entry->values[KEY_COUNTER_TYPE] ?: "", "fixed"))) {
			event->term_count = 0;
			add_term(event, "event", UNCORE_FIXED_EVENT);
		}
		return;
	}
	array_for_each(fixed, fixed_events) {
		if (!name_equal(event->name, fixed->name))
			continue;
		event->term_count = 0;
		add_term(event, "event", fixed->event);
		add_term(event, "umask", fixed->umask);
		add_term(event, "any", fixed->any);
		event->period = ARCHITECTURAL_PERIOD;
		if (event->fixed_counters)
			event->fixed_counters = BIT(fixed->fixed_counter);
	}
}

/* Before Skylake, the driver calls the two bits of the power unit's umask by another name. */
static void rename_occupancy_selector(const char *model, struct catalog_event *event)
{
	static const char *const models[] = { "jaketown", "ivytown", "haswellx", "broadwellx",
		                              "broadwellde" };

	array_for_each(known, models) {
		for (size_t i = 0; name_equal(model, *known) && i < event->term_count; i++) {
			struct catalog_term *term = &event->terms[i];

			if (!strcmp(term->field, "umask") && term->value % OCCUPANCY_STEP == 0)
				*term = (struct catalog_term){ "occ_sel",
					                       term->value / OCCUPANCY_STEP };
		}
	}
}

struct pmukit_error *entry_encode(const struct entry_context *context, struct entry *entry,
                                  struct catalog_event *event)
{
	struct tree *tree = context->tree;
	uint64_t fixed_smt_off = 0;

	/* The driver gives these counters codes that Intel's files do not hold. */
	if (name_equal(entry->values[KEY_COUNTER_TYPE] ?: "", "freerun") && context->is_perfmon)
		return skip(context, entry, KEY_COUNTER_TYPE);
	TRY(add_code(tree, entry, event));
	if (context->is_perfmon && !strcmp(event->pmu, "uncore_pcu"))
		rename_occupancy_selector(context->model->name, event);
	TRY(add_extra_register(context, entry, event));
	if (context->is_perfmon)
		TRY(add_filter_value(context, entry, event));
	else if (entry->values[KEY_FILTER])
		TRY(add_filter(tree, entry, event));
	TRY(read_counters(tree, entry, KEY_COUNTER, &event->general_counters,
	                  &event->fixed_counters));
	TRY(read_counters(tree, entry, KEY_COUNTER_SMT_OFF, &event->general_counters_smt_off,
	                  &fixed_smt_off));
	if (context->model->arch == ARCH_X86)
		apply_fixed_codes(context, entry, event);
	return NULL;
}
