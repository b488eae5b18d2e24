#include "symbol/function_code.h"

#include "symbol/elf_file.h"

static struct pmukit_error *read_from_elf(Elf *elf, const struct symbol *symbol,
                                          struct function_code *code)
{
	const char *identity = elf_getident(elf, NULL);
	size_t count = 0;
	GElf_Phdr segment;

	elf_getphdrnum(elf, &count);
	code->arch = elf_arch(elf);
	code->is_32_bit = identity[EI_CLASS] == ELFCLASS32;
	code->big_endian = identity[EI_DATA] == ELFDATA2MSB;
	for (size_t i = 0; i < count && gelf_getphdr(elf, (int)i, &segment); i++) {
		uint64_t offset = symbol->start - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || offset >= segment.p_filesz)
			continue;

		Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)(segment.p_offset + offset),
		                                      MIN(symbol->size, segment.p_filesz - offset),
		                                      ELF_T_BYTE);

		if (data)
			text_add_bytes(&code->bytes, data->d_buf, data->d_size);
		break;
	}
	return text_check(&code->bytes);
}

struct pmukit_error *function_code_read(struct symbol_store *store, struct binary *binary,
                                        const struct symbol *symbol, struct function_code *code)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	if (symbol->size > LARGEST_FUNCTION)
		return error_new(PMUKIT_LIMIT, "it is past the limit of %d MiB",
		                 LARGEST_FUNCTION >> 20);
	code->address = symbol->start;
	TRY(binary_open(store, binary, PART_LOADED, &file));
	if (file.elf && elf_has_code(file.elf))
		TRY(read_from_elf(file.elf, symbol, code));
	if (code->bytes.length)
		return NULL;
	return error_new(PMUKIT_NOT_FOUND, "the code of %s cannot be read; %s", binary->name,
	                 binary->kind == BINARY_KERNEL ? "give its image with --vmlinux"
	                 : binary->kind == BINARY_JIT  ? "only a jitdump has it"
	                                               : "give the recorded file with --symfs");
}
