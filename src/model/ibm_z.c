/* IBM Z's counter facility. The facts are those of arch/s390/kernel/perf_cpum_cf.c in Linux. */
#include "model/family.h"
#include "model/rules.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Cycles and instructions are counters 0 and 1, and these two when only user mode is counted. */
#define USER_CYCLES 32
#define USER_INSTRUCTIONS 33

#define MULTITHREADING_SET 0x20
#define NEWEST_FIRST_VERSION 3

struct counter_set {
	const char *name;
	unsigned first, last;
	unsigned authorisation;
	bool follows_second_version;
	/* The last counter at each version from 0, or 0 for none. Later versions keep the last. */
	unsigned last_by_version[7];
};

static const struct counter_set counter_sets[] = {
	{ "basic", 0, 31, 0x02, false, { 0, 5, 5, 5, 31, 31, 31 } },
	{ "problem-state", 32, 63, 0x04, false, { 0, 37, 37, 33, 33, 33, 33 } },
	{ "crypto", 64, 127, 0x08, true, { 0, 79, 79, 79, 79, 79, 83 } },
	{ "extended", 128, 287, 0x01, true, { 0, 159, 175, 255, 255, 255, 287 } },
	{ "MT-diagnostic", 448, 495, MULTITHREADING_SET, true, { 0, 0, 0, 0, 495, 495, 495 } },
};

struct facility {
	unsigned long first_version, second_version, authorisation;
};

/* From the end of an id such as "IBM,2827,743,H43,1.3,000f". A guest's id stops before it. */
static bool read_facility(const struct cpu_identity *identity, struct facility *facility)
{
	const char *id = identity->core_types.count ? identity->core_types.items[0].cpu_id : "";
	const char *dot = strrchr(id, '.');
	const char *comma = dot ? memrchr(id, ',', (size_t)(dot - id)) : NULL;
	char *end;

	if (!comma)
		return false;
	facility->first_version = strtoul(comma + 1, NULL, 10);
	facility->second_version = strtoul(dot + 1, &end, 10);
	if (*end != ',')
		return false;
	facility->authorisation = strtoul(end + 1, NULL, 16);
	return true;
}

static void check_facility(const struct cpu_identity *identity, const struct counter_set *set,
                           struct hardware_event *hardware)
{
	struct facility facility;

	if (!read_facility(identity, &facility))
		return;

	unsigned long version =
		set->follows_second_version ? facility.second_version : facility.first_version;
	unsigned last = set->last_by_version[MIN(version, ARRAY_SIZE(set->last_by_version) - 1)];

	/* The driver checks a counter's number only in the sets that follow the second version. */
	hardware->would_read_zero = hardware->code > last && !set->follows_second_version &&
	                            version <= NEWEST_FIRST_VERSION;
	if (!last || hardware->code > last)
		hardware_refuse(hardware,
		                "version %lu.%lu of the counter facility has no counter %" PRIu64,
		                facility.first_version, facility.second_version, hardware->code);
	else if (!(facility.authorisation & set->authorisation))
		hardware_refuse(hardware,
		                "the %s counter set is not authorised; allow it in the partition's "
		                "activation profile",
		                set->name);
}

static const struct counter_set *set_of(uint64_t counter)
{
	array_for_each(set, counter_sets) {
		if (counter >= set->first && counter <= set->last)
			return set;
	}
	return NULL;
}

static void check_counter(const struct cpu_identity *identity, struct hardware_event *hardware)
{
	const struct counter_set *set = set_of(hardware->code);

	if (set)
		check_facility(identity, set, hardware);
	else
		hardware_refuse(hardware, "counter %" PRIu64 " is in no counter set",
		                hardware->code);
}

