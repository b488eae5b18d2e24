/* The registers that Intel's events share, and the values that the driver writes for a group. */
#include "model/intel_rules.h"

#define SELECT_USER BIT(16)
#define SELECT_KERNEL BIT(17)
#define SELECT_INTERRUPT BIT(20)
#define SELECT_ENABLE BIT(22)
#define LATENCY_ENABLE_SHIFT 32

/* In the filter register these bits suppress branches, except for the last. */
#define LBR_KERNEL BIT(0)
#define LBR_USER BIT(1)
#define LBR_CONDITIONAL BIT(2)
#define LBR_DIRECT_CALL BIT(3)
#define LBR_INDIRECT_CALL BIT(4)
#define LBR_RETURN BIT(5)
#define LBR_INDIRECT_JUMP BIT(6)
#define LBR_FAR BIT(8)
#define LBR_CALL_STACK BIT(9)

static const struct {
	uint64_t type, kept;
} branch_kinds[] = {
	{ PERF_SAMPLE_BRANCH_USER, LBR_USER },
	{ PERF_SAMPLE_BRANCH_KERNEL, LBR_KERNEL },
	{ PERF_SAMPLE_BRANCH_ANY, BITS(2, 8) },
	{ PERF_SAMPLE_BRANCH_ANY_CALL, LBR_DIRECT_CALL | LBR_INDIRECT_CALL | LBR_FAR },
	{ PERF_SAMPLE_BRANCH_ANY_RETURN, LBR_RETURN | LBR_FAR },
	{ PERF_SAMPLE_BRANCH_IND_CALL, LBR_INDIRECT_CALL },
	{ PERF_SAMPLE_BRANCH_COND, LBR_CONDITIONAL },
	{ PERF_SAMPLE_BRANCH_CALL_STACK,
	  LBR_DIRECT_CALL | LBR_INDIRECT_CALL | LBR_RETURN | LBR_CALL_STACK },
	{ PERF_SAMPLE_BRANCH_IND_JUMP, LBR_INDIRECT_JUMP },
	{ PERF_SAMPLE_BRANCH_CALL, LBR_DIRECT_CALL },
};

static const char *const extra_names[] = {
	[EXTRA_LOAD_LATENCY] = "ldlat",
	[EXTRA_FRONTEND] = "frontend",
	[EXTRA_FIRST_SNOOP] = "snoop_rsp0",
	[EXTRA_SECOND_SNOOP] = "snoop_rsp1",
};

struct setting {
	bool is_used;
	uint64_t value;
};

struct settings {
	struct setting selects[FIRST_FIXED], fixed_control, offcore[2], branch_filter, precise;
	struct setting extras[ARRAY_SIZE(extra_names)];
};

bool intel_offcore_can_move(const struct intel_rules *intel, uint64_t value)
{
	return intel->offcore[1] &&
	       !(value & ~(intel->offcore[0]->valid_bits & intel->offcore[1]->valid_bits));
}

bool intel_records_branches(const struct intel_rules *intel, const struct perf_event_attr *attr)
{
	return intel->tables->branch_records && attr->sample_type & PERF_SAMPLE_BRANCH_STACK;
}

uint64_t intel_branch_filter(const struct perf_event_attr *attr)
{
	uint64_t kept = 0;

	array_for_each(kind, branch_kinds) {
		if (attr->branch_sample_type & kind->type)
			kept |= kind->kept;
	}
	/* A filter that names no privilege level takes the event's. */
	if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_PLM_ALL))
		kept |= (attr->exclude_user ? 0 : LBR_USER) |
		        (attr->exclude_kernel ? 0 : LBR_KERNEL);
	return kept ^ (LBR_CALL_STACK - 1);
}

static void set_bits(struct setting *setting, uint64_t bits)
{
	setting->is_used = true;
	setting->value |= bits;
}

static bool holds(const struct setting *setting, uint64_t value)
{
	return setting->is_used && setting->value == value;
}

/* An event whose own register has another value moves to the other, and takes that one's code. */
static uint64_t take_offcore(const struct intel_rules *intel, const struct hardware_event *hardware,
                             struct settings *settings)
{
	size_t taken = (uint16_t)hardware->code != intel->offcore[0]->code;

