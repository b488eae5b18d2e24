// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * With /sys/module/soft_step/parameters/on set, a program that is measured runs one instruction at
 * a time, and the counters follow what it really does in user mode. So periods, addresses, branch
 * records and skid are true. The other parameters add skid, and make the PMU lie.
 */
#include <linux/kdebug.h>
#include <linux/moduleparam.h>
#include <linux/uaccess.h>
#include <asm/debugreg.h>
#include <asm/insn-eval.h>

#include "soft_pmu.h"

#define LINES 65536
#define LBR_CALL_STACK_BIT (soft_model.arch_lbr ? BIT(3) : BIT(9))

bool soft_stepping;
static unsigned skid, wrong_code, wrong_percent = 100;
static bool late_records;
module_param_named(on, soft_stepping, bool, 0644);
module_param(skid, uint, 0644);          /* instructions from an overflow to its interrupt */
module_param(late_records, bool, 0644);  /* PEBS records skid as well */
module_param(wrong_code, uint, 0644);    /* this event... */
module_param(wrong_percent, uint, 0644); /* ...counts so much of the truth */

u64 soft_distort(u16 code, u64 truth)
{
	return code == wrong_code ? truth * wrong_percent / 100 : truth;
}

/* Numbered as in the architectural branch records. */
enum branch { CONDITIONAL, INDIRECT_JUMP, JUMP, INDIRECT_CALL, CALL, RETURN, NO_BRANCH };

struct step {
	struct task_struct *task;
	u64 ip, next;
	enum branch branch;
	struct access access;
	bool follows_misprediction;
};

static struct stepper {
	struct step last;
	unsigned waited, operations;
	bool was_taken[4096];
} steppers[NR_CPUS];

/*
 * One cache for all CPUs. Each store makes one later load on another CPU a HITM, however long
 * after, so that the result does not depend on how the host schedules the emulator's threads.
 */
static struct line {
	u64 number;
	unsigned unseen_stores[NR_CPUS];
} lines[LINES];

static enum source visit_line(const struct access *access, bool flushes)
{
	u64 number = access->address / 64;
	struct line *line = &lines[number % LINES];
	bool is_cached = line->number == number;
	int me = smp_processor_id(), cpu;

	if (!is_cached || flushes)
		*line = (struct line){ flushes ? 0 : number };
	for_each_online_cpu(cpu)
		line->unseen_stores[cpu] += access->stores && cpu != me;
	if (!access->loads || !line->unseen_stores[me])
		return is_cached ? FROM_L1 : FROM_RAM;
	line->unseen_stores[me]--;
	return FROM_OTHER_CORE;
}

/* `code` has 0x100 added after the escape byte, and `digit` is the opcode's extension. */
static enum branch branch_of(unsigned code, unsigned digit)
{
	switch (code) {
	case 0x70 ... 0x7f: case 0xe0 ... 0xe3: case 0x180 ... 0x18f: return CONDITIONAL;
	case 0xe9: case 0xeb: return JUMP;
	case 0xe8: return CALL;
	case 0xc2: case 0xc3: return RETURN;
	case 0xff: return digit == 2 ? INDIRECT_CALL : digit == 4 ? INDIRECT_JUMP : NO_BRANCH;
	}
	return NO_BRANCH;
}

/* Only operands that are written out count: pushes and string instructions do not. */
static void find_access(unsigned code, unsigned digit, struct access *access)
{
	switch (code) {
	case 0x8d: case 0x118 ... 0x11f: case 0x1ae:
		return;
	case 0x88: case 0x89: case 0xc6: case 0xc7: case 0x111: case 0x129: case 0x17f: case 0x1d6:
		access->stores = true;
		return;
	}
	access->loads = true;
	access->stores = (code < 0x38 && code % 8 < 2) || (code >= 0x80 && code <= 0x83 && digit != 7) ||
			 (code == 0xff && digit < 2) || code == 0x87 || code == 0x1b1 || code == 0x1c1;
}

static struct step decode(struct pt_regs *regs)
{
	struct step step = { current, regs->ip, .branch = NO_BRANCH };
	unsigned char bytes[MAX_INSN_SIZE] = { 0 };
	unsigned code, digit;
	struct insn insn;

	copy_from_user_nofault(bytes, (void __user *)regs->ip, sizeof(bytes));
	if (insn_decode(&insn, bytes, sizeof(bytes), INSN_MODE_64))
		return step;
	code = insn.opcode.nbytes > 1 ? 0x100 + insn.opcode.bytes[1] : insn.opcode.bytes[0];
	digit = X86_MODRM_REG(insn.modrm.value);
	step.next = regs->ip + insn.length;
	if (!insn_is_avx(&insn))
		step.branch = branch_of(code, digit);
	if (insn.modrm.nbytes && X86_MODRM_MOD(insn.modrm.value) != 3) {
		bool flushes = code == 0x1ae && digit == 7;

		find_access(code, digit, &step.access);
		if (flushes || step.access.loads || step.access.stores) {
			step.access.address = (u64)insn_get_addr_ref(&insn, regs);
			step.access.source = visit_line(&step.access, flushes);
		}
	}
	return step;
}

