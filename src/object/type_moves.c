#include "object/type_moves.h"

#include <gelf.h>

bool move_result_register(Elf *elf, unsigned *number)
{
	static const struct result_register {
		uint16_t machine, number;
	} registers[] = {
		{ EM_X86_64, 0 }, { EM_386, 0 }, { EM_AARCH64, 0 }, { EM_ARM, 0 },
		{ EM_PPC64, 3 },  { EM_PPC, 3 }, { EM_S390, 2 },    { EM_RISCV, 10 },
	};
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return false;
	array_for_each(known, registers) {
		if (known->machine == header.e_machine) {
			*number = known->number;
			return true;
		}
	}
	return false;
}

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>

/* rax, rdx, rcx, rsi, rdi and r8 to r11. */
#define CALLER_SAVED (BITS(0, 2) | BITS(4, 5) | BITS(8, 11))

static bool dwarf_register(ZydisRegister name, unsigned *number)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return false;
	*number = numbers[whole - ZYDIS_REGISTER_RAX];
	return true;
}

static struct move_operand read_operand(const ZydisDecodedOperand *operand, uint64_t next)
{
	struct move_operand read = { .kind = OPERAND_OTHER };

	if (operand->size != 64)
		return read;
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    dwarf_register(operand->reg.value, &read.number))
		read.kind = OPERAND_REGISTER;
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
	    operand->mem.index != ZYDIS_REGISTER_NONE ||
	    operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
		return read;
	read.offset = (uint64_t)operand->mem.disp.value;
	read.kind =
		dwarf_register(operand->mem.base, &read.number) ? OPERAND_RELATIVE : OPERAND_FIXED;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		read.offset += next;
	return read;
}

static Elf_Data *read_code(Elf *elf, uint64_t address)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		uint64_t offset = address - header.p_vaddr;

		if (header.p_type == PT_LOAD && offset < header.p_filesz)
			return elf_getdata_rawchunk(
				elf, (int64_t)(header.p_offset + offset),
				MIN(header.p_filesz - offset, ZYDIS_MAX_INSTRUCTION_LENGTH),
				ELF_T_BYTE);
	}
	return NULL;
}

bool move_decode(Elf *elf, uint64_t address, struct move *move)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisDecoder decoder;
	GElf_Ehdr header;
	unsigned number;

	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_X86_64)
		return false;

	Elf_Data *code = read_code(elf, address);

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!code || ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code->d_buf, code->d_size,
	                                                &instruction, operands)))
		return false;
	*move = (struct move){ .length = instruction.length };
	for (unsigned i = 0; i < instruction.operand_count; i++)
		if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    dwarf_register(operands[i].reg.value, &number))
			move->overwritten |= BIT(number);
	if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV) {
		move->kind = MOVE_COPY;
		move->to = read_operand(&operands[0], address + move->length);
		move->from = read_operand(&operands[1], address + move->length);
	} else if (instruction.meta.category == ZYDIS_CATEGORY_CALL) {
		move->kind = MOVE_CALL;
		move->overwritten = CALLER_SAVED;
	} else if (instruction.meta.category == ZYDIS_CATEGORY_COND_BR) {
		move->kind = MOVE_BRANCH;
	}
	return instruction.meta.category != ZYDIS_CATEGORY_RET &&
	       instruction.meta.category != ZYDIS_CATEGORY_UNCOND_BR &&
	       instruction.mnemonic != ZYDIS_MNEMONIC_UD2 &&
	       instruction.mnemonic != ZYDIS_MNEMONIC_INT3;
}
#else
bool move_decode(Elf *elf, uint64_t address, struct move *move)
{
	(void)elf, (void)address, (void)move;
	return false;
}
#endif
