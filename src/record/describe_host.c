#include "record/describe.h"

#include "base/clock.h"
#include <string.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <time.h>

/* perf matches event tables by one spelling of the id, and stores another. */
static void spell_cpu_id(enum arch arch, const char *id, struct text *stored)
{
	const char *dash = strchr(id, '-');

	if (arch == ARCH_POWERPC) {
		unsigned long version = strtoul(id, NULL, 16);

		text_printf(stored, "%lu,%lu", version >> 16, version & 0xffff);
	} else if (arch == ARCH_X86 && dash) {
		char *rest;

		text_printf(stored, "%.*s,%lu", (int)(dash - id), id, strtoul(dash + 1, &rest, 10));
		while (*rest == '-')
			text_printf(stored, ",%lu", strtoul(rest + 1, &rest, 16));
	} else {
		text_add(stored, id);
	}
}

static struct pmukit_error *describe_cpu(struct writer *writer, struct machine *machine)
{
	AUTO_TEXT struct text id = { 0 };
	const struct cpu_identity *identity;

	TRY(machine_identity(machine, &identity));
	put_string(writer_feature(writer, FEATURE_CPU_DESCRIPTION), identity->description);
	if (!identity->core_types.count)
		return NULL;
	spell_cpu_id(identity->arch, identity->core_types.items[0].cpu_id, &id);
	put_string(writer_feature(writer, FEATURE_CPU_ID), text_string(&id));
	return text_check(&id);
}

static struct pmukit_error *describe_capabilities(struct writer *writer, struct pmu *pmu)
{
	TRY(pmu_load(pmu));
	if (!pmu->capabilities.count)
		return NULL;

	struct text *bytes = writer_feature(writer, FEATURE_CPU_PMU_CAPABILITIES);

	put_u32(bytes, pmu->capabilities.count);
	vector_for_each(capability, &pmu->capabilities) {
		put_string(bytes, capability->name);
		put_string(bytes, capability->value);
	}
	return NULL;
}

static struct pmukit_error *describe_pmus(struct writer *writer, struct machine *machine)
{
	const struct pmu_vector *pmus;
	uint32_t count = 0;

	TRY(machine_pmus(machine, &pmus));
	vector_for_each(pmu, pmus)
		count += !(*pmu)->is_modelled;

	struct text *bytes = writer_feature(writer, FEATURE_PMU_MAPPINGS);

	put_u32(bytes, count);
	vector_for_each(pmu, pmus) {
		if ((*pmu)->is_modelled)
			continue;
		put_u32(bytes, (*pmu)->type);
		put_string(bytes, (*pmu)->name);
		if (strcmp((*pmu)->name, "cpu") == 0)
			TRY(describe_capabilities(writer, *pmu));
	}
	return NULL;
}

static uint64_t nanoseconds(int (*query)(clockid_t, struct timespec *), clockid_t clock)
{
	struct timespec time = { 0 };

	query(clock, &time);
	return (uint64_t)time.tv_sec * SECOND + time.tv_nsec;
}

/* One moment by both clocks, from which readers work out a sample's time of day. */
static void describe_clock(struct writer *writer, clockid_t clock)
{
	struct text *bytes = writer_feature(writer, FEATURE_CLOCK_DATA);

	put_u32(bytes, 1); /* The feature's version. */
	put_u32(bytes, clock);
	put_u64(bytes, nanoseconds(clock_gettime, CLOCK_REALTIME));
	put_u64(bytes, nanoseconds(clock_gettime, clock));
	put_u64(writer_feature(writer, FEATURE_CLOCK_ID), nanoseconds(clock_getres, clock));
}

struct pmukit_error *describe_host(struct writer *writer, struct machine *machine,
                                   const struct record_settings *settings)
{
	struct text *command_line = writer_feature(writer, FEATURE_COMMAND_LINE);
	struct utsname system;
	struct sysinfo memory;

	uname(&system);
	sysinfo(&memory);
	put_string(writer_feature(writer, FEATURE_HOSTNAME), system.nodename);
	put_string(writer_feature(writer, FEATURE_OS_RELEASE), system.release);
	put_string(writer_feature(writer, FEATURE_ARCH), system.machine);
	put_string(writer_feature(writer, FEATURE_VERSION), "pmukit " PMUKIT_VERSION);
	put_u64(writer_feature(writer, FEATURE_TOTAL_MEMORY),
	        (uint64_t)memory.totalram * memory.mem_unit / 1024);
	put_u32(command_line, settings->command_line.count);
	vector_for_each(word, &settings->command_line)
		put_string(command_line, *word);
	if (settings->has_clock)
		describe_clock(writer, settings->clock);
	TRY(describe_cpu(writer, machine));
	return describe_pmus(writer, machine);
}
