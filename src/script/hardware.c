#include "script/hardware.h"
#include "output/padded.h"
#include "script/fields.h"

#define REGISTER_NAME_WIDTH 5

/* In the order of perf's numbers, each followed by a space. */
static const char *const register_names[] = {
	[ARCH_X86] =
		"AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS R8 R9 R10 R11 R12 R13 R14 R15 ",
	[ARCH_POWERPC] = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15 r16 r17 r18 r19 "
			 "r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31 nip msr orig_r3 ctr link "
			 "xer ccr softe trap dar dsisr sier mmcra ",
	[ARCH_S390] = "R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 R10 R11 R12 R13 R14 R15 FP0 FP1 FP2 FP3 FP4 "
		      "FP5 FP6 FP7 FP8 FP9 FP10 FP11 FP12 FP13 FP14 FP15 MASK PC ",
	[ARCH_ARM64] = "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 "
		       "x21 x22 x23 x24 x25 x26 x27 x28 x29 lr sp pc ",
	[ARCH_ARM] = "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 fp ip sp lr pc ",
	[ARCH_RISCV] = "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 "
		       "s9 s10 s11 t3 t4 t5 t6 ",
};

static void add_registers(struct text *out, enum arch arch, unsigned abi, uint64_t sampled,
                          const unaligned_u64 *value)
{
	const char *name = (arch < ARRAY_SIZE(register_names) ? register_names[arch] : NULL) ?: "";

	if (!value)
		return;
	text_printf(out, " ABI:%u ", abi);
	for (; sampled; sampled >>= 1) {
		size_t length = strcspn(name, " ");

		if (sampled & 1) {
			if (length) {
				text_add_spaces(out, length, REGISTER_NAME_WIDTH);
				text_add_bytes(out, name, length);
			}
			text_add(out, length ? ":0x" : "unknown:0x");
			text_add_hex(out, *value++, 0, ' ');
			text_add_char(out, ' ');
		}
		name += length ? length + 1 : 0;
	}
}

void script_add_registers(struct text *out, enum arch arch, const struct sample *sample,
                          uint32_t fields)
{
	const struct perf_event_attr *attr = &sample->event->attr;

	if (fields & SCRIPT_INTERRUPT_REGISTERS)
		add_registers(out, arch, sample->interrupt_abi, attr->sample_regs_intr,
		              sample->interrupt_registers);
	if (fields & SCRIPT_REGISTERS)
		add_registers(out, arch, sample->register_abi, attr->sample_regs_user,
		              sample->registers);
}

/* The flags are those of struct perf_branch_entry, from bit 0. */
static const char *branch_type_name(uint64_t flags)
{
	static const char *const types[] = { "",         "COND", "UNCOND",  "IND",    "CALL",
		                             "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
		                             "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX" };
	static const char *const extended[16] = { "FAULT_ALGN", "FAULT_DATA", "FAULT_INST",
		                                  "ARCH_1",     "ARCH_2",     "ARCH_3",
		                                  "ARCH_4",     "ARCH_5" };
	size_t type = flags >> 20 & 0xf;

	return type < ARRAY_SIZE(types) ? types[type] : extended[flags >> 26 & 0xf] ?: "";
}

static void add_branch_flags(struct text *out, uint64_t flags, uint32_t fields)
{
	static const char *const speculation[] = { "/-", "/SPEC_WRONG_PATH",
		                                   "/NON_SPEC_CORRECT_PATH", "/SPEC_CORRECT_PATH" };

	text_add(out, flags & BIT(1) ? "/P" : flags & BIT(0) ? "/M" : "/-");
	text_add(out, flags & BIT(2) ? "/X" : "/-");
	text_add(out, flags & BIT(3) ? "/A/" : "/-/");
	text_add_decimal(out, flags >> 4 & 0xffff, 0, ' ');
	text_add_char(out, '/');
	text_add(out, branch_type_name(flags));
	if (fields & SCRIPT_BRANCH_SPECULATION)
		text_add(out, speculation[flags >> 24 & 3]);
	text_add_char(out, ' ');
}

static struct pmukit_error *add_branch_end(struct text *out, struct address_texts *texts,
                                           const struct task_view *task, uint64_t address,
                                           uint32_t fields)
{
	uint32_t style = fields & SCRIPT_BINARY;

	if (fields & SCRIPT_BRANCHES) {
		text_add(out, "0x");
		text_add_hex(out, address, 0, ' ');
	} else {
		style |= SCRIPT_SYMBOL | SCRIPT_SYMBOL_OFFSET;
	}
	if (!style)
		return NULL;
	return script_add_address(out, texts, task, cpumode_of_address(task, address), address,
	                          style | ADDRESS_OF_BRANCH);
}

struct pmukit_error *script_add_branches(struct text *out, struct address_texts *texts,
                                         const struct sample *sample, const struct task_view *task,
                                         uint32_t fields)
{
	for (size_t i = 0; i < sample->branch_count; i++) {
		const unaligned_u64 *branch = &sample->branches[i * WORDS_PER_BRANCH];

		if (fields & SCRIPT_BRANCHES)
			text_add_char(out, ' ');
		TRY(add_branch_end(out, texts, task, branch[0], fields));
		text_add_char(out, '/');
		TRY(add_branch_end(out, texts, task, branch[1], fields));
		add_branch_flags(out, branch[2], fields);
	}
	return NULL;
}