static void map_counter(const struct event_request *request, struct hardware_event *hardware)
{
	const struct perf_event_attr *attr = request->attr;
	uint64_t counter = request->config;
	bool is_generic = counter <= PERF_COUNT_HW_INSTRUCTIONS || counter == USER_CYCLES ||
	                  counter == USER_INSTRUCTIONS;

	if (attr->type == PERF_TYPE_HW_CACHE || (attr->type == PERF_TYPE_HARDWARE && !is_generic)) {
		hardware_absent(request, hardware);
		return;
	}
	/* The sampling facility takes this one, and uses no counter. */
	if (attr->sample_period && attr->type == PERF_TYPE_HARDWARE &&
	    counter == PERF_COUNT_HW_CPU_CYCLES)
		return;
	hardware->status = HARDWARE_MAPPED;
	hardware->code = is_generic && attr->exclude_kernel && !attr->exclude_user
	                         ? counter | USER_CYCLES
	                         : counter;
	hardware->extra = 0;
	if (attr->sample_period)
		hardware_refuse(hardware, "cpum_cf counts but cannot sample");
	else if (is_generic && attr->exclude_user && !attr->exclude_kernel)
		hardware_refuse(hardware, "IBM Z has no counter for the kernel alone");
	else if (!is_generic && (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv))
		hardware_refuse(hardware, "on IBM Z only cycles and instructions can leave out a "
		                          "privilege level; remove the u, k or h modifier");
	else
		check_counter(request->identity, hardware);
}

static struct pmukit_error *prepare_rules(struct pmu_rules *rules)
{
	rules->description = "the counter sets of the cpum_cf driver of Linux 6.12";
	return NULL;
}

/* Each event has a counter of its own, so any number fit. */
static void demand_counter(const struct pmu_rules *rules, const struct rule_subject *subject,
                           struct demand *demand)
{
	uint64_t counter = subject->hardware->code;
	const struct counter_set *set = set_of(counter);

	if (set->authorisation == MULTITHREADING_SET && !rules->options.smt) {
		demand_refuse(demand, "the %s counter set counts only with SMT on", set->name);
	} else {
		demand_add_alternative(demand, counter, 0);
		(void)snprintf(demand->own_counter, sizeof(demand->own_counter),
		               "counter %" PRIu64 " (%s set)", counter, set->name);
	}
}

static const struct driver_rules counter_rules = { .prepare = prepare_rules,
	                                           .demand = demand_counter };

static const struct pmu_format counter_formats[] = { { "event", 0, UINT64_MAX }, { 0 } };
static const struct family_part counter_part = { .formats = counter_formats };

static const struct cpu_family counter_facility = {
	.name = "IBM Z",
	.pmu_name = "cpum_cf",
	.pmu_type = PMU_TYPE_UNKNOWN,
	.parts = PARTS(&counter_part),
	.cache_line_size = 256,
	.map = map_counter,
	.rules = &counter_rules,
};

static const struct family_unit units[] = {
	{ .name = "cpum_sf", .formats = counter_formats, .counts_tasks = true },
	{ .name = "pai_crypto", .formats = counter_formats, .counts_tasks = true },
	{ .name = "pai_ext", .formats = counter_formats, .counts_tasks = true },
	{ 0 },
};

#define IBM_Z .cores = { &counter_facility }, .units = units

/* The ids end in each machine's facility version, with all of its counter sets authorised. */
const struct known_cpu ibm_z_cpus[] = {
	{ "cf_z10", "IBM,209[78].*", "IBM,2097,704,E12,1.1,000f", IBM_Z },
	{ "cf_z196", "IBM,281[78].*", "IBM,2817,704,M15,1.2,000f", IBM_Z },
	{ "cf_zec12", "IBM,282[78].*", "IBM,2827,743,H43,1.3,000f", IBM_Z },
	{ "zbc12", "IBM,2828.*", "IBM,2828,Z06,H13,1.3,000f", IBM_Z },
	{ "cf_z13", "IBM,296[45].*", "IBM,2964,704,N30,1.4,002f", IBM_Z },
	{ "cf_z14", "IBM,390[67].*", "IBM,3906,704,M03,3.5,002f", IBM_Z },
	{ "cf_z15", "IBM,856[12].*", "IBM,8561,704,T01,3.6,002f", IBM_Z },
	{ "cf_z16", "IBM,393[12].*", "IBM,3931,704,A01,3.7,002f", IBM_Z },
	{ IBM_Z },
	{ 0 },
};
