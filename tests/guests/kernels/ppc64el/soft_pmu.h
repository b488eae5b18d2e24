/* Included before the driver's own text: sends its use of the PMU's registers to soft_pmu.c. */
#pragma once

#include <linux/types.h>

#include <asm/reg.h>

unsigned long soft_pmu_read(int number);
void soft_pmu_write(int number, unsigned long value);

#define IS_PMC(number) ((number) >= SPRN_PMC1 && (number) <= SPRN_PMC6)
#define IS_SOFT_REGISTER(number)                                                       \
	(IS_PMC(number) || (number) == SPRN_MMCR0 || (number) == SPRN_MMCR1 ||         \
	 (number) == SPRN_MMCR2 || (number) == SPRN_MMCRA || (number) == SPRN_SIAR ||  \
	 (number) == SPRN_SDAR || (number) == SPRN_SIER || (number) == SPRN_SIER2)

#undef mfspr
#define mfspr(number)                                                             \
	({                                                                        \
		unsigned long content;                                            \
		if (IS_SOFT_REGISTER(number))                                     \
			content = soft_pmu_read(number);                          \
		else                                                              \
			asm volatile("mfspr %0,%1" : "=r"(content) : "n"(number)); \
		content;                                                          \
	})

#undef mtspr
#define mtspr(number, value)                                                                    \
	({                                                                                      \
		unsigned long content = (value);                                                \
		if (IS_SOFT_REGISTER(number))                                                   \
			soft_pmu_write(number, content);                                        \
		else                                                                            \
			asm volatile("mtspr %0,%1" : : "n"(number), "r"(content) : "memory"); \
	})
