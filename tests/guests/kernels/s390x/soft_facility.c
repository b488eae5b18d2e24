/*
 * The instructions of IBM Z's counter and sampling facilities, beneath Linux's drivers.
 *
 * While its set is active, counter N gains N + 1 in each nanosecond. A timer takes the samples that
 * are due, at 1,000 cycles a microsecond. The kernel's command line describes the machine.
 */
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/io.h>
#include <linux/irq.h>
#include <linux/moduleparam.h>

#include <asm/cpu_mf.h>
#include <asm/irq_regs.h>
#include <asm/lowcore.h>

#define TICK_NS 1000000
#define CYCLES_IN_A_MICROSECOND 1000
#define ENABLE_SHIFT 16
#define CONDITION_REFUSED 3

static ushort first_version = 1, second_version = 3, authorised = 0xf;
static bool sampling = true;
module_param(first_version, ushort, 0);
module_param(second_version, ushort, 0);
module_param(authorised, ushort, 0);
module_param(sampling, bool, 0);

/* Basic, problem-state, crypto and extended. */
static const struct {
	unsigned end, control;
} sets[] = { { 32, 0x2 }, { 64, 0x4 }, { 128, 0x8 }, { 288, 0x1 } };

struct facility {
	u64 controls, active_ns[ARRAY_SIZE(sets)];
	struct hws_lsctl_request_block sampler;
	u64 unsampled_cycles, counted_until;
	struct hrtimer timer;
};

static DEFINE_PER_CPU(struct facility, facilities);

static struct facility *catch_up(void)
{
	struct facility *facility = this_cpu_ptr(&facilities);
	u64 now = tod_to_ns(get_tod_clock_monotonic()), elapsed = now - facility->counted_until;

	for (int i = 0; i < ARRAY_SIZE(sets); i++)
		if (facility->controls & sets[i].control)
			facility->active_ns[i] += elapsed;
	if (facility->sampler.cs)
		facility->unsampled_cycles += elapsed * CYCLES_IN_A_MICROSECOND / 1000;
	facility->counted_until = now;
	return facility;
}

int cpum_cf_avail(void)
{
	return first_version != 0;
}

int cpum_sf_avail(void)
{
	return sampling;
}

int qctri(struct cpumf_ctr_info *info)
{
	u64 controls = this_cpu_read(facilities.controls);

	*info = (struct cpumf_ctr_info){ .cfvn = first_version,
		                         .csvn = second_version,
		                         .auth_ctl = authorised,
		                         .enable_ctl = controls >> ENABLE_SHIFT,
		                         .act_ctl = controls };
	return 0;
}

int lcctl(u64 controls)
{
	guard(irqsave)();
	if ((u16)(controls | controls >> ENABLE_SHIFT) & ~authorised)
		return CONDITION_REFUSED;

	struct facility *facility = catch_up();

	facility->controls = controls;
	/* Disabling a set clears its counters. */
	for (int i = 0; i < ARRAY_SIZE(sets); i++)
		if (!(controls >> ENABLE_SHIFT & sets[i].control))
			facility->active_ns[i] = 0;
	return 0;
}

/* The driver lets some through that a machine lacks, such as the rest of the basic set. */
static bool is_installed(u64 counter)
{
	if (counter < 32)
		return counter < 6;
	return counter >= 64 || counter < (first_version < 3 ? 38 : 34);
}

int __ecctr(u64 counter, u64 *content)
{
	guard(irqsave)();
	struct facility *facility = catch_up();
	int set = 0;

	while (set < ARRAY_SIZE(sets) && counter >= sets[set].end)
		set++;
	if (set == ARRAY_SIZE(sets) || !is_installed(counter) ||
	    !(facility->controls >> ENABLE_SHIFT & sets[set].control))
		return CONDITION_REFUSED;
	*content = facility->active_ns[set] * (counter + 1);
	return 0;
}

int qsi(struct hws_qsi_info_block *info)
{
	guard(irqsave)();
	const struct hws_lsctl_request_block *sampler = &catch_up()->sampler;

	*info = (struct hws_qsi_info_block){ .as = sampling,
		                             .es = sampler->es,
		                             .cs = sampler->cs,
		                             .bsdes = sizeof(struct hws_basic_entry),
		                             .min_sampl_rate = 20000,
		                             .max_sampl_rate = 170000000,
		                             .tear = sampler->tear,
		                             .dear = sampler->dear,
		                             .cpu_speed = CYCLES_IN_A_MICROSECOND };
	return 0;
}

int lsctl(struct hws_lsctl_request_block *request)
{
	guard(irqsave)();
	struct facility *facility = catch_up();
	struct hws_lsctl_request_block before = facility->sampler;

	facility->sampler = *request;
	/* The place in the buffer is loaded only as sampling is enabled. */
	if (before.es) {
		facility->sampler.tear = before.tear;
		facility->sampler.dear = before.dear;
	}
	return 0;
}

static void move_to_next_block(struct hws_lsctl_request_block *sampler)
{
	unsigned long *entry = phys_to_virt(sampler->tear + sizeof(*entry));

	/* The low bit marks a link to another table. */
	if (*entry & 1)
		entry = phys_to_virt(*entry & ~1ul);
	sampler->tear = virt_to_phys(entry);
	sampler->dear = *entry;
}

/* Returns whether the driver asked to be told of the block that this filled. */
static bool store_sample(struct hws_lsctl_request_block *sampler, struct pt_regs *regs)
{
	struct hws_basic_entry *entry = phys_to_virt(sampler->dear);
	struct hws_trailer_entry *trailer = PTR_ALIGN_DOWN((void *)entry, PAGE_SIZE) + PAGE_SIZE;

	trailer--;
	if (trailer->header.f) {
		trailer->header.overflow++;
		return false;
	}
	*entry = (struct hws_basic_entry){ .def = 1,
		                           .T = 1,
		                           .W = psw_bits(regs->psw).wait,
		                           .P = user_mode(regs),
		                           .CL = 1,
		                           .ia = regs->psw.addr,
		                           .hpp = (u64)LPP_MAGIC << 32 | get_lowcore()->current_pid };
	sampler->dear += sizeof(*entry);
	if ((void *)(entry + 2) <= (void *)trailer)
		return false;
	trailer->header.f = 1;
	move_to_next_block(sampler);
	return trailer->header.a;
}

static void raise_alert(struct pt_regs regs)
{
	struct pt_regs *interrupted = set_irq_regs(&regs);

	regs.int_code = EXT_IRQ_MEASURE_ALERT;
	regs.int_parm = CPU_MF_INT_SF_PRA;
	generic_handle_irq(EXT_INTERRUPT);
	set_irq_regs(interrupted);
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct facility *facility = catch_up();
	struct hws_lsctl_request_block *sampler = &facility->sampler;

	while (sampler->cs && facility->unsampled_cycles >= sampler->interval) {
		facility->unsampled_cycles -= sampler->interval;
		if (store_sample(sampler, get_irq_regs()))
			raise_alert(*get_irq_regs());
	}
	hrtimer_forward_now(timer, TICK_NS);
	return HRTIMER_RESTART;
}

static int start_ticking(unsigned int cpu)
{
	struct hrtimer *timer = &this_cpu_ptr(&facilities)->timer;

	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer->function = tick;
	hrtimer_start(timer, TICK_NS, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int __init start_facilities(void)
{
	return min(cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "soft_facility", start_ticking, NULL), 0);
}
late_initcall(start_facilities);
