#include "metric/literals.h"

#include "base/scan.h"
#include "machine/tsc.h"
#include "metric/earlier.h"
#include <math.h>

#define MAX_PARAMETERS 1024

struct pmukit_error *metric_options_of(struct platform *platform, struct metric_options *options)
{
	struct machine *machine = platform_machine(platform);
	const struct topology *topology;

	TRY(machine_topology(machine, &topology));
	*options = (struct metric_options){ .smt = topology->smt_active };
	return NULL;
}

static double if_known(uint64_t count)
{
	return count ? (double)count : NAN;
}

static struct pmukit_error *topology_value(struct machine *machine, enum formula_literal literal,
                                           double *value)
{
	const struct topology *topology;

	TRY(machine_topology(machine, &topology));
	*value = if_known(literal == LITERAL_CPUS          ? topology->present_count
	                  : literal == LITERAL_CPUS_ONLINE ? topology->online.count
	                  : literal == LITERAL_CORES       ? topology->core_count
	                  : literal == LITERAL_DIES        ? topology->die_count
	                                                   : topology->socket_count);
	return NULL;
}

static struct pmukit_error *slots_value(struct platform *platform, const struct event_source *core,
                                        double *value)
{
	const struct source_vector *sources;
	uint64_t slots;

	TRY(platform_sources(platform, &sources));
	if (!sources->count)
		return NULL;
	core = core ?: sources->items;
	TRY(pmu_load(core->pmu));
	if (parse_u64(pmu_capability(core->pmu, "slots") ?: "", &slots))
		*value = if_known(slots);
	return NULL;
}

/* Firmware lists persistent memory in its NFIT table. Only the live machine shows its absence. */
static struct pmukit_error *pmem_value(struct machine *machine, double *value)
{
	if (machine_is_live(machine)) {
		*value = access("/sys/firmware/acpi/tables/NFIT", F_OK) == 0;
		return NULL;
	}

	const char *table;

	TRY(machine_read(machine, &table, "/sys/firmware/acpi/tables/NFIT"));
	if (table)
		*value = 1;
	return NULL;
}

struct pmukit_error *literal_value(struct platform *platform, const struct metric_options *options,
                                   const struct event_source *core, enum formula_literal literal,
                                   double *value)
{
	struct machine *machine = platform_machine(platform);

	if (options->earlier && options->earlier->is_given[literal]) {
		*value = options->earlier->literals[literal];
		return NULL;
	}
	*value = NAN;
	switch (literal) {
	case LITERAL_SMT_ON:
		*value = options->smt;
		return NULL;
	case LITERAL_CORE_WIDE:
		/* Without SMT, a thread is the whole core. */
		*value = options->core_wide || !options->smt;
		return NULL;
	case LITERAL_SLOTS:
		return slots_value(platform, core, value);
	case LITERAL_HAS_PMEM:
		return pmem_value(machine, value);
	case LITERAL_TSC_FREQUENCY:
		return machine_tsc_frequency(machine, value);
	default:
		return topology_value(machine, literal, value);
	}
}

static bool is_type_of(const struct core_type *type, const struct event_source *core)
{
	return !core || !core->pmu->cpus.count || !type->cpus.count ||
	       cpu_list_has(&type->cpus, core->pmu->cpus.items[0]);
}

struct pmukit_error *cpu_id_value(struct platform *platform, const struct event_source *core,
                                  const char *pattern, double *value)
{
	const struct cpu_identity *identity;

	TRY(machine_identity(platform_machine(platform), &identity));
	*value = NAN;
	vector_for_each(type, &identity->core_types) {
		if (is_type_of(type, core)) {
			*value = cpu_id_matches(identity->arch, pattern, type->cpu_id);
			break;
		}
	}
	return NULL;
}

struct pmukit_error *parameter_count(struct platform *platform, const char *aggregation, int *count)
{
	const char *text;

	TRY(machine_read(platform_machine(platform), &text, "/sys/devices/hv_24x7/interface/%s",
	                 name_equal(aggregation, "PerChip") ? "sockets" : "coresperchip"));
	if (!text || !parse_int(text, count) || *count < 0 || *count > MAX_PARAMETERS)
		*count = 0;
	return NULL;
}
