#include "recovery/x86_decode.h"

#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t end;
};

static int8_t register_number(ZydisRegister name)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return X86_NONE;
	return (int8_t)(whole - ZYDIS_REGISTER_RAX);
}

static struct x86_address address_of(const struct decoded *code, const ZydisDecodedOperand *operand)
{
	bool is_relative =
		operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;

	return (struct x86_address){
		.base = register_number(operand->mem.base),
		.index = register_number(operand->mem.index),
		.scale = operand->mem.scale,
		.is_relative = is_relative,
		.is_32_bit = code->info.address_width == 32,
		.displacement = (int64_t)((is_relative ? code->end : 0) + operand->mem.disp.value),
	};
}

static bool only_names_memory(const ZydisDecodedInstruction *info)
{
	return info->mnemonic == ZYDIS_MNEMONIC_NOP || info->mnemonic == ZYDIS_MNEMONIC_LEA ||
	       info->meta.category == ZYDIS_CATEGORY_PREFETCH ||
	       info->meta.category == ZYDIS_CATEGORY_PREFETCHWT1;
}

static const char *why_hidden(const struct decoded *code, const ZydisDecodedOperand *operand)
{
	if (operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS)
		return "thread-local data";
	if (operand->mem.type != ZYDIS_MEMOP_TYPE_MEM)
		return "a vector of addresses";
	switch (code->info.mnemonic) {
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		if (code->operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return NULL;
		__attribute__((fallthrough));
	case ZYDIS_MNEMONIC_XLAT:
	case ZYDIS_MNEMONIC_ENTER:
		return "an address beyond the operand";
	default:
		return NULL;
	}
}

static void add_access(const struct decoded *code, const ZydisDecodedOperand *operand,
                       struct x86_access *access)
{
	const ZydisDecodedInstruction *info = &code->info;

	access->address = address_of(code, operand);
	if (only_names_memory(info))
		return;
	access->why_hidden = access->kind == X86_NO_ACCESS ? why_hidden(code, operand)
	                                                   : "two addresses in one instruction";
	access->kind = access->why_hidden ? X86_HIDDEN_ACCESS : X86_ONE_ACCESS;
	access->size = operand->size / 8;
	access->reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
	access->writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	access->is_locked =
		info->attributes & ZYDIS_ATTRIB_HAS_LOCK || info->mnemonic == ZYDIS_MNEMONIC_XCHG;
	access->is_repeated = info->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
	                                          ZYDIS_ATTRIB_HAS_REPNE);
	/* Whatever pushes writes below the stack pointer. */
	if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && access->writes &&
	    access->address.base == X86_RSP)
		access->address.displacement = -(int64_t)access->size;
}

static struct x86_source constant(uint64_t value)
{
	return (struct x86_source){ .kind = X86_CONSTANT, .constant = value };
}

static struct x86_source source_of(const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return constant(operand->imm.value.u);
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
	    register_number(operand->reg.value) == X86_NONE ||
	    (operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH))
		return (struct x86_source){ .kind = X86_UNKNOWN_VALUE };
	return (struct x86_source){ .kind = X86_REGISTER,
		                    .number = register_number(operand->reg.value),
		                    .bits = operand->size };
}

static enum x86_operation operation_of(const ZydisDecodedInstruction *info)
{
	switch (info->mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
	case ZYDIS_MNEMONIC_MOVZX:
		return X86_MOVE;
	case ZYDIS_MNEMONIC_MOVSX:
	case ZYDIS_MNEMONIC_MOVSXD:
	case ZYDIS_MNEMONIC_CDQE:
		return X86_SIGN_EXTEND;
	case ZYDIS_MNEMONIC_LEA:
		return X86_LOAD_ADDRESS;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_INC:
		return X86_ADD;
	case ZYDIS_MNEMONIC_SUB:
	case ZYDIS_MNEMONIC_DEC:
		return X86_SUBTRACT;
	case ZYDIS_MNEMONIC_IMUL:
		return info->operand_count_visible > 1 ? X86_MULTIPLY : X86_OPAQUE;
	case ZYDIS_MNEMONIC_AND:
		return X86_AND;
	case ZYDIS_MNEMONIC_OR:
		return X86_OR;
	case ZYDIS_MNEMONIC_XOR:
		return X86_XOR;
	case ZYDIS_MNEMONIC_SHL:
	case ZYDIS_MNEMONIC_SHLX:
		return X86_SHIFT_LEFT;
	case ZYDIS_MNEMONIC_SHR:
	case ZYDIS_MNEMONIC_SHRX:
		return X86_SHIFT_RIGHT;
	case ZYDIS_MNEMONIC_SAR:
	case ZYDIS_MNEMONIC_SARX:
		return X86_SHIFT_RIGHT_SIGNED;
	default:
		return X86_OPAQUE;
	}
}

static struct x86_effect arithmetic_effect(const struct decoded *code)
{
	enum x86_operation operation = operation_of(&code->info);
	struct x86_source target = source_of(&code->operands[0]);
	bool is_step = code->info.mnemonic == ZYDIS_MNEMONIC_INC ||
	               code->info.mnemonic == ZYDIS_MNEMONIC_DEC;
	size_t left = code->info.operand_count_visible == 3;

