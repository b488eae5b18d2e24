/*
 * The layout of perf_mem_data_src. The 64-bit value is the same in both byte orders, unlike the
 * kernel's bit fields, and older headers lack the later values.
 */
#pragma once

#include "base/macros.h"

#define SOURCE_OPERATION BITS(0, 4)
#define SOURCE_LEVEL_BITS BITS(5, 18)
#define SOURCE_SNOOP BITS(19, 23)
#define SOURCE_LOCK BITS(24, 25)
#define SOURCE_TLB BITS(26, 32)
#define SOURCE_LEVEL_NUMBER BITS(33, 36)
#define SOURCE_REMOTE BIT(37)
#define SOURCE_SNOOP_EXTENSION BITS(38, 39)
#define SOURCE_BLOCK BITS(40, 42)
#define SOURCE_HOPS BITS(43, 45)
#define SOURCE_RESERVED BITS(46, 63)

/* What the kernel starts from: N/A in each field that has such a value. */
#define SOURCE_NOTHING_KNOWN UINT64_C(0x1e05080021)

#define FIELD_OF(value, mask) (((value) & (mask)) >> __builtin_ctzll(mask))
#define IN_FIELD(mask, number) ((uint64_t)(number) * ((mask) & -(mask)))

enum level_number {
	LEVEL_L1 = 1,
	LEVEL_L2,
	LEVEL_L3,
	LEVEL_L4,
	LEVEL_L2_MISS_BUFFER,
	LEVEL_MEMORY_SIDE_CACHE,
	LEVEL_UNCACHED = 8,
	LEVEL_CXL,
	LEVEL_IO,
	LEVEL_ANY_CACHE,
	LEVEL_FILL_BUFFER,
	LEVEL_RAM,
	LEVEL_PERSISTENT_MEMORY,
	LEVEL_NOT_AVAILABLE,

	LEVEL_POWER_ON_CHIP_L2 = 5,
	LEVEL_POWER_ON_CHIP_L3 = 6,
};

/* Each is one more than the number in the kernel's name for it. */
enum hops {
	HOPS_SAME_NODE = 1,
	HOPS_SAME_SOCKET,
	HOPS_SAME_BOARD,
	HOPS_OTHER_BOARD,
};
