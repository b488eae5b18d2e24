#include "annotate/disassemble.h"

#include "base/scan.h"
#include <dlfcn.h>
#include <stdio.h>
#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>
#endif
#ifdef HAVE_CAPSTONE
#include <capstone.h>
#endif

#define TEXT_OF(number) #number
#define CAPSTONE_LIBRARY(major) "libcapstone.so." TEXT_OF(major)

struct disassembler {
	const struct function_code *code;
	bool (*decode)(struct disassembler *, size_t offset, struct decoded_instruction *);
#ifdef HAVE_ZYDIS
	ZydisDecoder decoder;
	ZydisFormatter formatter;
#endif
#ifdef HAVE_CAPSTONE
	csh handle;
	__typeof__(cs_disasm) *disasm;
	__typeof__(cs_free) *free;
	__typeof__(cs_close) *close;
#endif
};

#ifdef HAVE_ZYDIS
static bool decode_x86(struct disassembler *disassembler, size_t offset,
                       struct decoded_instruction *result)
{
	const struct function_code *code = disassembler->code;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	uint64_t address = code->address + offset;

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&disassembler->decoder, code->bytes.data + offset,
	                                       code->bytes.length - offset, &decoded, operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(
		    &disassembler->formatter, &decoded, operands, decoded.operand_count_visible,
		    result->text, sizeof(result->text), address, NULL)))
		return false;
	result->size = decoded.length;
	result->never_falls_through = decoded.meta.category == ZYDIS_CATEGORY_RET ||
	                              decoded.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
	for (size_t i = 0; i < decoded.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &operands[i];
		bool is_target =
			operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative;
		ZyanU64 absolute;

		if ((is_target || (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		                   operand->mem.base == ZYDIS_REGISTER_RIP)) &&
		    ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded, operand, address, &absolute)))
			*(is_target ? &result->target : &result->data_address) = absolute;
	}
	return true;
}

static struct pmukit_error *start_zydis(struct disassembler *disassembler)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} style[] = {
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE },
	};
	bool is_32_bit = disassembler->code->is_32_bit;

	ZydisDecoderInit(&disassembler->decoder,
	                 is_32_bit ? ZYDIS_MACHINE_MODE_LEGACY_32 : ZYDIS_MACHINE_MODE_LONG_64,
	                 is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	ZydisFormatterInit(&disassembler->formatter, ZYDIS_FORMATTER_STYLE_ATT);
	array_for_each(each, style)
		ZydisFormatterSetProperty(&disassembler->formatter, each->property, each->value);
	disassembler->decode = decode_x86;
	return NULL;
}
#else
static struct pmukit_error *start_zydis(struct disassembler *disassembler)
{
	(void)disassembler;
	return error_new(PMUKIT_UNSUPPORTED,
	                 "this pmukit was built without Zydis, which decodes x86");
}
#endif

#ifdef HAVE_CAPSTONE
static bool is_one_of(const char *mnemonic, const char *const *words)
{
	while (*words && strcmp(*words, mnemonic) != 0)
		words++;
	return *words;
}

/* Capstone's groups differ between architectures and versions, so branches go by their mnemonics.
 */
static bool is_branch(enum arch arch, const char *mnemonic)
{
	static const char *const others[] = { "bic", "bics", "bfi", "bfm", "bfxil",
		                              "brk", "bif",  "bit", "bsl", NULL };

	if (arch == ARCH_S390)
		return *mnemonic == 'j' || skip_prefix(mnemonic, "br") ||
		       (*mnemonic == 'c' && strchr(mnemonic, 'j'));
	if (arch == ARCH_ARM64 && (skip_prefix(mnemonic, "cb") || skip_prefix(mnemonic, "tbz") ||
	                           skip_prefix(mnemonic, "tbnz")))
		return true;
	return *mnemonic == 'b' && !is_one_of(mnemonic, others);
}

static bool decode_other(struct disassembler *disassembler, size_t offset,
                         struct decoded_instruction *result)
{
	static const char *const endings[] = { "b", "br", "ret", "blr", "bctr", "j", "jg", NULL };
	const struct function_code *code = disassembler->code;
	cs_insn *decoded;

	if (!disassembler->disasm(disassembler->handle, (const uint8_t *)code->bytes.data + offset,
	                          code->bytes.length - offset, code->address + offset, 1, &decoded))
		return false;

	const char *last = strrchr(decoded->op_str, ' ') ?: decoded->op_str;

