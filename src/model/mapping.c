/* From a perf_event_attr to what the hardware gets, in the order of the drivers' own steps. */
#include "base/scan.h"
#include "model/family.h"
#include "model/platform_state.h"
#include <inttypes.h>
#include <stdio.h>

/* Event, unit mask, edge, invert and counter mask: the bits that say what x86 counts. */
#define X86_EVENT_BITS (BITS(0, 15) | BIT(18) | BITS(23, 31))

void hardware_refuse(struct hardware_event *hardware, const char *format, ...)
{
	va_list arguments;

	hardware->status = HARDWARE_REFUSED;
	va_start(arguments, format);
	(void)vsnprintf(hardware->reason, sizeof(hardware->reason), format, arguments);
	va_end(arguments);
}

void hardware_absent(const struct event_request *request, struct hardware_event *hardware)
{
	hardware->status = HARDWARE_ABSENT;
	hardware->code = hardware->extra = 0;
	(void)snprintf(hardware->reason, sizeof(hardware->reason), "%s has no such %s event",
	               request->source->family->name,
	               request->attr->type == PERF_TYPE_HW_CACHE ? "cache" : "generic");
}

static bool is_mapped_type(uint32_t type)
{
	return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static uint64_t generic_code(const struct generic_table *table, uint64_t config)
{
	if (!table)
		return CODE_UNKNOWN;
	return config < PERF_COUNT_HW_MAX ? table->codes[config] : 0;
}

static uint64_t cache_code(const struct cache_table *table, uint64_t config)
{
	unsigned cache = config & 0xff, operation = (config >> 8) & 0xff;
	unsigned result = (config >> 16) & 0xff;

	if (!table)
		return CODE_UNKNOWN;
	if (cache >= PERF_COUNT_HW_CACHE_MAX || operation >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return 0;
	return table->codes[cache][operation][result];
}

static void map_raw(const struct cpu_family *family, struct hardware_event *hardware)
{
	for (EACH(code, family->faulty_codes)) {
		if (*code == hardware->code)
			hardware_refuse(hardware, "this revision of %s miscounts event 0x%" PRIx64,
			                family->name, *code);
	}

	const struct extra_register *extra = family_extra_register(family, hardware->code);

	if (!extra && family->extra_registers)
		hardware->extra = 0;
	if (extra && hardware->extra & ~extra->valid_bits)
		hardware_refuse(hardware,
		                "the %s register of %s has no bits 0x%" PRIx64
		                " (its valid bits are 0x%" PRIx64 ")",
		                extra->name, family->name, hardware->extra & ~extra->valid_bits,
		                extra->valid_bits);
}

void map_by_tables(const struct event_request *request, struct hardware_event *hardware)
{
	const struct cpu_family *family = request->source->family;

	if (!is_mapped_type(request->attr->type)) {
		map_raw(family, hardware);
		return;
	}
	bool is_cache = request->attr->type == PERF_TYPE_HW_CACHE;
	uint64_t code = is_cache ? cache_code(family->cache_events, request->config)
	                         : generic_code(family->generic_events, request->config);

	if (code == 0) {
		hardware_absent(request, hardware);
	} else if (code != CODE_UNKNOWN) {
		hardware->status = HARDWARE_MAPPED;
		hardware->code = code;
		if (is_cache && family->cache_extras)
			hardware->extra = cache_code(family->cache_extras, request->config);
	}
}

static bool refusal_applies(const struct refusal *refusal, const struct perf_event_attr *attr,
                            uint64_t code)
{
	if ((code & refusal->when.mask) != refusal->when.value ||
	    attr->precise_ip < refusal->precise_from)
		return false;
	array_for_each(bits, refusal->any_of) {
		if (*bits && !(code & *bits))
			return false;
	}
	array_for_each(exception, refusal->unless) {
		if (exception->mask && (code & exception->mask) == exception->value)
			return false;
	}
	if (!refusal->period_below)
		return true;
	return attr->sample_period > 0 && attr->sample_period < refusal->period_below &&
	       (!attr->freq || refusal->frequency_included);
}

static void check_refusals(const struct event_request *request, struct hardware_event *hardware)
{
	for (EACH(part, request->source->family->parts)) {
		for (EACH_WITH(refusal, (*part)->refusals, reason)) {
			if (refusal_applies(refusal, request->attr, hardware->code) &&
			    family_part_is_present(*part, request->identity)) {
				hardware_refuse(hardware, "%s", refusal->reason);
				return;
			}
		}
	}
}

static void replace_precise_cycles(const struct cpu_family *family, unsigned level,
                                   struct hardware_event *hardware)
{
	uint64_t replacement = family->precise_cycles[level];

	if (replacement && (hardware->code & X86_EVENT_BITS) ==
	                           generic_code(family->generic_events, PERF_COUNT_HW_CPU_CYCLES))
		hardware->code = (hardware->code & ~X86_EVENT_BITS) | replacement;
}

static const struct event_source *core_of_type(const struct platform *platform, uint32_t type)
{
	vector_for_each(source, &platform->sources) {
		if (source->pmu->is_core && source->pmu->type == type)
			return source;
	}
	return NULL;
}

/* On x86 the uncore, power, cstate, msr and IBS drivers all declare PERF_PMU_CAP_NO_EXCLUDE. */
static void check_exclusions(const struct platform *platform, const struct pmu *pmu,
                             const struct perf_event_attr *attr, struct hardware_event *hardware)
{
	bool is_unfiltered = skip_prefix(pmu->name, "ibs_") && !pmu_find_format(pmu, "swfilt");

	if (platform->identity->arch == ARCH_X86 &&
	    (pmu->system_wide_only || pmu_name_matches(pmu->name, "msr") || is_unfiltered) &&
	    (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv || attr->exclude_idle))
		hardware_refuse(hardware, "PMU %s counts everything, and takes no u, k, h or I%s",
		                pmu->name, is_unfiltered ? " before Linux 6.14" : "");
}

void source_map_event(struct platform *platform, const struct event_source *source,
                      const struct perf_event_attr *attr, struct hardware_event *hardware)
{
	struct event_request request = { platform->identity, source, attr, attr->config };

	hardware->status = HARDWARE_MAPPED;
	hardware->code = attr->config;
	hardware->extra = attr->config1;
	hardware->reason[0] = '\0';
	hardware->would_read_zero = false;
	if (!source->pmu->is_core) {
		check_exclusions(platform, source->pmu, attr, hardware);
		return;
	}
	if (is_mapped_type(attr->type)) {
		/* With several kinds of core, the upper half says which PMU is meant. */
		uint32_t type = attr->config >> 32;

		request.config = (uint32_t)attr->config;
		hardware->status = HARDWARE_UNKNOWN;
		hardware->code = hardware->extra = 0;
		if (type && type != source->pmu->type)
			request.source = core_of_type(platform, type);
		if (!request.source) {
			hardware_refuse(hardware, "no core PMU has type %" PRIu32, type);
			return;
		}
	}

	const struct cpu_family *family = request.source->family;

	if (!family)
		return;
	(family->map ? family->map : map_by_tables)(&request, hardware);
	if (hardware->status == HARDWARE_MAPPED)
		check_refusals(&request, hardware);
	if (hardware->status == HARDWARE_MAPPED)
		replace_precise_cycles(family, attr->precise_ip, hardware);
}
