/* Arm names each core by its MIDR register, and one machine may have several kinds. */
#include "machine/identity.h"
#include <inttypes.h>

/* Since ARMv7, always "see the feature registers". */
#define MIDR_ARCHITECTURE 0xf0000
#define MAX_CORE_TYPES 64

static const struct {
	const char *key;
	struct pmu_format bits;
} midr_parts[] = {
	{ "CPU implementer", { .mask = BITS(24, 31) } },
	{ "CPU variant", { .mask = BITS(20, 23) } },
	{ "CPU part", { .mask = BITS(4, 15) } },
	{ "CPU revision", { .mask = BITS(0, 3) } },
};

struct core {
	int cpu;
	uint64_t midr; /* 0 until it is known. */
};

struct core_vector VECTOR_OF(struct core);

/* Older kernels list all the processors and then one MIDR, which stands for each of them. */
static struct pmukit_error *read_cores(const struct field_vector *cpuinfo,
                                       struct core_vector *cores)
{
	uint64_t midr[CONFIG_WORDS] = { MIDR_ARCHITECTURE };
	uint64_t parts_seen = 0;
	size_t described = 0;

	vector_for_each(field, cpuinfo) {
		uint64_t value;

		if (!parse_u64(field->value, &value))
			continue;
		if (name_equal(field->key, "processor") && value < MAX_CPUS) {
			TRY(vector_push(cores, (struct core){ .cpu = (int)value }));
			parts_seen = 0;
		}
		for (size_t i = 0; i < ARRAY_SIZE(midr_parts); i++)
			if (name_equal(field->key, midr_parts[i].key) &&
			    pmu_format_put(&midr_parts[i].bits, value, midr))
				parts_seen |= BIT(i);
		if (parts_seen != BIT(ARRAY_SIZE(midr_parts)) - 1)
			continue;
		/* A uniprocessor kernel may number no processor. */
		if (!cores->count)
			TRY(vector_push(cores, (struct core){ 0 }));
		while (described < cores->count)
			cores->items[described++].midr = midr[0];
	}
	return NULL;
}

static void prefer_sysfs(struct machine *machine, struct core *core)
{
	const char *text =
		machine_peek(machine, CPU_FOLDER "/cpu%d/regs/identification/midr_el1", core->cpu);
	uint64_t midr;

	if (text && parse_u64(text, &midr))
		core->midr = midr;
}

static int compare_cores(const void *left, const void *right)
{
	const struct core *a = left, *b = right;

	return a->midr != b->midr ? COMPARE(a->midr, b->midr) : COMPARE(a->cpu, b->cpu);
}

static int compare_first_cpus(const void *left, const void *right)
{
	const struct core_type *a = left, *b = right;

	return COMPARE(a->cpus.items[0], b->cpus.items[0]);
}

static struct pmukit_error *group_cores(struct machine *machine, struct core_vector *cores)
{
	struct cpu_identity *identity = &machine->identity;
	int *cpus = ARENA_NEW(&machine->arena, int, cores->count);

	TRY_ALLOC(cpus);
	vector_sort(cores, compare_cores);
	vector_for_each(core, cores) {
		bool new_type = core == cores->items || core[-1].midr != core->midr;

		if (!core->midr || (!new_type && core[-1].cpu == core->cpu))
			continue;
		if (new_type && identity->core_types.count == MAX_CORE_TYPES)
			return error_new(
				PMUKIT_LIMIT,
				"%s/proc/cpuinfo has more than the limit of %d kinds of core",
				machine->root, MAX_CORE_TYPES);
		if (new_type) {
			const char *id = arena_printf(&machine->arena, "0x%016" PRIx64, core->midr);

			TRY_ALLOC(id);
			TRY(vector_push(&identity->core_types,
			                (struct core_type){ id, { cpus, 0 } }));
		}
		*cpus++ = core->cpu;
		vector_last(&identity->core_types)->cpus.count++;
	}
	vector_sort(&identity->core_types, compare_first_cpus);
	if (identity->core_types.count == 1)
		identity->core_types.items[0].cpus = (struct cpu_list){ 0 };
	return NULL;
}

struct pmukit_error *identify_arm(struct machine *machine, const struct field_vector *cpuinfo)
{
	AUTO_VECTOR struct core_vector cores = { 0 };
	const char *version = fields_text(cpuinfo, "CPU architecture");

	/* A 32-bit kernel says 7 at most, also on a newer core. */
	if (*version >= '1' && *version <= '7')
		machine->identity.arch = ARCH_ARM;
	machine->identity.description = fields_text(cpuinfo, "model name");
	machine->identity.flags = fields_text(cpuinfo, "Features");
	TRY(read_cores(cpuinfo, &cores));
	if (cores.count > MAX_CPUS)
		return error_new(PMUKIT_LIMIT,
		                 "%s/proc/cpuinfo has more than the limit of %d processors",
		                 machine->root, MAX_CPUS);
	vector_for_each(core, &cores)
		prefer_sysfs(machine, core);
	return group_cores(machine, &cores);
}