static void record_branch(struct soft_core *c, const struct step *step, u64 to)
{
	u64 *from_at = &c->plain[x86_pmu.lbr_from], *to_at = &c->plain[x86_pmu.lbr_to];
	u64 *info_at = &c->plain[x86_pmu.lbr_info], *top = &c->plain[x86_pmu.lbr_tos];
	u64 *arrays[] = { from_at, to_at, info_at };
	bool keeps_stack = c->plain[soft_model.arch_lbr ? MSR_ARCH_LBR_CTL : MSR_LBR_SELECT] & LBR_CALL_STACK_BIT;
	bool pops = keeps_stack && step->branch == RETURN;
	int count = x86_pmu.lbr_nr;

	if (soft_model.amd || !count ||
	    (keeps_stack && !pops && step->branch != CALL && step->branch != INDIRECT_CALL))
		return;
	if (!soft_model.arch_lbr) {
		if (pops)
			from_at[*top] = 0;
		*top = (*top + (pops ? count - 1 : 1)) % count;
		if (!pops)
			from_at[*top] = step->ip, to_at[*top] = to;
		return;
	}
	for (int i = 0; i < ARRAY_SIZE(arrays); i++)
		memmove(arrays[i] + !pops, arrays[i] + pops, (count - 1) * sizeof(u64));
	if (pops)
		from_at[count - 1] = 0;
	else
		*from_at = step->ip, *to_at = to, *info_at = (u64)step->branch << 56;
}

/* A branch's outcome shows only now. The predictor expects what it did last time. */
static bool retire(struct soft_core *c, struct stepper *stepper, u64 ip)
{
	const struct step *last = &stepper->last;
	bool *was_taken = &stepper->was_taken[last->ip % ARRAY_SIZE(stepper->was_taken)];
	bool is_taken = ip != last->next, expected = *was_taken;

	if (last->task != current || last->branch == NO_BRANCH)
		return false;
	if (is_taken)
		record_branch(c, last, ip);
	*was_taken = is_taken;
	return last->branch == CONDITIONAL && is_taken != expected;
}

static bool happens(u16 code, const struct step *step)
{
	const struct access *access = &step->access;

	switch (code) {
	case 0xc0: case 0x100: case 0x1c0: /* instructions */
	case 0x3c: case 0x76: case 0x200: case 0x300: case 0x13c: case 0x1c2: /* a cycle for each */
		return true;
	case 0xc2: case 0xc4: case 0x4c4:
		return step->branch != NO_BRANCH;
	case 0xc3: case 0xc5: case 0x4c5:
		return step->follows_misprediction;
	case 0x412e: case 0x151: case 0xe124: case 0x964: case 0xc860:
		return access->loads && access->source != FROM_L1;
	case 0x81d0: case 0x1cd: case 0x5d0:
		return access->loads;
	case 0x82d0: case 0x2cd: case 0x6d0:
		return access->stores;
	}
	return false;
}

static u64 *ibs_control(struct soft_core *c) { return &c->ibs[MSR_AMD64_IBSOPCTL - MSR_AMD64_IBSFETCHCTL]; }

static bool anything_counts(struct soft_core *c)
{
	for_each_counter(i)
		if (soft_code_at(c, i))
			return true;
	return *ibs_control(c) & IBS_OP_ENABLE;
}

void soft_start_stepping(struct soft_core *c)
{
	if (soft_stepping && current->mm && anything_counts(c))
		task_pt_regs(current)->flags |= X86_EFLAGS_TF;
}

/* An instruction is counted as it is about to run, when the registers still give its address. */
static void count_step(struct soft_core *c, struct stepper *stepper, struct pt_regs *regs)
{
	struct step step = decode(regs);
	u64 ibs = *ibs_control(c), ibs_period = (ibs & IBS_OP_MAX_CNT) << 4 | (ibs & IBS_OP_MAX_CNT_EXT_MASK);

	step.follows_misprediction = retire(c, stepper, regs->ip);
	stepper->last = step;
	for_each_counter(i) {
		u16 code = soft_code_at(c, i);

		if (happens(code, &step))
			soft_advance(c, i, soft_distort(code, 256));
	}
	if (!late_records)
		soft_write_pebs_records(c, regs, &step.access);
	/* The odd extra keeps IBS's periods, which are multiples of 16, out of step with loops. */
	if (ibs & IBS_OP_ENABLE && ++stepper->operations >= ibs_period + c->records % 7 &&
	    soft_tag_ibs_op(c, regs, &step.access))
		stepper->operations = 0, c->records++;
	if ((c->status || *ibs_control(c) & IBS_OP_VAL) && stepper->waited++ >= skid) {
		stepper->waited = 0;
		soft_write_pebs_records(c, regs, &step.access);
		soft_interrupt(c, regs);
	}
}

static int take_step(struct notifier_block *block, unsigned long reason, void *data)
{
	struct die_args *trap = data;
	struct soft_core *c = soft_core();

	if (reason != DIE_DEBUG || !user_mode(trap->regs) || test_thread_flag(TIF_SINGLESTEP) ||
	    !(*(unsigned long *)trap->err & DR_STEP))
		return NOTIFY_DONE;
	if (soft_stepping && anything_counts(c))
		count_step(c, &steppers[smp_processor_id()], trap->regs);
	else
		trap->regs->flags &= ~X86_EFLAGS_TF;
	return NOTIFY_STOP;
}

static int __init start(void)
{
	static struct notifier_block traps = { .notifier_call = take_step, .priority = INT_MAX };

	return register_die_notifier(&traps);
}
late_initcall(start);
