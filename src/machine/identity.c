#include "machine/identity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct pmukit_error *identity_set_id(struct machine *machine, const char *cpu_id)
{
	TRY_ALLOC(cpu_id);
	machine->identity.core_types.count = 0;
	return vector_push(&machine->identity.core_types, (struct core_type){ .cpu_id = cpu_id });
}

static struct pmukit_error *identify_x86(struct machine *machine,
                                         const struct field_vector *cpuinfo)
{
	struct cpu_identity *identity = &machine->identity;
	const char *vendor = fields_text(cpuinfo, "vendor_id");
	uint64_t family, model, stepping, threads, cores;

	identity->description = fields_text(cpuinfo, "model name");
	identity->flags = fields_text(cpuinfo, "flags");
	if (cpu_has_flag(identity, "hypervisor"))
		identity->hypervisor = "";
	machine->cpuinfo_denies_smt = fields_number(cpuinfo, "siblings", &threads) &&
	                              fields_number(cpuinfo, "cpu cores", &cores) &&
	                              threads == cores;
	if (!*vendor || !fields_number(cpuinfo, "cpu family", &family) ||
	    !fields_number(cpuinfo, "model", &model))
		return NULL;

	const char *id =
		arena_printf(&machine->arena, "%s-%" PRIu64 "-%" PRIX64, vendor, family, model);

	/* Some hypervisors make the stepping "unknown", and a guess could pick the wrong model. */
	if (id && fields_number(cpuinfo, "stepping", &stepping))
		id = arena_printf(&machine->arena, "%s-%" PRIX64, id, stepping);
	return identity_set_id(machine, id);
}

/* "revision : 2.1 (pvr 004b 0201)" */
static struct pmukit_error *identify_power(struct machine *machine,
                                           const struct field_vector *cpuinfo)
{
	struct cpu_identity *identity = &machine->identity;
	const char *name = fields_text(cpuinfo, "cpu");
	const char *pvr = strcasestr(fields_text(cpuinfo, "revision"), "(pvr");
	char high[5], low[5];
	uint64_t version, revision;

	TRY_ALLOC(identity->description =
	                  arena_substring(&machine->arena, name, strcspn(name, ",")));
	if (name_equal(fields_text(cpuinfo, "platform"), "pSeries"))
		identity->hypervisor =
			strcasestr(fields_text(cpuinfo, "model"), "qemu") ? "QEMU" : "PowerVM";
	if (!pvr || sscanf(pvr, "%*s %4s %4s", high, low) != 2 || !parse_hex(high, &version) ||
	    !parse_hex(low, &revision))
		return NULL;
	return identity_set_id(machine, arena_printf(&machine->arena, "0x%04" PRIx64 "%04" PRIx64,
	                                             version, revision));
}

static struct pmukit_error *identify_riscv(struct machine *machine,
                                           const struct field_vector *cpuinfo)
{
	uint64_t vendor, architecture, implementation;

	machine->identity.description = fields_text(cpuinfo, "uarch");
	machine->identity.flags = fields_text(cpuinfo, "isa");
	if (!fields_number(cpuinfo, "mvendorid", &vendor) ||
	    !fields_number(cpuinfo, "marchid", &architecture) ||
	    !fields_number(cpuinfo, "mimpid", &implementation))
		return NULL;
	return identity_set_id(machine, arena_printf(&machine->arena,
	                                             "0x%" PRIx64 "-0x%" PRIx64 "-0x%" PRIx64,
	                                             vendor, architecture, implementation));
}

static const struct cpuinfo_layout {
	const char *telling_key; /* Only this architecture has it, with this text in its value. */
	const char *telling_text;
	enum arch arch;
	struct pmukit_error *(*identify)(struct machine *machine,
	                                 const struct field_vector *cpuinfo);
} layouts[] = {
	{ "cpu family", "", ARCH_X86, identify_x86 },
	{ "revision", "(pvr", ARCH_POWERPC, identify_power },
	{ "vendor_id", "S390", ARCH_S390, identify_s390 },
	{ "CPU implementer", "", ARCH_ARM64, identify_arm },
	{ "isa", "rv", ARCH_RISCV, identify_riscv },
};

