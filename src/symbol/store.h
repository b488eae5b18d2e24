/* The inside of the symbol store, for the files of this folder. */
#pragma once

#include "base/intern.h"
#include "symbol/eh_frame.h"
#include "symbol/identity.h"
#include "symbol/table.h"

/* The kernel adds this to the path of a file that no longer has one. */
#define DELETED " (deleted)"

/* Where a binary's parts were found. Each is NULL if it was not. */
struct found_files {
	const char *loaded, *symbols, *dwarf;
	struct build_id build_id;
	struct build_id fingerprint; /* Of `loaded`, if it was checked by one. */
	bool is_in_doubt;            /* A notice says that it may not be the recorded file. */
};

/* What the recording says of a file, besides its build id. */
struct file_evidence {
	struct build_id fingerprint;
	bool is_noted; /* The recorder looked at this very mapping. With no result, it came late. */
	uint32_t path_id; /* In the store's `paths`, if the binary is known only by path and inode.
	                   */
	/* Its latest mapping, through which a running process still offers the file. */
	int32_t pid;
	uint64_t start, length;
};

/* Each part is read when it is first needed. */
struct binary_contents {
	bool has_searched, has_code, has_stubs, has_data, has_failed_to_open;
	const char *file_path; /* Where the recording says that the file is. */
	struct file_evidence evidence;
	struct found_files found;
	struct segment_vector segments;
	struct symbol_table code, stub_sections, stubs, data;
	struct jit_process *jit;
	bool has_checked_format, is_other_than_elf;
	struct function_bounds_vector bounds;
	bool has_bounds, has_other_stubs, has_restored_offsets, has_asked_for_debug_file;

	/* The kernel's reference symbol, or the one symbol of a BPF program. */
	const char *symbol_name;
	uint64_t reference_address; /* In the kernel's own addresses. */
	uint64_t module_start;
	bool uses_kallsyms;
	int32_t jit_pid;
};

struct path_use {
	uint64_t first_inode;
	bool has_several_inodes;
};

struct symbol_store {
	const struct recording_header *header;
	struct symbol_options options; /* `symfs` is "" if there is none. */
	struct string_vector caches;   /* Folders in the layout of perf's ~/.debug. */

	struct intern_table binary_keys;
	VECTOR(struct binary *) binaries;
	/* The header's files so far, by the name under which a mapping asks for them. */
	struct intern_table file_keys;
	VECTOR(struct recorded_file) files;
	size_t files_seen;
	bool has_notes;
	struct intern_table paths;
	VECTOR(struct path_use) path_uses; /* By the id in `paths`. */
	VECTOR(int) pinned;                /* Files that only a running process could offer. */

	struct embedded *embedded; /* NULL if the recording has no names of its own. */
	struct binary *kernel;
	struct kallsyms *kallsyms;
	struct kallsyms *live_kallsyms; /* For modules, if the other is a copy. */
	bool knows_kernel_address, may_open_live_kallsyms;
	bool has_tried_kallsyms;
	struct pmukit_error *kallsyms_failure;
	void *vdso;
	size_t vdso_size;

	struct debuginfod *debuginfod;
	struct notices notices;
	bool has_warned_unchecked;
	struct arena arena;
};

/* Gives the binary the header's build id if it has none: in a pipe, that may come late. */
MUST_CHECK struct pmukit_error *store_complete_build_id(struct symbol_store *store,
                                                        struct binary *binary);
/* Takes in the build ids and notes that have arrived. */
MUST_CHECK struct pmukit_error *store_index_files(struct symbol_store *store);
/* NULL if the recorder made no such note. */
const struct build_id *store_find_note(const struct symbol_store *store, struct note_key key);
/* Takes over a descriptor from live_process.h, and gives a path to it. NULL if it cannot. */
const char *store_keep_pinned(struct symbol_store *store, int fd);
/* Consumes `cause`, and returns it only if it is a want of memory. */
MUST_CHECK struct pmukit_error *store_warn_unusable(struct symbol_store *store,
                                                    const struct binary *binary,
                                                    struct pmukit_error *cause);
