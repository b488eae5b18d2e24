#include "symbol/dwarf_state.h"
#include <dwarf.h>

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
	elf_file_close(&state->loaded);
	elf_file_close(&state->go_file);
	elf_file_close(&state->package);
	dwarf_file_close(&state->own);
	dwarf_file_close(&state->shared);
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
	intern_table_free(&debug->distinct_rules);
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
		(*slot)->binary = binary;
	}
	*state = *slot;
	return NULL;
}

struct pmukit_error *binary_debug_list_units(struct debug_info *debug, struct binary_debug *state)
{
	Dwarf_CU *next = NULL;
	Dwarf_Die die;
	uint8_t type;

	if (state->has_listed_units)
		return NULL;
	state->has_listed_units = true;
	TRY(binary_debug_open_dwarf(debug, state));
	while (dwarf_get_units(state->own.dwarf, next, &next, NULL, &type, &die, NULL) == 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton && type != DW_UT_partial)
			continue;
		TRY(vector_push(&state->units,
		                (struct compile_unit){ .die = die,
		                                       .contents = die,
		                                       .is_skeleton = type == DW_UT_skeleton }));
		TRY(range_index_add(&state->unit_ranges, &die, (uint32_t)state->units.count - 1));
	}
	range_index_finish(&state->unit_ranges);
	return NULL;
}

struct pmukit_error *debug_units(struct debug_info *debug, struct binary *binary,
                                 struct die_vector *roots)
{
	struct binary_debug *state;

	TRY(binary_debug_of(debug, binary, &state));
	TRY(binary_debug_list_units(debug, state));
	vector_for_each(unit, &state->units) {
		TRY(unit_find_contents(debug, state, unit));
		TRY(vector_push(roots, unit->contents));
	}
	return NULL;
}

struct pmukit_error *debug_eh_frame(struct debug_info *debug, struct binary *binary,
                                    Dwarf_CFI **frames)
{
	struct binary_debug *state;

	TRY(binary_debug_of(debug, binary, &state));
	if (!state->has_tried_eh_frame) {
		state->has_tried_eh_frame = true;
		TRY(binary_open(debug->store, binary, PART_LOADED, &state->loaded));
		/* Without the section, libdw reads the whole file, and libelf then leaks what it
		 * had. */
		if (!elf_nextscn(state->loaded.elf, NULL) ||
		    elf_section_named(state->loaded.elf, ".eh_frame", &(GElf_Shdr){ 0 }))
			state->eh_frame = dwarf_getcfi_elf(state->loaded.elf);
		elf_file_detach(&state->loaded);
	}
	*frames = state->eh_frame;
	return NULL;
}