	if (!holds(&settings->offcore[taken], hardware->extra) &&
	    intel_offcore_can_move(intel, hardware->extra) &&
	    (settings->offcore[taken].is_used ||
	     holds(&settings->offcore[!taken], hardware->extra)))
		taken = !taken;
	set_bits(&settings->offcore[taken], hardware->extra);
	return (hardware->code & ~UINT64_C(0xffff)) | intel->offcore[taken]->code;
}

static uint64_t fixed_control(const struct perf_event_attr *attr, uint64_t code)
{
	return (attr->exclude_kernel ? 0 : BIT(0)) | (attr->exclude_user ? 0 : BIT(1)) |
	       (code & ANY_THREAD ? BIT(2) : 0) | (attr->precise_ip ? 0 : BIT(3));
}

static void place(const struct pmu_rules *rules, const struct placement *placement,
                  struct settings *settings)
{
	const struct intel_rules *intel = rules->prepared;
	const struct perf_event_attr *attr = placement->subject.attr;
	const struct hardware_event *hardware = placement->subject.hardware;
	const struct extra_register *extra =
		family_extra_register(rules->source->family, hardware->code);
	unsigned bit = intel->bit_of_counter[placement->counter];
	uint64_t code = hardware->code;

	if (extra && extra->kind == EXTRA_OFFCORE)
		code = take_offcore(intel, hardware, settings);
	else if (extra)
		set_bits(&settings->extras[extra->kind], hardware->extra);
	if (intel_records_branches(intel, attr))
		set_bits(&settings->branch_filter, intel_branch_filter(attr));
	if (bit < FIRST_FIXED)
		set_bits(&settings->selects[bit],
		         code | SELECT_ENABLE | (attr->exclude_user ? 0 : SELECT_USER) |
		                 (attr->exclude_kernel ? 0 : SELECT_KERNEL) |
		                 (attr->precise_ip ? 0 : SELECT_INTERRUPT));
	else if (bit < FIRST_METRIC)
		set_bits(&settings->fixed_control, fixed_control(attr, code)
		                                           << 4 * (bit - FIRST_FIXED));
	/* On other cores this register also depends on what the samples hold. */
	if (attr->precise_ip && intel->general) {
		set_bits(&settings->precise, BIT(bit));
		if (extra && extra->kind == EXTRA_LOAD_LATENCY)
			set_bits(&settings->precise, BIT(bit) << LATENCY_ENABLE_SHIFT);
	}
}

/* An offcore value that only its own register can hold must get there first. */
static void reserve_offcore(const struct pmu_rules *rules, const struct hardware_event *hardware,
                            struct settings *settings)
{
	const struct extra_register *extra =
		family_extra_register(rules->source->family, hardware->code);

	if (extra && extra->kind == EXTRA_OFFCORE &&
	    !intel_offcore_can_move(rules->prepared, hardware->extra))
		take_offcore(rules->prepared, hardware, settings);
}

static void report(const struct setting *setting, const char *name,
                   struct register_values *registers)
{
	if (setting->is_used)
		registers_add(registers, setting->value, "%s", name);
}

void intel_program(const struct pmu_rules *rules, const struct placement *placements, size_t count,
                   struct register_values *registers)
{
	struct settings settings = { 0 };

	for (size_t i = 0; i < count; i++)
		if (placements[i].counter >= 0)
			reserve_offcore(rules, placements[i].subject.hardware, &settings);
	for (size_t i = 0; i < count; i++)
		if (placements[i].counter >= 0)
			place(rules, &placements[i], &settings);
	for (size_t i = 0; i < ARRAY_SIZE(settings.selects); i++)
		if (settings.selects[i].is_used)
			registers_add(registers, settings.selects[i].value, "evtsel%zu", i);
	report(&settings.fixed_control, "fixed_ctrl", registers);
	report(&settings.offcore[0], "offcore_rsp0", registers);
	report(&settings.offcore[1], "offcore_rsp1", registers);
	for (size_t i = 0; i < ARRAY_SIZE(extra_names); i++)
		report(&settings.extras[i], extra_names[i], registers);
	report(&settings.precise, "pebs_enable", registers);
	report(&settings.branch_filter, "lbr_select", registers);
}
