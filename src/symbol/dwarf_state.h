/* What the parts of debug_info.h share. */
#pragma once

#include "base/intern.h"
#include "symbol/debug_info.h"
#include "symbol/dwarf_ranges.h"
#include "symbol/go_table.h"
#include <elfutils/libdw.h>

/* A function's own code, or one place where it was inlined. */
struct code_scope {
	Dwarf_Die die;
	uint32_t caller; /* The scope that it was inlined into, or NO_RANGE. */
	bool is_described;
	const char *function;
	const char *call_file;
	unsigned call_line;
};

struct compile_unit {
	Dwarf_Die die;
	Dwarf_Die contents; /* The same, or the unit in a .dwo file. */
	bool is_skeleton;   /* Its .dwo file has not been looked for yet. */
	bool is_indexed;
	VECTOR(struct code_scope) scopes;
	struct range_index scope_ranges;
};

struct dwarf_file {
	struct elf_file file; /* Detached. */
	Dwarf *dwarf;         /* NULL if there is none. */
};

/* Each part is read on first use. */
struct binary_debug {
	struct binary *binary;
	bool has_tried_dwarf, has_tried_eh_frame, has_listed_units;
	const char *real_path; /* Of the file with the DWARF, through any links. */
	struct dwarf_file own, shared;
	struct elf_file package; /* Of split DWARF. Detached. */
	const char *package_path;
	bool has_tried_packages, has_missed_split;
	struct elf_file loaded; /* Detached. */
	Dwarf_CFI *eh_frame;
	bool has_sought_debug_frame, has_debug_frame;
	VECTOR(struct compile_unit) units;
	struct range_index unit_ranges;
	bool has_tried_go;
	struct elf_file go_file; /* Detached. */
	struct go_table go;
};

struct debug_info {
	struct symbol_store *store;
	const struct recording_header *header;
	enum arch arch; /* The header's, or if that has none, the recorded code's. */
	VECTOR(struct binary_debug *) binaries; /* By id; NULL until it is used. */
	struct intern_table paths;
	struct intern_table rule_keys, distinct_rules;
	struct recent_rules *recent_rules;
	VECTOR(const struct frame_rules *) rules; /* By key; NULL where there are none. */
	struct arena arena;
};

MUST_CHECK struct pmukit_error *binary_debug_of(struct debug_info *debug, struct binary *binary,
                                                struct binary_debug **state);
MUST_CHECK struct pmukit_error *binary_debug_list_units(struct debug_info *debug,
                                                        struct binary_debug *state);

/* dwarf_files.c */
MUST_CHECK struct pmukit_error *binary_debug_open_dwarf(struct debug_info *debug,
                                                        struct binary_debug *state);
void dwarf_file_close(struct dwarf_file *file);
/* Before version 0.189, libdw gives out a string that runs past the end of its section. */
MUST_CHECK struct pmukit_error *dwarf_end_strings(struct arena *arena, Elf *elf);

/* dwarf_split.c */
MUST_CHECK struct pmukit_error *
unit_find_contents(struct debug_info *debug, struct binary_debug *state, struct compile_unit *unit);