	result->size = decoded->size;
	snprintf(result->text, sizeof(result->text), "%.31s%s%.120s", decoded->mnemonic,
	         *decoded->op_str ? " " : "", decoded->op_str);
	/* On Arm, blr is a call. */
	result->never_falls_through =
		is_one_of(decoded->mnemonic, endings) &&
		!(code->arch == ARCH_ARM64 && !strcmp(decoded->mnemonic, "blr"));
	if (!is_branch(code->arch, decoded->mnemonic) ||
	    !parse_u64(last + strspn(last, " #"), &result->target))
		result->target = 0;
	disassembler->free(decoded, 1);
	return true;
}

/* It is loaded on first use: its tables take longer to relocate than many a report. */
static struct pmukit_error *start_capstone(struct disassembler *disassembler)
{
	const struct function_code *code = disassembler->code;
	void *library = dlopen(CAPSTONE_LIBRARY(CS_API_MAJOR), RTLD_NOW);
	__typeof__(cs_open) *open_capstone = library ? dlsym(library, "cs_open") : NULL;
	cs_arch arch = code->arch == ARCH_ARM64     ? CS_ARCH_ARM64
	               : code->arch == ARCH_POWERPC ? CS_ARCH_PPC
	                                            : CS_ARCH_SYSZ;
	/* Arm's instructions are little-endian whatever its data is. */
	cs_mode mode = (code->big_endian && arch != CS_ARCH_ARM64 ? CS_MODE_BIG_ENDIAN
	                                                          : CS_MODE_LITTLE_ENDIAN) |
	               (arch == CS_ARCH_PPC && !code->is_32_bit ? CS_MODE_64 : 0);

	if (!open_capstone || !(disassembler->disasm = dlsym(library, "cs_disasm")) ||
	    !(disassembler->free = dlsym(library, "cs_free")) ||
	    !(disassembler->close = dlsym(library, "cs_close")))
		return error_new(PMUKIT_UNSUPPORTED, "code for %s needs %s; install Capstone",
		                 arch_name(code->arch), CAPSTONE_LIBRARY(CS_API_MAJOR));
	if (open_capstone(arch, mode, &disassembler->handle) != CS_ERR_OK)
		return error_new(PMUKIT_UNSUPPORTED, "this Capstone does not decode %s",
		                 arch_name(code->arch));
	disassembler->decode = decode_other;
	return NULL;
}
#else
static struct pmukit_error *start_capstone(struct disassembler *disassembler)
{
	return error_new(PMUKIT_UNSUPPORTED,
	                 "this pmukit was built without Capstone, which decodes %s",
	                 arch_name(disassembler->code->arch));
}
#endif

struct pmukit_error *disassembler_create(const struct function_code *code,
                                         struct disassembler **disassembler)
{
	TRY_ALLOC(*disassembler = calloc(1, sizeof(**disassembler)));
	(*disassembler)->code = code;
	if (code->arch == ARCH_X86)
		return start_zydis(*disassembler);
	if (code->arch == ARCH_ARM64 || code->arch == ARCH_POWERPC || code->arch == ARCH_S390)
		return start_capstone(*disassembler);
	return error_new(PMUKIT_UNSUPPORTED, "pmukit decodes x86, arm64, POWER and IBM Z, not %s",
	                 arch_name(code->arch));
}

void disassembler_free(struct disassembler *disassembler)
{
#ifdef HAVE_CAPSTONE
	if (disassembler->handle)
		disassembler->close(&disassembler->handle);
#endif
	free(disassembler);
}

/* IBM Z's first two bits give the length, and POWER10 has prefixed instructions. */
static unsigned size_of_unknown(const struct function_code *code, const uint8_t *bytes, size_t left)
{
	static const uint8_t z_sizes[] = { 2, 4, 4, 6 };

	if (code->arch == ARCH_S390)
		return z_sizes[bytes[0] >> 6];
	if (code->arch == ARCH_POWERPC && left >= 4 && bytes[code->big_endian ? 0 : 3] >> 2 == 1)
		return 8;
	return code->arch == ARCH_X86 ? 1 : 4;
}

void disassemble(struct disassembler *disassembler, size_t offset,
                 struct decoded_instruction *instruction)
{
	const struct function_code *code = disassembler->code;
	const uint8_t *bytes = (const uint8_t *)code->bytes.data + offset;
	size_t left = code->bytes.length - offset;

	*instruction = (struct decoded_instruction){ 0 };
	if (disassembler->decode(disassembler, offset, instruction))
		return;
	instruction->size = MIN(size_of_unknown(code, bytes, left), left);

	char *at = stpcpy(instruction->text, ".byte");

	for (unsigned i = 0; i < instruction->size; i++)
		at += snprintf(at, sizeof(",0xff"), "%c0x%02x", i ? ',' : ' ', bytes[i]);
}
