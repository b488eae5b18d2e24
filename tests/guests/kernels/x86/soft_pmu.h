/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* What the two halves of the software PMU share: see soft_pmu.c. */
#include <linux/hrtimer.h>
#include <linux/perf_event.h>

#include "perf_event.h"

#define COUNTERS 10
#define FIXED 32 /* the first fixed counter's bit in the global registers */
#define SLOTS (FIXED + 4)
#define WIDTH_MASK ((1ULL << 48) - 1)
#define for_each_counter(i) for (int i = 0; i < SLOTS; i = i == COUNTERS - 1 ? FIXED : i + 1)

struct soft_model {
	unsigned version, general, fixed, hybrid;
	u64 capabilities;
	bool amd, arch_lbr;
};

struct soft_core {
	u64 value[SLOTS], fraction[SLOTS], select[COUNTERS];
	u64 fixed_control, control, status, pebs_enable, pebs_groups, debug_store;
	u64 settled, records, ibs[14];
	u64 plain[0x2000]; /* registers that only hold what was written */
	struct hrtimer timer;
};

/* In PEBS's numbers. */
enum source { FROM_L1 = 1, FROM_FILL_BUFFER, FROM_L2, FROM_L3, FROM_OTHER_CORE = 7, FROM_RAM = 10 };

struct access {
	u64 address;
	enum source source;
	bool loads, stores;
};

extern struct soft_model soft_model;
extern bool soft_stepping;

struct soft_core *soft_core(void);
/* Umask << 8 | event of a counter that is on, or 0. */
u16 soft_code_at(struct soft_core *c, int i);
/* What the PMU counts in place of the truth: the same, unless it is told to lie. */
u64 soft_distort(u16 code, u64 truth);
/* Adds 256ths of an event. */
void soft_advance(struct soft_core *c, int i, u64 parts);
void soft_write_pebs_records(struct soft_core *c, struct pt_regs *regs, const struct access *access);
bool soft_tag_ibs_op(struct soft_core *c, struct pt_regs *regs, const struct access *access);
void soft_interrupt(struct soft_core *c, struct pt_regs *regs);
/* Makes the current program trap after each instruction, if anything counts. */
void soft_start_stepping(struct soft_core *c);
