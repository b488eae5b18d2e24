#include "model/family.h"
#include "base/scan.h"
#include <string.h>

const struct cpu_vendor cpu_vendors[] = {
	{ ARCH_X86, intel_cpus },     { ARCH_X86, amd_cpus },
	{ ARCH_POWERPC, power_cpus }, { ARCH_S390, ibm_z_cpus },
	{ ARCH_ARM64, arm_cpus },     { ARCH_RISCV, riscv_cpus },
	{ ARCH_NDS32, nds32_cpus },   { 0 },
};

static const struct known_cpu *first_match(enum arch arch, const char *cpu_id, const char *name)
{
	for (EACH_WITH(vendor, cpu_vendors, cpus)) {
		if (vendor->arch != arch)
			continue;
		for (EACH_WITH(cpu, vendor->cpus, cores[0])) {
			if (name && !(cpu->name && name_equal(cpu->name, name)))
				continue;
			if (!cpu->pattern || (cpu_id && cpu_id_matches(arch, cpu->pattern, cpu_id)))
				return cpu;
		}
	}
	return NULL;
}

const struct known_cpu *known_cpu_by_id(enum arch arch, const char *cpu_id, const char *model_name)
{
	/* Each pattern that is tried costs a compilation. */
	const struct known_cpu *cpu = model_name ? first_match(arch, cpu_id, model_name) : NULL;

	return cpu ? cpu : first_match(arch, cpu_id, NULL);
}

const struct known_cpu *known_cpu_by_name(enum arch arch, const char *name)
{
	const struct known_cpu *named = NULL, *usual = NULL;

	for (EACH_WITH(vendor, cpu_vendors, cpus)) {
		if (vendor->arch != arch)
			continue;
		for (EACH_WITH(cpu, vendor->cpus, cores[0])) {
			/* Early revisions come first, so the last of a name is the usual one. */
			if (cpu->name && name_equal(cpu->name, name))
				named = cpu;
			if (!cpu->name && !usual)
				usual = cpu;
		}
	}
	return named ? named : usual;
}

const struct cpu_family *known_cpu_core(const struct known_cpu *cpu, const char *pmu_name)
{
	if (!cpu)
		return NULL;
	array_for_each(core, cpu->cores) {
		if (*core && strcmp((*core)->pmu_name, pmu_name) == 0)
			return *core;
	}
	return known_cpu_core(cpu->hybrid, pmu_name);
}

static const struct family_unit *find_unit(const struct family_unit *units, const char *pmu_name)
{
	for (EACH_WITH(unit, units, name)) {
		if (pmu_name_matches(pmu_name, unit->name))
			return unit;
	}
	return NULL;
}

const struct family_unit *known_cpu_unit(const struct known_cpu *cpu, const char *pmu_name)
{
	if (!cpu)
		return NULL;
	return find_unit(cpu->units, pmu_name) ?: find_unit(cpu->meters, pmu_name);
}

bool family_part_is_present(const struct family_part *part, const struct cpu_identity *identity)
{
	return !part->cpu_flag || !identity->flags || !*identity->flags ||
	       cpu_has_flag(identity, part->cpu_flag);
}

const struct family_alias *family_find_alias(const struct cpu_family *family, const char *name)
{
	for (EACH(part, family->parts)) {
		for (EACH_WITH(alias, (*part)->aliases, name)) {
			if (name_equal(alias->name, name))
				return alias;
		}
	}
	return NULL;
}

const struct extra_register *family_extra_register(const struct cpu_family *family, uint64_t code)
{
	for (EACH_WITH(extra, family ? family->extra_registers : NULL, name)) {
		if (extra->code == (uint16_t)code)
			return extra;
	}
	return NULL;
}

static struct catalog_term *find_term(struct catalog_event *event, const char *field)
{
	for (size_t i = 0; i < event->term_count; i++)
		if (!strcmp(event->terms[i].field, field))
			return &event->terms[i];
	return NULL;
}

void family_choose_offcore_register(const struct cpu_family *family, struct catalog_event *event)
{
	const struct extra_register *pair = family ? family->extra_registers : NULL;

	if (!pair || !pair[0].name || !(pair[1].valid_bits & ~pair[0].valid_bits) ||
	    pair[1].kind != EXTRA_OFFCORE)
		return;

	const struct catalog_term *value = find_term(event, pair->field);
	struct catalog_term *select = find_term(event, "event"), *mask = find_term(event, "umask");

	if (value && select && mask && (select->value | mask->value << 8) == pair[0].code &&
	    value->value & ~pair[0].valid_bits && !(value->value & ~pair[1].valid_bits)) {
		select->value = pair[1].code & 0xff;
		mask->value = pair[1].code >> 8;
	}
}
