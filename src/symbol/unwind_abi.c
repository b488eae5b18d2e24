/* DWARF's numbers are from each psABI, and perf's from each uapi/asm/perf_regs.h. */
#include "symbol/unwind_abi.h"
#include "base/macros.h"

static const struct unwind_abi abis[] = {
	{
		.arch = ARCH_X86,
		.word_size = 8,
		.program_counter = 8,
		.stack_pointer = 7,
		.link = UNSAMPLED_REGISTER,
		.code_address_mask = UINT64_MAX,
		.chain = { CHAIN_FRAME_POINTER, 6, 0, 8, true, 16 },
		/* ax; dx; cx; bx; si, di, bp and sp; r8 to r15; ip */
		.runs = { { 0, 0, 1 },
	                  { 1, 3, 1 },
	                  { 2, 2, 1 },
	                  { 3, 1, 1 },
	                  { 4, 4, 4 },
	                  { 8, 16, 8 },
	                  { 16, 8, 1 } },
	},
	{
		.arch = ARCH_X86,
		.word_size = 4,
		.program_counter = 8,
		.stack_pointer = 7,
		.link = UNSAMPLED_REGISTER,
		.code_address_mask = UINT32_MAX,
		.chain = { CHAIN_FRAME_POINTER, 6, 0, 4, true, 8 },
		/* ax; cx and dx; bx; sp; bp; si and di; ip */
		.runs = { { 0, 0, 1 },
	                  { 1, 2, 2 },
	                  { 3, 1, 1 },
	                  { 4, 7, 1 },
	                  { 5, 6, 1 },
	                  { 6, 4, 2 },
	                  { 8, 8, 1 } },
	},
	{
		.arch = ARCH_ARM64,
		.word_size = 8,
		.program_counter = 32,
		.stack_pointer = 31,
		.link = 30,
		.code_address_mask = BITS(0, 47),
		/* The frame record may lie anywhere in its frame. */
		.chain = { CHAIN_FRAME_POINTER, 29, 0, 8, false, 0 },
		.runs = { { 0, 0, 32 } },
	},
	{
		.arch = ARCH_ARM,
		.word_size = 4,
		.program_counter = 15,
		.stack_pointer = 13,
		.link = 14,
		.code_address_mask = BITS(1, 31),
		/* Compilers, and Arm and Thumb code, each lay out frame records in their own way.
	         */
		.chain = { .kind = CHAIN_NONE },
		.runs = { { 0, 0, 16 } },
	},
	{
		.arch = ARCH_POWERPC,
		.word_size = 8,
		.program_counter = 32,
		.stack_pointer = 1,
		.link = 36,
		.code_address_mask = UINT64_MAX,
		.chain = { .kind = CHAIN_BACK, .return_offset = 16 },
		.runs = { { 0, 0, 32 }, { 65, 36, 1 } },
	},
	{
		.arch = ARCH_S390,
		.word_size = 8,
		.program_counter = 33,
		.stack_pointer = 15,
		.link = 14,
		.frame_address_bias = 160,
		.code_address_mask = UINT64_MAX,
		.chain = { .kind = CHAIN_BACK, .return_offset = 112 },
		.runs = { { 0, 0, 16 } },
	},
	{
		.arch = ARCH_RISCV,
		.word_size = 8,
		.program_counter = 0,
		.stack_pointer = 2,
		.link = 1,
		.code_address_mask = UINT64_MAX,
		.chain = { CHAIN_FRAME_POINTER, 8, -16, -8, true, 0 },
		.runs = { { 1, 1, 31 } },
	},
};

const struct unwind_abi *unwind_abi_find(enum arch arch, bool is_32_bit)
{
	if (arch == ARCH_ARM64 && is_32_bit)
		arch = ARCH_ARM;
	array_for_each(abi, abis)
		if (abi->arch == arch && (abi->word_size == 4) == is_32_bit)
			return abi;
	return NULL;
}

uint8_t unwind_abi_register(const struct unwind_abi *abi, uint64_t dwarf_number)
{
	for (const struct register_run *run = abi->runs; run->count; run++)
		if (dwarf_number - run->dwarf < run->count)
			return (uint8_t)(run->perf + dwarf_number - run->dwarf);
	return UNSAMPLED_REGISTER;
}
