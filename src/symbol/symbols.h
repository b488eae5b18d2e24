/*
 * From an address in a recording to a name. Each binary is opened on first use, and only if its
 * build id agrees with the recording's. One thread at a time; what it returns lives as long as it.
 */
#pragma once

#include "perfdata/records.h"

struct symbol_store;

/* A file on its way from a debuginfod server. */
struct download {
	const char *part, *name; /* "debug file", "libc.so.6" */
	const char *url;         /* NULL until a server has said that it has the file. */
	uint64_t received, size; /* The size is 0 if it is not known. */
	bool is_over;
};

struct symbol_options {
	const char *symfs;    /* Look for files under this folder instead of under /. */
	const char *kallsyms; /* The recorded kernel's symbols. */
	const char *vmlinux;
	const char *build_id_dir; /* perf's cache; NULL means ~/.debug. */
	bool no_demangle;
	void (*watch_download)(void *context, const struct download *download); /* May be NULL. */
	void *download_context;
};

enum binary_kind {
	BINARY_FILE,
	BINARY_VDSO,
	BINARY_JIT,    /* Executable memory with no file: /tmp/perf-PID.map names it. */
	BINARY_MEMORY, /* [heap], [stack], //anon and the like. */
	BINARY_KERNEL,
	BINARY_MODULE,
	BINARY_KERNEL_CODE, /* A BPF program or a trampoline, which is one symbol. */
};

struct binary {
	uint32_t id; /* Dense, from 0. */
	enum binary_kind kind;
	const char *path; /* As perf script shows it: "/usr/lib/libc.so.6", "[kernel.kallsyms]". */
	const char *name; /* As perf report does: "libc.so.6", "[ext4]", "[JIT] tid 7". */
	struct build_id build_id;
	struct inode_id inode;            /* Zero if the file is known by a build id or the like. */
	bool is_shared_data;              /* Mapped so that other processes can share it. */
	bool is_stripped;                 /* A look-up found it to have only its exported names. */
	struct binary_contents *contents; /* The store's own. */
	_Atomic bool has_history;         /* See binary_changes_over_time(). */
};

/*
 * Whether an address may hold other code at another time, so that locate_code_at() needs the time.
 * It turns true when a JIT's process maps its jitdump. Any thread may ask.
 */
static inline bool binary_changes_over_time(const struct binary *binary)
{
	return binary->has_history;
}

/* Part of a binary in an address space. The kernel's `file_offset` is its reference's address. */
struct mapping {
	uint64_t start, end, file_offset;
	struct binary *binary;
	uint32_t protection;
};

struct symbol {
	uint64_t start, size; /* In the binary's own addresses. */
	const char *raw_name;
	const char *name; /* NULL until symbol_name() is asked. */
	bool is_unnamed;  /* Only its bounds are known, so its name is its address. */
	bool is_unsized;  /* It is taken to reach to the next one. */
};

struct location {
	/*
	 * In the binary's own addresses if it could be read; otherwise the offset in the file. Code
	 * from a jitdump has addresses that no other has, though it shared the real ones.
	 */
	uint64_t address;
	struct symbol *symbol; /* NULL if there is none. */
};

/* The header and the options' strings must outlive the store. Fails if an option names no file. */
MUST_CHECK struct pmukit_error *symbol_store_create(const struct recording_header *header,
                                                    const struct symbol_options *options,
                                                    struct symbol_store **store);
void symbol_store_free(struct symbol_store *store);
DEFINE_AUTO_POINTER(symbol_store_free, struct symbol_store)

/* For a TASK_MMAP or a TASK_KERNEL_SYMBOL. The same file gives the same binary.
 */
MUST_CHECK struct pmukit_error *symbol_store_binary(struct symbol_store *store,
                                                    const struct task_record *record,
                                                    struct binary **binary);

/* NULL if there is none with that id yet. */
const struct binary *symbol_store_binary_at(const struct symbol_store *store, size_t id);

/* Its code is going to be looked up. What is slow to read may be read meanwhile, on another thread.
 */
void symbol_store_expect(struct symbol_store *store, struct binary *binary);

/* These fail only for want of memory: a binary that cannot be used adds a warning instead. */
MUST_CHECK struct pmukit_error *locate_code_at(struct symbol_store *store,
                                               const struct mapping *mapping, uint64_t address,
                                               uint64_t time, struct location *location);

#define UNKNOWN_TIME UINT64_MAX

/* Where the code changed over time, this gives the last, and a notice that it may be wrong. */
static inline MUST_CHECK struct pmukit_error *locate_code(struct symbol_store *store,
                                                          const struct mapping *mapping,
                                                          uint64_t address,
                                                          struct location *location)
{
	return locate_code_at(store, mapping, address, UNKNOWN_TIME, location);
}

/*
 * Finds a global or static variable. `mapping` is any mapping of the binary, best that of its code.
 * The address may lie outside it, as .bss does.
 */
MUST_CHECK struct pmukit_error *locate_data(struct symbol_store *store,
                                            const struct mapping *mapping, uint64_t address,
                                            struct location *location);
/* Demangled on first use. */
const char *symbol_name(struct symbol_store *store, struct symbol *symbol);

/* Lines for the user, each with its fix: files that are missing, rebuilt, or hidden from them. */
const struct notices *symbol_store_notices(struct symbol_store *store);

enum binary_part {
	PART_LOADED, /* What was mapped, with its code and .eh_frame. */
	PART_DWARF,  /* With the .debug_* sections: a separate file, or the same one. */
};

/*
 * Leaves `file` empty if the binary has no such part that can be used. Read what is needed, and
 * then close or detach it.
 */
struct elf_file;
MUST_CHECK struct pmukit_error *binary_open(struct symbol_store *store, struct binary *binary,
                                            enum binary_part part, struct elf_file *file);

struct segment {
	uint64_t offset, size, address, memory_size;
	uint32_t flags;
};

struct segment_vector VECTOR_OF(struct segment);

/* Those that a loader maps; none if the binary cannot be read. */
MUST_CHECK struct pmukit_error *binary_segments(struct symbol_store *store, struct binary *binary,
                                                const struct segment_vector **segments);
/* The `address` of locate_code(), without loading symbols. False if the binary cannot be read. */
bool mapping_binary_address(struct symbol_store *store, const struct mapping *mapping,
                            uint64_t address, uint64_t *binary_address);
