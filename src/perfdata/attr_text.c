#include "perfdata/attr_text.h"

#include <inttypes.h>

static void add_number(struct text *text, const char *name, uint64_t value, bool is_hex)
{
	if (!value)
		return;
	text_separate(text, ", ");
	text_printf(text, is_hex ? "%s: %#" PRIx64 : "%s: %" PRIu64, name, value);
}

/* `names` has a word for each bit, from the lowest. */
static void add_bits(struct text *text, const char *name, uint64_t bits, const char *names)
{
	if (!bits)
		return;
	text_separate(text, ", ");
	text_printf(text, "%s: ", name);
	for (uint64_t bit = 1; *names; bit <<= 1) {
		int length = (int)strcspn(names, " ");

		if (bits & bit)
			text_printf(text, "%.*s%s", length, names, bits == bit ? "" : "|");
		bits &= ~bit;
		names += length + (names[length] == ' ');
	}
	if (bits)
		text_printf(text, "%#" PRIx64, bits);
}

#define NUMBER(field) add_number(text, #field, attr->field, false)
#define HEX(field) add_number(text, #field, attr->field, true)

void attr_describe(const struct perf_event_attr *attr, struct text *text)
{
	// clang-format off
	NUMBER(type), NUMBER(size), HEX(config);
	add_number(text, "{ sample_period, sample_freq }", attr->sample_period, false);
	add_bits(text, "sample_type", attr->sample_type,
	         "IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	         "STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
	         "DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT");
	add_bits(text, "read_format", attr->read_format,
	         "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST");
	NUMBER(disabled), NUMBER(inherit), NUMBER(pinned), NUMBER(exclusive), NUMBER(exclude_user);
	NUMBER(exclude_kernel), NUMBER(exclude_hv), NUMBER(exclude_idle), NUMBER(mmap), NUMBER(comm);
	NUMBER(freq), NUMBER(inherit_stat), NUMBER(enable_on_exec), NUMBER(task), NUMBER(watermark);
	NUMBER(precise_ip), NUMBER(mmap_data), NUMBER(sample_id_all), NUMBER(exclude_host);
	NUMBER(exclude_guest), NUMBER(exclude_callchain_kernel), NUMBER(exclude_callchain_user);
	NUMBER(mmap2), NUMBER(comm_exec), NUMBER(use_clockid), NUMBER(context_switch);
	NUMBER(write_backward), NUMBER(namespaces), NUMBER(ksymbol), NUMBER(bpf_event);
	NUMBER(aux_output), NUMBER(cgroup), NUMBER(text_poke), NUMBER(build_id), NUMBER(bp_type);
	add_number(text, "{ bp_addr, config1 }", attr->config1, true);
	add_number(text, "{ bp_len, config2 }", attr->config2, true);
	add_bits(text, "branch_sample_type", attr->branch_sample_type,
	         "USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	         "IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS");
	HEX(sample_regs_user), NUMBER(sample_stack_user), NUMBER(clockid), HEX(sample_regs_intr);
	NUMBER(sample_max_stack);
	// clang-format on
}
