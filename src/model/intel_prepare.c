/* Applies Intel's tables to one core PMU: its counters, and the words that say which rules hold. */
#include "base/text.h"
#include "model/intel_rules.h"

static const char *const metric_names[] = {
	"retiring metric",      "bad speculation metric",  "front end metric",
	"back end metric",      "heavy operations metric", "branch mispredict metric",
	"fetch latency metric", "memory bound metric",
};

static uint64_t first_bits(unsigned count)
{
	return BIT(count) - 1;
}

/* The kernel tries an event's fixed counter before any general one. */
static struct pmukit_error *add_counters(struct pmu_rules *rules, struct intel_rules *intel)
{
	const struct cpu_family *family = rules->source->family;
	unsigned general =
		rules->options.smt ? family->general_counters : family->general_counters_smt_off;
	uint64_t fixed = intel->tables->fixed_counters ?: first_bits(family->fixed_counters);

	for (uint64_t left = fixed; left; left &= left - 1) {
		intel->bit_of_counter[rules->counter_count] = FIRST_FIXED + __builtin_ctzll(left);
		TRY(rules_add_counters(rules, "fixed counter", __builtin_ctzll(left), 1));
	}
	for (unsigned i = 0; i < general; i++)
		intel->bit_of_counter[rules->counter_count + i] = i;
	TRY(rules_add_counters(rules, "counter", 0, general));
	for (unsigned i = 0; i < intel->tables->topdown_metrics; i++) {
		intel->bit_of_counter[rules->counter_count] = FIRST_METRIC + i;
		rules->counters[rules->counter_count++] = metric_names[i];
	}
	for (size_t i = 0; i < rules->counter_count; i++)
		intel->present |= BIT(intel->bit_of_counter[i]);
	return NULL;
}

static void describe_origin(const struct pmu_rules *rules, const struct intel_rules *intel,
                            struct text *text)
{
	const struct counter_index *index = &intel->index;
	const struct cpu_family *family = rules->source->family;

	if (intel->general && intel->general == intel->tables->original)
		text_add(text, "the original constraint table of 2015");
	else
		text_add(text, "the constraint tables of Linux 6.12");
	if (rules->options.set != RULES_VENDOR)
		return;
	if (!index->name_count) {
		text_add(text, " (there are no vendor rules: the catalog has no Counter fields)");
		return;
	}
	text_add(text, ", narrowed by Intel's Counter fields");
	if (index->has_taken_alone || intel->tables->taken_alone)
		text_add(text, ", and TakenAlone");
	else
		text_add(text, " (the catalog marks no event TakenAlone)");
	if (!rules->options.smt && family->general_counters_smt_off > family->general_counters)
		text_add(text,
		         index->has_smt_off
		                 ? ", by CounterHTOff"
		                 : " (it has no CounterHTOff, so the lists for SMT on apply)");
}

static struct pmukit_error *describe(struct pmu_rules *rules, const struct intel_rules *intel)
{
	AUTO_TEXT struct text text = { 0 };

	text_printf(&text, "%s: ", rules->source->family->name);
	describe_origin(rules, intel, &text);
	text_printf(&text, "; %d fixed and %d general counters",
	            __builtin_popcountll(intel->present & ALL_FIXED),
	            __builtin_popcountll(intel->present & ALL_GENERAL));
	if (intel->tables->leaking && rules->options.smt)
		text_add(&text, ", of which 2 can be used beside events 0xd0 to 0xd3");
	if (intel->tables->branch_records)
		text_printf(&text, "; %u LBR entries, with call-stack mode",
		            intel->tables->branch_records);
	TRY(text_check(&text));
	return rules_describe(
		rules, BIT(RULES_VENDOR) | (intel->tables->original ? BIT(RULES_ORIGINAL) : 0),
		"%s", text.data);
}

struct pmukit_error *intel_prepare(struct pmu_rules *rules)
{
	const struct cpu_family *family = rules->source->family;
	const struct intel_tables *tables = rules->driver->tables;
	struct intel_rules *intel =
		ARENA_NEW(machine_arena(platform_machine(rules->platform)), struct intel_rules, 1);

	TRY_ALLOC(intel);
	intel->tables = tables;
	intel->general = rules->options.set == RULES_ORIGINAL && tables->original ? tables->original
	                                                                          : tables->general;
	if (rules->options.set == RULES_VENDOR)
		TRY(counter_index_build(rules, &intel->index));
	for (EACH_WITH(extra, family->extra_registers, name)) {
		if (extra->kind == EXTRA_OFFCORE)
			intel->offcore[intel->offcore[0] != NULL] = extra;
	}
	intel->loads_need_helper = family_find_alias(family, "mem-loads-aux");
	rules->prepared = intel;
	rules->watchdog_takes_counter = true;
	TRY(add_counters(rules, intel));
	return describe(rules, intel);
}