/*
 * The first CPU speaks for all on x86 and RISC-V, and making the rest of the file is slow on a
 * large machine. Arm's cores differ, and POWER names its platform last.
 */
static bool ends_what_is_needed(const struct field *field)
{
	return name_equal(field->key, "flags") || name_equal(field->key, "mimpid") ||
	       name_equal(field->key, "cpu number");
}

static struct pmukit_error *identify(struct machine *machine, const struct field_vector *cpuinfo)
{
	array_for_each(layout, layouts) {
		const char *value = fields_find(cpuinfo, layout->telling_key);

		if (value && strcasestr(value, layout->telling_text)) {
			machine->identity.arch = layout->arch;
			return layout->identify(machine, cpuinfo);
		}
	}
	/* Only IBM Z has these files, and they say enough without cpuinfo. */
	if (!machine_peek(machine, "/proc/sysinfo") &&
	    !machine_peek(machine, "/proc/service_levels"))
		return NULL;
	machine->identity.arch = ARCH_S390;
	return identify_s390(machine, cpuinfo);
}

/* What guests' firmware says of itself. Cloud vendors' names are not here: they sell metal too. */
static const struct {
	const char *path, *text, *name;
} hypervisor_signs[] = {
	{ "/sys/hypervisor/type", "xen", "Xen" },
	{ "/sys/class/dmi/id/product_name", "KVM", "KVM" },
	{ "/sys/class/dmi/id/product_name", "VirtualBox", "VirtualBox" },
	{ "/sys/class/dmi/id/product_name", "VMware", "VMware" },
	{ "/sys/class/dmi/id/sys_vendor", "QEMU", "QEMU" },
	{ "/sys/class/dmi/id/bios_version", "Hyper-V", "Hyper-V" },
	{ "/proc/device-tree/compatible", "dummy-virt", "" },
};

static void name_hypervisor(struct machine *machine)
{
	struct cpu_identity *identity = &machine->identity;

	/* An x86 guest always has the flag. */
	if (identity->hypervisor ? *identity->hypervisor : identity->arch == ARCH_X86)
		return;
	array_for_each(sign, hypervisor_signs) {
		const char *contents = machine_peek(machine, "%s", sign->path);

		if (contents && strstr(contents, sign->text)) {
			identity->hypervisor = sign->name;
			return;
		}
	}
}

static struct pmukit_error *load_identity(struct machine *machine)
{
	AUTO_VECTOR struct field_vector cpuinfo = { 0 };
	const char *forced_id = machine->live ? secure_getenv("PERF_CPUID") : NULL;

	vector_free(&machine->identity.core_types);
	machine->identity = (struct cpu_identity){ .description = "", .flags = "" };
	TRY(fields_read(machine, "/proc/cpuinfo", ends_what_is_needed, &cpuinfo));
	TRY(identify(machine, &cpuinfo));
	name_hypervisor(machine);
	if (forced_id && *forced_id)
		TRY(identity_set_id(machine, arena_string(&machine->arena, forced_id)));
	return NULL;
}

struct pmukit_error *machine_identity(struct machine *machine, const struct cpu_identity **identity)
{
	if (!machine->identity_loaded)
		TRY(load_identity(machine));
	machine->identity_loaded = true;
	*identity = &machine->identity;
	return NULL;
}

bool cpu_has_flag(const struct cpu_identity *identity, const char *flag)
{
	size_t wanted = strlen(flag);

	for (const char *word = identity->flags; word && *word; word += strspn(word, " \t")) {
		size_t length = strcspn(word, " \t");

		if (length == wanted && strncasecmp(word, flag, length) == 0)
			return true;
		word += length;
	}
	return false;
}
