#include "model/widths.h"
#include "base/scan.h"
#include "model/describe.h"

static bool width_in(const struct pmu_format *formats, const char *field, unsigned *bits)
{
	for (EACH_WITH(format, formats, name)) {
		if (name_equal(format->name, field)) {
			*bits = (unsigned)__builtin_popcountll(format->mask);
			return true;
		}
	}
	return false;
}

bool family_field_width(enum arch arch, const char *model, const char *pmu, const char *field,
                        unsigned *bits)
{
	const struct known_cpu *cpu = known_cpu_by_name(arch, model);

	if (!cpu)
		return false;

	const struct cpu_family *family = *pmu ? known_cpu_core(cpu, pmu) : cpu->cores[0];

	if (!family) {
		const struct family_unit *unit = known_cpu_unit(cpu, pmu);

		return unit && width_in(unit->formats, field, bits);
	}
	for (EACH(part, family->parts)) {
		if (width_in((*part)->formats, field, bits))
			return true;
	}
	return false;
}

static bool core_has_alias(const struct cpu_family *family, const char *name)
{
	struct table_alias aliases[TABLE_ALIAS_COUNT];
	const struct family_alias *alias = family_find_alias(family, name);

	if (alias)
		return !alias->approximation;
	for (EACH(other, family->other_aliases)) {
		if (name_equal(*other, name))
			return true;
	}
	for (size_t i = family_table_aliases(family, aliases); i-- > 0;) {
		if (name_equal(aliases[i].name, name))
			return true;
	}
	return false;
}

static bool units_have_alias(const struct family_unit *units, const char *name)
{
	for (EACH_WITH(unit, units, name)) {
		for (EACH_WITH(alias, unit->aliases, name)) {
			if (name_equal(alias->name, name))
				return true;
		}
	}
	return false;
}

bool family_has_alias(enum arch arch, const char *model, const char *name)
{
	const struct known_cpu *cpu = known_cpu_by_name(arch, model);

	if (!cpu)
		return false;
	array_for_each(core, cpu->cores) {
		if (*core && core_has_alias(*core, name))
			return true;
	}
	return units_have_alias(cpu->units, name) || units_have_alias(cpu->meters, name);
}
