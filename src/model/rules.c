#include "model/rules.h"

#include "base/scan.h"
#include "model/platform_state.h"
#include <stdio.h>

static const struct driver_rules *driver_of(const struct platform *platform,
                                            const struct event_source *source)
{
	const struct family_unit *unit = source_state(platform, source)->unit;

	if (source->family)
		return source->family->rules;
	if (unit && unit->rules)
		return unit->rules;
	if (platform->identity->arch == ARCH_X86 && skip_prefix(source->pmu->name, "uncore_"))
		return &intel_uncore_rules;
	return NULL;
}

struct pmukit_error *pmu_rules_prepare(struct platform *platform, const struct event_source *source,
                                       const struct rule_options *options, struct pmu_rules *rules)
{
	*rules = (struct pmu_rules){
		.driver = driver_of(platform, source),
		.platform = platform,
		.source = source,
		.options = *options,
	};
	if (!rules->driver)
		return NULL;
	TRY(pmu_load(source->pmu));
	return rules->driver->prepare(rules);
}

struct alternative *demand_add_alternative(struct demand *demand, uint64_t code, uint64_t counters)
{
	struct alternative *alternative =
		&demand->alternatives[MIN(demand->alternative_count, MAX_ALTERNATIVES - 1)];

	demand->alternative_count = alternative - demand->alternatives + 1;
	alternative->code = code;
	alternative->counters = counters;
	alternative->needs = alternative->gives = alternative->leader_must_give =
		alternative->gives_as_leader = NULL;
	alternative->claim_count = 0;
	return alternative;
}

void alternative_claim(struct alternative *alternative, const struct resource *resource,
                       uint64_t value)
{
	if (alternative->claim_count < MAX_CLAIMS)
		alternative->claims[alternative->claim_count++] = (struct claim){ resource, value };
}

void demand_refuse(struct demand *demand, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(demand->refusal, sizeof(demand->refusal), format, arguments);
	va_end(arguments);
	demand->alternative_count = 0;
}

void registers_add(struct register_values *registers, uint64_t value, const char *name_format, ...)
{
	va_list arguments;

	if (registers->count == MAX_REGISTERS)
		return;
	va_start(arguments, name_format);
	vsnprintf(registers->items[registers->count].name, sizeof(registers->items->name),
	          name_format, arguments);
	va_end(arguments);
	registers->items[registers->count++].value = value;
}
