#include "count/counter_page.h"

#include <stdatomic.h>

#if defined(__x86_64__)

/* This number gives Intel's topdown fractions, which only the kernel turns into counts. */
#define TOPDOWN_FRACTIONS BIT(29)

const bool counter_instruction_is_known = true;

static bool read_registers(uint32_t counter, uint64_t *value, uint64_t *cycles)
{
	if (counter & TOPDOWN_FRACTIONS)
		return false;
	/* rdpmc does not wait for earlier instructions to finish. */
	__builtin_ia32_lfence();
	*value = __builtin_ia32_rdpmc((int)counter);
	*cycles = __builtin_ia32_rdtsc();
	return true;
}

#elif defined(__aarch64__)

#define CYCLE_COUNTER 31
/* A register's name is part of the instruction. isb waits for earlier instructions to finish. */
#define READ(name, result) __asm__ volatile("isb; mrs %0, " name : "=r"(*(result)) : : "memory")
#define CASE(number) \
	case number: \
		READ("pmevcntr" #number "_el0", value); \
		break;
#define TEN_CASES(tens) \
	CASE(tens##0) \
	CASE(tens##1) \
	CASE(tens##2) \
	CASE(tens##3) \
	CASE(tens##4) CASE(tens##5) CASE(tens##6) CASE(tens##7) CASE(tens##8) CASE(tens##9)

const bool counter_instruction_is_known = true;

static bool read_registers(uint32_t counter, uint64_t *value, uint64_t *cycles)
{
	switch (counter) {
		TEN_CASES()
		TEN_CASES(1)
		TEN_CASES(2)
		CASE(30)
	case CYCLE_COUNTER:
		READ("pmccntr_el0", value);
		break;
	default:
		return false;
	}
	READ("cntvct_el0", cycles);
	return true;
}

#else

const bool counter_instruction_is_known = false;

static bool read_registers(uint32_t counter, uint64_t *value, uint64_t *cycles)
{
	(void)counter;
	*value = *cycles = 0;
	return false;
}

#endif

/* The page's times are those of its last update. This is the time since, in nanoseconds. */
static uint64_t page_age(const volatile struct perf_event_mmap_page *page, uint64_t cycles)
{
	unsigned shift = page->time_shift;
	uint64_t multiplier = page->time_mult;

	if (page->cap_user_time_short)
		cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
	return page->time_offset + (cycles >> shift) * multiplier +
	       (((cycles & (BIT(shift) - 1)) * multiplier) >> shift);
}

/*
 * The kernel changes `lock` whenever it rewrites the page. For a thread's own counter it does so on
 * that thread's CPU, in an interrupt or a context switch, as a signal handler would. So only the
 * compiler needs fences, to keep the loads and the instruction between the two looks at `lock`.
 */
bool counter_page_read(const volatile struct perf_event_mmap_page *page, struct reading *reading)
{
	uint32_t sequence;

	do {
		uint64_t value, cycles;

		sequence = page->lock;
		atomic_signal_fence(memory_order_seq_cst);

		uint32_t index = page->index;
		unsigned width = page->pmc_width;

		/* Arm sets cap_user_rdpmc even when access is off, and leaves the index 0. */
		if (!index || !width || !page->cap_user_rdpmc || !page->cap_user_time ||
		    !read_registers(index - 1, &value, &cycles))
			return false;

		uint64_t age = page_age(page, cycles);

		*reading = (struct reading){ counter_page_value(page->offset, value, width),
			                     page->time_enabled + age, page->time_running + age };
		atomic_signal_fence(memory_order_seq_cst);
	} while (page->lock != sequence);
	return true;
}
