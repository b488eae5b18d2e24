#include "model/describe.h"
#include "base/scan.h"
#include <inttypes.h>
#include <stdio.h>

static const char *const generic_names[PERF_COUNT_HW_MAX] = {
	"cpu-cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branch-instructions",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};
static const char *const cache_names[PERF_COUNT_HW_CACHE_MAX] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};
static const char *const access_names[][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	{ "loads", "load-misses" },
	{ "stores", "store-misses" },
	{ "prefetches", "prefetch-misses" },
};

static size_t cache_aliases(const struct cache_table *table, size_t cache,
                            struct table_alias *aliases)
{
	size_t count = 0;

	for (size_t operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++) {
		/* perf has no name for a store to the instruction cache. */
		if (cache == PERF_COUNT_HW_CACHE_L1I && operation == PERF_COUNT_HW_CACHE_OP_WRITE)
			continue;
		for (size_t result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++) {
			struct table_alias *alias = &aliases[count];

			alias->code = table->codes[cache][operation][result];
			(void)snprintf(alias->name, sizeof(alias->name), "%s-%s",
			               cache_names[cache], access_names[operation][result]);
			count += alias->code != 0;
		}
	}
	return count;
}

size_t family_table_aliases(const struct cpu_family *family,
                            struct table_alias aliases[TABLE_ALIAS_COUNT])
{
	size_t count = 0;

	for (size_t i = 0; family->publishes_generic_events && i < PERF_COUNT_HW_MAX; i++) {
		struct table_alias *alias = &aliases[count];

		alias->code = family->generic_events->codes[i];
		(void)snprintf(alias->name, sizeof(alias->name), "%s", generic_names[i]);
		count += alias->code != 0 && alias->code != CODE_UNKNOWN;
	}
	for (size_t i = 0; family->publishes_cache_events && i < PERF_COUNT_HW_CACHE_MAX; i++)
		count += cache_aliases(family->cache_events, i, &aliases[count]);
	return count;
}

static struct pmukit_error *add_formats(struct pmu *pmu, const struct pmu_format *formats)
{
	for (EACH_WITH(format, formats, name))
		TRY(vector_push(&pmu->formats, *format));
	return NULL;
}

static struct pmukit_error *add_alias(struct pmu *pmu, const struct family_alias *alias)
{
	return vector_push(&pmu->aliases, (struct pmu_alias){
						  .name = alias->name,
						  .terms = alias->terms,
						  .scale = alias->scale > 0 ? alias->scale : 1,
						  .unit = alias->unit ? alias->unit : "",
					  });
}

/* Spells a code in the family's fields. Where they overlap, the first one takes the bits. */
static void spell_code(const struct cpu_family *family, uint64_t code, struct text *terms)
{
	uint64_t words[CONFIG_WORDS] = { code };

	for (EACH(part, family->parts)) {
		for (EACH_WITH(format, (*part)->formats, name)) {
			uint64_t value = pmu_format_get(format, words);

			if (value || !terms->length) {
				text_separate(terms, ",");
				text_printf(terms, "%s=0x%02" PRIx64, format->name, value);
			}
			words[format->word] &= ~format->mask;
		}
	}
}

static struct pmukit_error *add_table_aliases(const struct cpu_family *family, struct pmu *pmu)
{
	struct table_alias aliases[TABLE_ALIAS_COUNT];
	size_t count = family_table_aliases(family, aliases);

	for (size_t i = 0; i < count; i++) {
		AUTO_TEXT struct text terms = { 0 };
		struct family_alias alias = { 0 };

		spell_code(family, aliases[i].code, &terms);
		TRY(text_check(&terms));
		TRY_ALLOC(alias.name = arena_string(pmu->arena, aliases[i].name));
		TRY_ALLOC(alias.terms = arena_string(pmu->arena, text_string(&terms)));
		TRY(add_alias(pmu, &alias));
	}
	return NULL;
}

static struct pmukit_error *has_part(struct machine *machine, const struct family_part *part,
                                     bool *present)
{
	const struct cpu_identity *identity;
	const struct topology *topology;

	TRY(machine_identity(machine, &identity));
	*present = family_part_is_present(part, identity);
	if (*present && part->smt != SMT_EITHER) {
		TRY(machine_topology(machine, &topology));
		*present = topology->smt_active == (part->smt == SMT_ON);
	}
	return NULL;
}

static struct pmukit_error *add_stand_ins(const struct family_part *part, struct pmu *pmu)
{
	for (EACH_WITH(alias, part->aliases, name)) {
		if (alias->approximation && !pmu_find_alias(pmu, alias->name)) {
			TRY(add_alias(pmu, alias));
			pmu_sort_aliases(pmu);
		}
	}
	return NULL;
}

static struct pmukit_error *add_aliases(struct pmu *pmu, const struct family_alias *aliases)
{
	for (EACH_WITH(alias, aliases, name))
		TRY(add_alias(pmu, alias));
	pmu_sort_aliases(pmu);
	return NULL;
}

struct pmukit_error *describe_core(struct machine *machine, const struct cpu_family *family,
                                   struct pmu *pmu)
{
	TRY(pmu_load(pmu));
	TRY(pmu_load_aliases(pmu));

	bool needs_formats = pmu->formats.count == 0;
	bool needs_aliases =
		pmu->aliases.count == 0 && (pmu->is_modelled || !machine_is_live(machine));

	if (needs_aliases) {
		TRY(add_table_aliases(family, pmu));
		pmu_sort_aliases(pmu);
	}
	for (EACH(part, family->parts)) {
		bool present = false;

		if (needs_formats || needs_aliases)
			TRY(has_part(machine, *part, &present));
		if (present && needs_formats)
			TRY(add_formats(pmu, (*part)->formats));
		if (present && needs_aliases)
			TRY(add_aliases(pmu, (*part)->aliases));
		TRY(add_stand_ins(*part, pmu));
	}
	return NULL;
}

struct pmukit_error *describe_unit(const struct family_unit *unit, struct pmu *pmu)
{
	pmu->system_wide_only = !unit->counts_tasks;
	TRY(add_formats(pmu, unit->formats));
	return add_aliases(pmu, unit->aliases);
}
