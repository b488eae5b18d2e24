/* An ELF file, through all that reports ask of one. elf_image_seeds.sh builds the seeds. */
#include "fuzz.h"
#include "object/state.h"
#include "recovery/x86_result.h"
#include "recovery/x86_site.h"
#include "symbol/unwind_abi.h"
#include <sys/mman.h>

#define BASE UINT64_C(0x10000000)
#define STACK UINT64_C(0x70000000)
#define PROBES 48

struct subject {
	struct analysis analysis;
	struct object_store *objects;
	struct mapping mapping;
	struct loaded_image loaded;
	struct x86_image code;
};

static void subject_free(struct subject *subject)
{
	x86_image_free(&subject->code);
	object_store_free(subject->objects);
	debug_info_free(subject->analysis.debug);
	symbol_store_free(subject->analysis.symbols);
}

static const struct mapping *find_mapping(const void *context, uint64_t address, uint64_t *start,
                                          uint64_t *end)
{
	const struct mapping *mapping = context;

	*start = mapping->start;
	*end = mapping->end;
	return address >= mapping->start && address < mapping->end ? mapping : NULL;
}

/* Registers point into the stack, and its words into the code nearby. */
static void unwind_from(struct subject *subject, uint64_t address)
{
	const struct unwind_abi *abi = unwind_abi_find(elf_arch(subject->code.file.elf), false);
	struct recorded_event event = { .attr.sample_regs_user = UINT64_MAX };
	AUTO_VECTOR struct address_vector frames = { 0 };
	uint64_t registers[REGISTER_LIMIT], stack[32];
	struct sample sample = { .event = &event,
		                 .registers = registers,
		                 .register_abi = PERF_SAMPLE_REGS_ABI_64,
		                 .stack = (const uint8_t *)stack,
		                 .stack_size = sizeof(stack) };
	bool whole;

	if (!abi)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		registers[i] = i == abi->program_counter ? address : STACK + 8 * (i % 7);
	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		stack[i] = address + 3 * i;
	REQUIRE(succeeded(debug_unwind(subject->analysis.debug, &sample, find_mapping,
	                               &subject->mapping, 4, &frames, &whole)));
}

static void decode(const struct x86_image *code, const struct location *location)
{
	static const uint64_t registers[X86_REGISTERS] = { STACK, 1, 2, STACK, STACK };
	AUTO(x86_function_free) struct x86_function function = { 0 };
	AUTO(x86_site_free) struct x86_site site = { 0 };
	struct recovered_access access;
	uint64_t start, size;

	if (!x86_image_function(code, location->address, &start, &size)) {
		if (!location->symbol)
			return;
		start = location->symbol->start;
		size = location->symbol->size;
	}
	REQUIRE(succeeded(x86_function_decode(&function, code, start, size)));
	REQUIRE(succeeded(x86_site_plan(&site, &function, location->address)));
	REQUIRE(succeeded(
		x86_follow_result(&function, code, location->address, &(struct call_result){ 0 })));
	x86_site_apply(&site, location->address, registers, &access);
	REQUIRE((access.outcome == RECOVERED_UNKNOWN) == (access.why_unknown != NULL));
}

static void name_fields(struct subject *subject, struct data_type *type)
{
	struct type_field field;

	for (uint64_t offset = 0; type && offset < 96; offset += 4)
		REQUIRE(succeeded(field_at(&subject->objects->fields, type, "v", offset, &field)));
}

static void probe_code(struct subject *subject, uint64_t address)
{
	struct symbol_store *symbols = subject->analysis.symbols;
	AUTO_VECTOR struct source_frame_vector frames = { 0 };
	struct data_image *image = subject->loaded.image;
	struct data_type *type = NULL;
	struct location location;

	REQUIRE(succeeded(locate_code(symbols, &subject->mapping, address, &location)));
	if (location.symbol) {
		REQUIRE(location.address - location.symbol->start < location.symbol->size);
		REQUIRE(strlen(symbol_name(symbols, location.symbol)) < SIZE_MAX);
	}
	succeeded(debug_source_frames(subject->analysis.debug, subject->mapping.binary,
	                              location.address, &frames));
	vector_for_each(frame, &frames)
		REQUIRE(strlen(frame->function ?: "") + strlen(frame->file ?: "") < SIZE_MAX);
	unwind_from(subject, address);
	decode(&subject->code, &location);
	if (image &&
	    succeeded(type_in_register(subject->objects, image, location.address, 8, 5, &type)))
		name_fields(subject, type);
	if (image && address % 4 == 0 &&
	    succeeded(type_of_result(subject->objects, image, location.address, &type)))
		name_fields(subject, type);
}

static void probe_variables(struct subject *subject)
{
	struct data_image *image = subject->loaded.image;
	struct address_region region = { .below = subject->loaded };

	if (!image || !succeeded(image_read_variables(subject->objects, image)))
		return;
	vector_for_each(variable, &image->variables.fixed) {
		struct recovered_access access = { .address = subject->loaded.bias +
			                                      variable->address };
		struct data_place place = { 0 };
		struct data_type *type;

		REQUIRE(succeeded(find_global(subject->objects, &region, &access, &place)));
		REQUIRE(succeeded(type_of(&subject->objects->fields.types, &variable->die, &type)));
		name_fields(subject, type);
	}
}

static void probe_sections(struct subject *subject)
{
	Elf *elf = subject->code.file.elf;
	size_t left = PROBES;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);)
		for (uint64_t at = 0;
		     header.sh_flags & SHF_EXECINSTR && at < header.sh_size && left;
		     at += 5 + header.sh_size / PROBES, left--)
			probe_code(subject, BASE + header.sh_offset + at);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct recording_header header = { .path = "", .hostname = "" };
	/* It is also its own package of split DWARF. */
	fuzz_file("image.ko.xz.dwp", data, size);

	/* A name with ".ko." in it may also be compressed. */
	struct task_record file = { .name = fuzz_file("image.ko.xz", data, size) };
	struct symbol_options options = { .build_id_dir = fuzz_folder() };
	AUTO(subject_free)
	struct subject subject = { .analysis.header = &header,
		                   .mapping = { BASE, BASE + (1 << 20),
		                                .protection = PROT_READ | PROT_EXEC } };
	struct analysis *analysis = &subject.analysis;

	REQUIRE(succeeded(symbol_store_create(&header, &options, &analysis->symbols)));
	REQUIRE(succeeded(debug_info_create(analysis->symbols, &header, &analysis->debug)));
	REQUIRE(succeeded(object_store_create(analysis, NULL, false, &subject.objects)));
	REQUIRE(succeeded(symbol_store_binary(analysis->symbols, &file, &subject.mapping.binary)));
	REQUIRE(succeeded(image_loaded_at(subject.objects, &subject.mapping, &subject.loaded)));
	REQUIRE(succeeded(binary_open(analysis->symbols, subject.mapping.binary, PART_LOADED,
	                              &subject.code.file)));
	REQUIRE(succeeded(x86_image_read(&subject.code)));
	probe_sections(&subject);
	probe_variables(&subject);
	return 0;
}
