/*
 * Source lines and inlined calls. Units are indexed by their own ranges, since clang and rustc
 * write no .debug_aranges, and a unit's functions are indexed when an address first falls in it.
 */
#include "base/text.h"
#include "symbol/dwarf_state.h"
#include <dwarf.h>

#define DEEPEST_NESTING 512

static struct pmukit_error *index_units(struct binary_debug *state)
{
	Dwarf *dwarf = binary_debug_dwarf(state);
	struct compile_unit unit = { 0 };
	Dwarf_CU *next = NULL;
	uint8_t type;

	state->has_indexed_units = true;
	while (dwarf && dwarf_get_units(dwarf, next, &next, NULL, &type, &unit.die, NULL) == 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		TRY(vector_push(&state->units, unit));
		TRY(range_index_add(&state->unit_ranges, &unit.die,
		                    (uint32_t)state->units.count - 1));
	}
	range_index_finish(&state->unit_ranges);
	return NULL;
}

static struct pmukit_error *index_scopes(struct compile_unit *unit, Dwarf_Die *parent,
                                         uint32_t enclosing, unsigned depth)
{
	Dwarf_Die die;

	if (depth > DEEPEST_NESTING || dwarf_child(parent, &die) != 0)
		return NULL;
	do {
		int tag = dwarf_tag(&die);
		uint32_t scope = enclosing;

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges))) {
			uint32_t caller = tag == DW_TAG_subprogram ? NO_RANGE : enclosing;
			size_t ranges = unit->scope_ranges.count;

			scope = (uint32_t)unit->scopes.count;
			TRY(vector_push(&unit->scopes,
			                (struct code_scope){ .die = die, .caller = caller }));
			TRY(range_index_add(&unit->scope_ranges, &die, scope));
			/* What was inlined into discarded code has addresses of other functions. */
			if (tag == DW_TAG_subprogram && unit->scope_ranges.count == ranges)
				continue;
		}
		TRY(index_scopes(unit, &die, scope, depth + 1));
	} while (dwarf_siblingof(&die, &die) == 0);
	return NULL;
}

static struct pmukit_error *index_unit(struct compile_unit *unit)
{
	Dwarf_Die split;
	uint8_t type;
	bool is_split =
		dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
		type == DW_UT_skeleton && split.addr;

	unit->is_indexed = true;
	TRY(index_scopes(unit, is_split ? &split : &unit->die, NO_RANGE, 0));
	range_index_finish(&unit->scope_ranges);
	return NULL;
}

static const char *string_attribute(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static struct pmukit_error *whole_path(struct debug_info *debug, struct compile_unit *unit,
                                       const char *file, const char **path)
{
	const char *folder =
		file && *file != '/' ? string_attribute(&unit->die, DW_AT_comp_dir) : NULL;
	AUTO_TEXT struct text joined = { 0 };
	uint32_t id;

	*path = file;
	/* A relative folder, as reproducible builds leave, is already in the name that libdw gives.
	 */
	if (!folder || *folder != '/')
		return NULL;
	text_printf(&joined, "%s/%s", folder, file);
	TRY(text_check(&joined));
	TRY(intern_add(&debug->paths, joined.data, joined.length, &id));
	*path = debug->paths.keys.items[id].bytes;
	return NULL;
}

static const char *function_name(struct debug_info *debug, Dwarf_Die *die)
{
	struct symbol symbol = { .raw_name = string_attribute(die, DW_AT_linkage_name)
		                                     ?: string_attribute(die,
		                                                         DW_AT_MIPS_linkage_name) };

	return symbol.raw_name ? symbol_name(debug->store, &symbol)
	                       : string_attribute(die, DW_AT_name);
}

static struct pmukit_error *describe_scope(struct debug_info *debug, struct compile_unit *unit,
                                           struct code_scope *scope)
{
	Dwarf_Word line, file;
	Dwarf_Files *files;
	Dwarf_Die root;

	scope->is_described = true;
	scope->function = function_name(debug, &scope->die);
	if (number_attribute(&scope->die, DW_AT_call_line, &line))
		scope->call_line = (unsigned)line;
	if (!number_attribute(&scope->die, DW_AT_call_file, &file) ||
	    dwarf_getsrcfiles(dwarf_diecu(&scope->die, &root, NULL, NULL), &files, NULL) != 0)
		return NULL;
	return whole_path(debug, unit, dwarf_filesrc(files, file, NULL, NULL), &scope->call_file);
}

static struct pmukit_error *frames_in_unit(struct debug_info *debug, struct compile_unit *unit,
                                           uint64_t address, struct source_frame_vector *frames)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	uint32_t next = range_index_find(&unit->scope_ranges, address);
	struct source_frame frame = { 0 };
	int line;

	if (row && dwarf_lineno(row, &line) == 0) {
		frame.line = (unsigned)line;
		TRY(whole_path(debug, unit, dwarf_linesrc(row, NULL, NULL), &frame.file));
	}
	if (next == NO_RANGE)
		return frame.file ? vector_push(frames, frame) : NULL;
	while (next != NO_RANGE) {
		struct code_scope *scope = &unit->scopes.items[next];

		if (!scope->is_described)
			TRY(describe_scope(debug, unit, scope));
		frame.function = scope->function;
		TRY(vector_push(frames, frame));
		frame = (struct source_frame){ .file = scope->call_file, .line = scope->call_line };
		next = scope->caller;
	}
	return NULL;
}

struct pmukit_error *debug_source_frames(struct debug_info *debug, struct binary *binary,
                                         uint64_t address, struct source_frame_vector *frames)
{
	struct binary_debug *state;

	TRY(binary_debug_of(debug, binary, &state));
	if (!state->has_indexed_units)
		TRY(index_units(state));

	uint32_t index = range_index_find(&state->unit_ranges, address);

	if (index == NO_RANGE)
		return NULL;

	struct compile_unit *unit = &state->units.items[index];

	if (!unit->is_indexed)
		TRY(index_unit(unit));
	return frames_in_unit(debug, unit, address, frames);
}
