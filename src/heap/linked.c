#include "heap/linked.h"

#include "base/installed.h"
#include "base/scan.h"
#include "base/text.h"
#include <dwarf.h>

#define FRAME_POINTER 6
#define STACK_POINTER 7
#define WORD sizeof(uint64_t)

struct linked_rule {
	uint64_t frame_size; /* 0 ends the stack. */
	uint64_t saved_frame_pointer;
	bool uses_frame_pointer;
};

static const struct known_function {
	const char *name;
	enum allocator_role role;
} known_functions[] = {
	// clang-format off
	{ "malloc", ROLE_SIZE_FIRST }, { "mallocx", ROLE_SIZE_FIRST }, { "zalloc", ROLE_SIZE_FIRST },
	{ "malloc_aligned", ROLE_SIZE_FIRST }, { "zalloc_aligned", ROLE_SIZE_FIRST },
	{ "_Znwm", ROLE_SIZE_FIRST }, { "_Znam", ROLE_SIZE_FIRST },
	{ "aligned_alloc", ROLE_SIZE_SECOND }, { "calloc", ROLE_SIZE_PRODUCT },
	{ "realloc", ROLE_RESIZE }, { "rallocx", ROLE_RESIZE }, { "realloc_aligned", ROLE_RESIZE },
	{ "free", ROLE_FREE }, { "dallocx", ROLE_FREE }, { "sdallocx", ROLE_FREE },
	{ "_ZdlPv", ROLE_FREE }, { "_ZdlPvm", ROLE_FREE }, { "_ZdaPv", ROLE_FREE },
	// clang-format on
};

void linked_allocator_free(struct linked_allocator *allocator)
{
	if (allocator->frames)
		dwarf_cfi_end(allocator->frames);
	elf_file_close(&allocator->file);
	vector_free(&allocator->functions);
	vector_free(&allocator->rules);
	intern_table_free(&allocator->rule_keys);
	free(allocator->path);
}

/* Without a prefix, "zalloc" and the like are a program's own wrappers. */
static const struct known_function *find_known(const char *name)
{
	static const char *const prefixes[] = { "je_", "_rjem_", "tc_", "mi_" };
	const char *rest = NULL;

	array_for_each(prefix, prefixes)
		rest = rest ?: skip_prefix(name, *prefix);
	array_for_each(known, known_functions)
		if (!strcmp(rest ?: name, known->name))
			return rest || !(*name == 'z' || has_suffix(name, "_aligned")) ? known
			                                                               : NULL;
	return NULL;
}

static struct pmukit_error *add_function(struct linked_allocator *allocator, const char *name,
                                         const GElf_Sym *symbol)
{
	const struct known_function *known = find_known(name);
	GElf_Shdr section;

	if (!known || !gelf_getshdr(elf_getscn(allocator->file.elf, symbol->st_shndx), &section))
		return NULL;
	vector_for_each(function, &allocator->functions)
		if (function->address == symbol->st_value)
			return NULL;
	return vector_push(
		&allocator->functions,
		(struct linked_function){ name, known->role, symbol->st_value,
	                                  symbol->st_value - section.sh_addr + section.sh_offset });
}

/* Operators alone are replacements that call malloc, which the preloaded library sees. */
static bool has_own_malloc(const struct linked_allocator *allocator)
{
	vector_for_each(function, &allocator->functions)
		if (strstr(function->name, "malloc") || skip_prefix(function->name, "tc_"))
			return true;
	return false;
}

struct pmukit_error *linked_allocator_find(struct linked_allocator *allocator, const char *command)
{
	GElf_Shdr header;
	GElf_Sym symbol;

	allocator->path = find_program(command);
	if (!allocator->path)
		return NULL;

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *unreadable = elf_file_open(allocator->path, &allocator->file);
	Elf *elf = allocator->file.elf;

	/* A static program does not load the library that follows its processes. */
	if (unreadable || elf_machine(elf) != EM_X86_64 ||
	    !elf_section_named(elf, ".interp", &header))
		return NULL;

	Elf_Scn *table = elf_section_of_type(elf, SHT_SYMTAB, &header)
	                         ?: elf_section_of_type(elf, SHT_DYNSYM, &header);
	Elf_Data *symbols = table ? elf_section_data(table) : NULL;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
			TRY(add_function(allocator,
			                 elf_strptr(elf, header.sh_link, symbol.st_name) ?: "",
			                 &symbol));
	if (has_own_malloc(allocator))
		allocator->frames = dwarf_getcfi_elf(elf);
	else
		allocator->functions.count = 0;
	return NULL;
}

static struct linked_rule read_rule(Dwarf_CFI *frames, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op room[3], *steps;
	size_t count;

	if (!frames || dwarf_cfi_addrframe(frames, address, &frame) != 0 ||
	    dwarf_frame_cfa(frame, &steps, &count) != 0 || count != 1 ||
	    steps->atom != DW_OP_bregx ||
	    (steps->number != FRAME_POINTER && steps->number != STACK_POINTER))
		return (struct linked_rule){ 0 };

	struct linked_rule rule = { steps->number2,
		                    .uses_frame_pointer = steps->number == FRAME_POINTER };

	if (dwarf_frame_register(frame, FRAME_POINTER, room, &steps, &count) == 0 && count == 2 &&
	    steps[1].atom == DW_OP_plus_uconst)
		rule.saved_frame_pointer = -steps[1].number;
	return rule;
}

/* 0 if that word was not copied. */
static uint64_t word_at(const struct entry_stack *stack, uint64_t address)
{
	uint64_t index = (address - stack->stack_pointer) / WORD;

	return index < stack->count ? stack->words[index] : 0;
}

struct pmukit_error *linked_allocator_unwind(struct linked_allocator *allocator,
                                             struct entry_stack stack,
                                             uint64_t frames[SPOOL_MOST_FRAMES])
{
	uint64_t top = stack.stack_pointer + WORD;

	for (size_t i = 0; i < SPOOL_MOST_FRAMES && (frames[i] = word_at(&stack, top - WORD));
	     i++) {
		uint64_t call = frames[i] - 1 - stack.bias;
		uint32_t id;

		TRY(intern_add(&allocator->rule_keys, &call, sizeof(call), &id));
		if (id == allocator->rules.count)
			TRY(vector_push(&allocator->rules, read_rule(allocator->frames, call)));

		const struct linked_rule *rule = &allocator->rules.items[id];

		if (!rule->frame_size)
			break;
		top = (rule->uses_frame_pointer ? stack.frame_pointer : top) + rule->frame_size;
		if (rule->saved_frame_pointer)
			stack.frame_pointer = word_at(&stack, top - rule->saved_frame_pointer);
	}
	return NULL;
}
