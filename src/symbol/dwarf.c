#include "symbol/dwarf_state.h"
#include <gelf.h>

struct pmukit_error *debug_info_create(struct symbol_store *store,
                                       const struct recording_header *header,
                                       struct debug_info **debug)
{
	TRY_ALLOC(*debug = calloc(1, sizeof(**debug)));
	(*debug)->store = store;
	(*debug)->header = header;
	(*debug)->arch = header->arch;
	return NULL;
}

static void binary_debug_free(struct binary_debug *state)
{
	vector_for_each(unit, &state->units) {
		vector_free(&unit->scopes);
		vector_free(&unit->scope_ranges);
	}
	vector_free(&state->units);
	vector_free(&state->unit_ranges);
	dwarf_cfi_end(state->eh_frame);
	dwarf_end(state->dwarf);
}

void debug_info_free(struct debug_info *debug)
{
	if (!debug)
		return;
	vector_for_each(state, &debug->binaries)
		if (*state)
			binary_debug_free(*state);
	vector_free(&debug->binaries);
	intern_table_free(&debug->paths);
	intern_table_free(&debug->rule_keys);
	vector_free(&debug->rules);
	arena_free(&debug->arena);
	free(debug);
}

struct pmukit_error *binary_debug_of(struct debug_info *debug, struct binary *binary,
                                     struct binary_debug **state)
{
	while (debug->binaries.count <= binary->id)
		TRY(vector_push(&debug->binaries, NULL));

	struct binary_debug **slot = &debug->binaries.items[binary->id];

	if (!*slot) {
		TRY_ALLOC(*slot = ARENA_NEW(&debug->arena, struct binary_debug, 1));
		TRY(binary_open_files(debug->store, binary, &(*slot)->files));
	}
	*state = *slot;
	return NULL;
}

Dwarf *binary_debug_dwarf(struct binary_debug *state)
{
	Elf *elf = state->files.debug;
	GElf_Ehdr header;

	/* A kernel module's DWARF is not yet relocated, so it would give wrong answers. */
	if (!state->has_tried_dwarf && elf && gelf_getehdr(elf, &header) && header.e_type != ET_REL)
		state->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	state->has_tried_dwarf = true;
	return state->dwarf;
}

struct pmukit_error *debug_dwarf(struct debug_info *debug, struct binary *binary, Dwarf **dwarf)
{
	struct binary_debug *state;

	TRY(binary_debug_of(debug, binary, &state));
	*dwarf = binary_debug_dwarf(state);
	return NULL;
}
