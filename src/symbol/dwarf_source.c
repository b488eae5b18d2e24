/*
 * Source lines and inlined calls. Units are indexed by their own ranges, since clang and rustc
 * write no .debug_aranges, and a unit's functions are indexed when an address first falls in it.
 */
#include "base/text.h"
#include "symbol/dwarf_state.h"
#include "symbol/dwarf_walk.h"
#include "symbol/embedded.h"
#include "symbol/jit.h"
#include "symbol/store.h"
#include <dwarf.h>

static struct pmukit_error *index_scopes(struct compile_unit *unit)
{
	uint32_t scopes[DEEPEST_DIE + 1] = { NO_RANGE }; /* The innermost at each depth. */
	struct die_walk walk;
	bool enters = true;

	unit->is_indexed = true;
	die_walk_start(&walk, &unit->contents);
	for (Dwarf_Die *die; (die = die_walk_next(&walk, enters));) {
		uint32_t enclosing = scopes[walk.depth] = scopes[walk.depth - 1];
		size_t ranges = unit->scope_ranges.count;
		int tag = dwarf_tag(die);

		enters = true;
		if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) ||
		    (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)))
			continue;
		scopes[walk.depth] = (uint32_t)unit->scopes.count;
		TRY(vector_push(&unit->scopes,
		                (struct code_scope){ .die = *die,
		                                     .caller = tag == DW_TAG_subprogram
		                                                       ? NO_RANGE
		                                                       : enclosing }));
		TRY(range_index_add(&unit->scope_ranges, die, scopes[walk.depth]));
		/* What was inlined into discarded code has addresses of other functions. */
		enters = tag != DW_TAG_subprogram || unit->scope_ranges.count > ranges;
	}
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
                                           uint64_t address, bool with_calls,
                                           struct source_frame_vector *frames)
{
	if (with_calls && !unit->is_indexed)
		TRY(index_scopes(unit));

	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	uint32_t next = with_calls ? range_index_find(&unit->scope_ranges, address) : NO_RANGE;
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

/* A table that cannot be used has had its warning with the symbols, or there were others. */
static struct pmukit_error *open_go_table(struct debug_info *debug, struct binary_debug *state)
{
	struct elf_file *file = &state->go_file;

	if (state->has_tried_go)
		return NULL;
	state->has_tried_go = true;
	TRY(binary_open(debug->store, state->binary, PART_LOADED, file));
	pmukit_error_free(go_table_open(file->elf, &state->go));
	if (!state->go.function_count) {
		elf_file_close(file);
		return NULL;
	}

	bool has_inlined = go_table_find_inline_trees(file->elf, &state->go);

	elf_file_detach(file);
	return has_inlined ? NULL
	                   : notices_add(&debug->store->notices, NOTICE_MISSING_NAMES,
	                                 "build it without -ldflags=-w",
	                                 "the inlined calls of %s cannot be read from Go's table",
	                                 state->binary->name);
}

static struct pmukit_error *find_frames(struct debug_info *debug, struct binary *binary,
                                        uint64_t address, bool with_calls,
                                        struct source_frame_vector *frames)
{
	struct binary_debug *state;
	bool is_embedded;

	TRY(embedded_source_frames(debug->store, binary, address, frames, &is_embedded));
	if (is_embedded)
		return NULL;
	if (binary->kind == BINARY_JIT)
		return jit_source_frames(debug->store, binary, address, frames);
	TRY(binary_debug_of(debug, binary, &state));
	TRY(binary_debug_list_units(debug, state));

	uint32_t index = range_index_find(&state->unit_ranges, address);

	if (index == NO_RANGE) {
		TRY(open_go_table(debug, state));
		return go_table_frames(&state->go, address, frames);
	}

	struct compile_unit *unit = &state->units.items[index];

	TRY(unit_find_contents(debug, state, unit));
	return frames_in_unit(debug, unit, address, with_calls, frames);
}

struct pmukit_error *debug_source_frames(struct debug_info *debug, struct binary *binary,
                                         uint64_t address, struct source_frame_vector *frames)
{
	return find_frames(debug, binary, address, true, frames);
}

struct pmukit_error *debug_source_line(struct debug_info *debug, struct binary *binary,
                                       uint64_t address, struct source_frame_vector *frames)
{
	return find_frames(debug, binary, address, false, frames);
}