	/* A narrower write keeps the rest of the register. */
	if (operation == X86_OPAQUE || target.kind != X86_REGISTER || target.bits < 32)
		return (struct x86_effect){ .operation = X86_OPAQUE };
	return (struct x86_effect){ operation, target.number, target.bits,
		                    source_of(&code->operands[left]),
		                    is_step ? constant(1) : source_of(&code->operands[left + 1]) };
}

/* Pushes, pops and single string instructions step their pointer. The ABI keeps strings upwards. */
static struct x86_effect effect_of(const struct decoded *code, const struct x86_access *access)
{
	ZydisInstructionCategory category = code->info.meta.category;
	struct x86_source first = source_of(&code->operands[0]);
	bool pops_stack_pointer = first.kind == X86_REGISTER && first.number == X86_RSP;
	bool steps = category == ZYDIS_CATEGORY_PUSH || category == ZYDIS_CATEGORY_STRINGOP ||
	             (category == ZYDIS_CATEGORY_POP && !pops_stack_pointer);

	if (!steps || access->kind != X86_ONE_ACCESS || access->is_repeated ||
	    access->address.is_32_bit)
		return arithmetic_effect(code);

	uint8_t pointer = access->address.base;

	return (struct x86_effect){ category == ZYDIS_CATEGORY_PUSH ? X86_SUBTRACT : X86_ADD,
		                    pointer,
		                    64,
		                    { .kind = X86_REGISTER, .number = pointer, .bits = 64 },
		                    constant(access->size) };
}

static enum x86_flow flow_of(const struct decoded *code)
{
	switch (code->info.meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
		return X86_BRANCH;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return code->operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? X86_JUMP
		                                                              : X86_INDIRECT_JUMP;
	case ZYDIS_CATEGORY_CALL:
	case ZYDIS_CATEGORY_SYSCALL:
	case ZYDIS_CATEGORY_INTERRUPT:
		return X86_CALL;
	case ZYDIS_CATEGORY_RET:
		return X86_STOP;
	default:
		return code->info.mnemonic == ZYDIS_MNEMONIC_UD2 ? X86_STOP : X86_NEXT;
	}
}

static void add_operand(const struct decoded *code, const ZydisDecodedOperand *operand,
                        struct x86_instruction *instruction)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		add_access(code, operand, &instruction->access);
		/* Zydis 4.0 does not list the pointers of cmps and scas as written. */
		if (code->info.meta.category == ZYDIS_CATEGORY_STRINGOP)
			instruction->written |= BIT(instruction->access.address.base & 15);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
		instruction->target = code->end + operand->imm.value.u;
	} else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
	           operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
		int8_t number = register_number(operand->reg.value);

		if (number != X86_NONE)
			instruction->written |= BIT(number);
	}
}

static int8_t copied_register(const struct decoded *code)
{
	ZydisMnemonic name = code->info.mnemonic;
	bool copies = name == ZYDIS_MNEMONIC_MOV || name == ZYDIS_MNEMONIC_MOVQ ||
	              name == ZYDIS_MNEMONIC_VMOVQ || name == ZYDIS_MNEMONIC_PINSRQ ||
	              name == ZYDIS_MNEMONIC_VPINSRQ || name == ZYDIS_MNEMONIC_XCHG ||
	              name == ZYDIS_MNEMONIC_CMPXCHG ||
	              code->info.meta.category == ZYDIS_CATEGORY_CMOV;

	for (size_t i = 1; copies && i < code->info.operand_count_visible; i++) {
		struct x86_source source = source_of(&code->operands[i]);

		if (source.kind == X86_REGISTER && source.bits == 64)
			return (int8_t)source.number;
	}
	return X86_NONE;
}

const char *x86_decoder_missing(void)
{
	return NULL;
}

bool x86_decode(const uint8_t *bytes, size_t size, uint64_t address,
                struct x86_instruction *instruction)
{
	ZydisDecoder decoder;
	struct decoded code;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &code.info, code.operands)))
		return false;
	code.end = address + code.info.length;
	*instruction = (struct x86_instruction){
		.address = address,
		.length = code.info.length,
		.flow = flow_of(&code),
		.copied = copied_register(&code),
		.is_padding = code.info.mnemonic == ZYDIS_MNEMONIC_NOP,
		.is_comparison = code.info.mnemonic == ZYDIS_MNEMONIC_CMP ||
		                 code.info.mnemonic == ZYDIS_MNEMONIC_TEST,
	};
	for (size_t i = 0; i < code.info.operand_count; i++)
		add_operand(&code, &code.operands[i], instruction);
	if (code.info.operand_count)
		instruction->effect = effect_of(&code, &instruction->access);
	return true;
}

#else

const char *x86_decoder_missing(void)
{
	return "pmukit was built without Zydis";
}

bool x86_decode(const uint8_t *bytes __attribute__((unused)), size_t size __attribute__((unused)),
                uint64_t address __attribute__((unused)),
                struct x86_instruction *instruction __attribute__((unused)))
{
	return false;
}

#endif
