#include "symbol/function_code.h"

#include "symbol/embedded.h"
#include "symbol/jit.h"
#include "symbol/kernel.h"

static struct pmukit_error *read_from_elf(Elf *elf, uint64_t start, uint64_t size,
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
		uint64_t offset = start - segment.p_vaddr;

		if (segment.p_type != PT_LOAD || offset >= segment.p_filesz)
			continue;

		Elf_Data *data =
			elf_getdata_rawchunk(elf, (int64_t)(segment.p_offset + offset),
		                             MIN(size, segment.p_filesz - offset), ELF_T_BYTE);

		if (data)
			text_add_bytes(&code->bytes, data->d_buf, data->d_size);
		break;
	}
	return text_check(&code->bytes);
}

void code_reader_close(struct code_reader *reader)
{
	elf_file_close(&reader->file);
}

static struct pmukit_error *open_code(struct code_reader *reader)
{
	struct binary *binary = reader->binary;

	if (reader->is_open)
		return NULL;
	reader->is_open = true;
	TRY(binary_open(reader->store, binary, PART_LOADED, &reader->file));
	if (reader->file.elf && elf_has_code(reader->file.elf))
		return NULL;
	elf_file_close(&reader->file);
	if (binary->kind != BINARY_KERNEL && binary->kind != BINARY_MODULE)
		return NULL;

	struct pmukit_error *error =
		kernel_open_core(reader->store, binary, &reader->file, &reader->shift);

	if (error)
		elf_file_close(&reader->file);
	return error;
}

static struct pmukit_error *read_code(struct code_reader *reader, const struct symbol *symbol,
                                      struct function_code *code)
{
	if (reader->binary->kind == BINARY_JIT)
		return jit_read_code(reader->store, reader->binary, symbol, code);
	TRY(open_code(reader));
	return reader->file.elf ? read_from_elf(reader->file.elf, symbol->start + reader->shift,
	                                        symbol->size, code)
	                        : NULL;
}

static const char *fix_for(enum binary_kind kind)
{
	return kind == BINARY_KERNEL   ? "give its image with --vmlinux"
	       : kind == BINARY_MODULE ? "record with perf record --kcore"
	       : kind == BINARY_JIT    ? "only a jitdump has it"
	                               : "give the recorded file with --symfs";
}

struct pmukit_error *code_reader_read(struct code_reader *reader, const struct symbol *symbol,
                                      struct function_code *code)
{
	const struct binary *binary = reader->binary;
	bool is_embedded;

	if (binary->kind == BINARY_KERNEL_CODE)
		return error_new(PMUKIT_NOT_FOUND,
		                 "the code of BPF programs and trampolines is not recorded");
	if (symbol->size > LARGEST_FUNCTION)
		return error_new(PMUKIT_LIMIT, "it is past the limit of %d MiB",
		                 LARGEST_FUNCTION >> 20);
	code->address = symbol->start;
	TRY(embedded_read_code(reader->store, symbol, code, &is_embedded));
	if (is_embedded && !code->bytes.length)
		return error_new(PMUKIT_NOT_FOUND,
		                 "the code of %s was not at hand when its names were embedded",
		                 binary->name);

	struct pmukit_error *error = is_embedded ? NULL : read_code(reader, symbol, code);

	if (error) {
		error = error_wrap(error, "the code of %s cannot be read", binary->name);
		return error_append(error, "; %s", fix_for(binary->kind));
	}
	return code->bytes.length ? NULL
	                          : error_new(PMUKIT_NOT_FOUND, "the code of %s cannot be read; %s",
	                                      binary->name, fix_for(binary->kind));
}

struct pmukit_error *function_code_read(struct symbol_store *store, struct binary *binary,
                                        const struct symbol *symbol, struct function_code *code)
{
	AUTO(code_reader_close) struct code_reader reader = { .store = store, .binary = binary };

	return code_reader_read(&reader, symbol, code);
}
