/* Binaries, named as perf names them, and the warnings about them. */
#include "symbol/store.h"

#include "base/file.h"
#include "base/scan.h"
#include "symbol/debuginfod.h"
#include "symbol/demangle.h"
#include "symbol/embedded.h"
#include "symbol/jit.h"
#include "symbol/kallsyms.h"
#include "symbol/live_process.h"
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define KERNEL_NAME "[kernel.kallsyms]"

static struct pmukit_error *check_options(const struct symbol_options *options)
{
	const char *files[] = { options->kallsyms, options->vmlinux };
	struct stat status;

	array_for_each(path, files) {
		AUTO_CLOSE int fd = -1;

		if (*path)
			TRY(file_open_regular(*path, &fd));
	}
	if (!*options->symfs)
		return NULL;
	if (stat(options->symfs, &status) < 0)
		return error_system(errno, "cannot use --symfs %s", options->symfs);
	return S_ISDIR(status.st_mode)
	               ? NULL
	               : error_system(ENOTDIR, "cannot use --symfs %s", options->symfs);
}

static struct pmukit_error *list_caches(struct symbol_store *store)
{
	const char *parents[] = { store->options.symfs, getenv("HOME") };

	if (store->options.build_id_dir)
		return vector_push(&store->caches, store->options.build_id_dir);
	array_for_each(parent, parents) {
		if (!*parent || !**parent)
			continue;

		const char *cache = arena_printf(&store->arena, "%s/.debug", *parent);

		TRY_ALLOC(cache);
		TRY(vector_push(&store->caches, cache));
	}
	return NULL;
}

struct pmukit_error *symbol_store_create(const struct recording_header *header,
                                         const struct symbol_options *options,
                                         struct symbol_store **result)
{
	AUTO_POINTER(symbol_store_free) struct symbol_store *store = calloc(1, sizeof(*store));

	TRY_ALLOC(store);
	store->header = header;
	store->options = *options;
	if (!options->symfs)
		store->options.symfs = "";
	TRY(check_options(&store->options));
	TRY(list_caches(store));
	TRY(embedded_open(store));
	*result = TAKE(store);
	return NULL;
}

static void contents_free(struct binary_contents *contents)
{
	vector_free(&contents->segments);
	symbol_table_free(&contents->code);
	symbol_table_free(&contents->stub_sections);
	symbol_table_free(&contents->stubs);
	symbol_table_free(&contents->data);
	jit_process_free(contents->jit);
	vector_free(&contents->bounds);
}

void symbol_store_free(struct symbol_store *store)
{
	vector_for_each(binary, &store->binaries)
		contents_free((*binary)->contents);
	embedded_free(store->embedded);
	kallsyms_free_at(&store->kallsyms);
	kallsyms_free_at(&store->live_kallsyms);
	debuginfod_free(store->debuginfod);
	pmukit_error_free_at(&store->kallsyms_failure);
	vector_free(&store->caches);
	vector_free(&store->binaries);
	vector_free(&store->files);
	vector_for_each(fd, &store->pinned)
		close(*fd);
	vector_free(&store->pinned);
	vector_free(&store->path_uses);
	intern_table_free(&store->paths);
	notices_free(&store->notices);
	intern_table_free(&store->binary_keys);
	intern_table_free(&store->file_keys);
	arena_free(&store->arena);
	free(store);
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

/* NULL unless the path ends in ".ko", or ".ko.xz" or the like. */
static const char *module_suffix(const char *path)
{
	const char *suffix = strstr(last_part(path), ".ko");

	return suffix && (!suffix[3] || suffix[3] == '.') ? suffix : NULL;
}

static bool is_kernel_name(const char *path)
{
	return skip_prefix(path, "[kernel.kallsyms");
}

/* "/lib/modules/6.1/dm-mod.ko.xz" gives "[dm_mod]". */
static const char *module_name(struct arena *arena, const char *path)
{
	const char *file = last_part(path), *suffix = module_suffix(path);
	char *name = suffix ? arena_printf(arena, "[%.*s]", (int)(suffix - file), file)
	                    : arena_string(arena, file);

	for (char *dash = name; suffix && dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* The header may list the kernel and a module under another path than their mappings have. */
static const char *file_key(struct arena *arena, const struct recorded_file *file)
{
	if (file->cpumode != PERF_RECORD_MISC_KERNEL)
		return file->path;
	if (module_suffix(file->path))
		return module_name(arena, file->path);
	return is_kernel_name(file->path) || strstr(file->path, "vmlinu") ? KERNEL_NAME
	                                                                  : file->path;
}

struct pmukit_error *store_index_files(struct symbol_store *store)
{
	for (; store->files_seen < store->header->files.count; store->files_seen++) {
		const struct recorded_file *file = &store->header->files.items[store->files_seen];
		const char *key = file_key(&store->arena, file);
		uint32_t id;

		if (file->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
		    file->cpumode == PERF_RECORD_MISC_GUEST_USER)
			continue;
		TRY_ALLOC(key);
		store->has_notes |= file->cpumode == PERF_RECORD_MISC_CPUMODE_UNKNOWN;
		TRY(vector_reserve(&store->files, store->files.count + 1));
		TRY(intern_add(&store->file_keys, key, strlen(key), &id));
		if (id == store->files.count)
			TRY(vector_push(&store->files, *file));
		else if (file->cpumode == PERF_RECORD_MISC_CPUMODE_UNKNOWN)
			store->files.items[id] = *file; /* A later copy of a JIT's file. */
	}
	return NULL;
}

static const struct recorded_file *listed_file(const struct symbol_store *store,
                                               const struct binary *binary)
{
	const char *key = binary->kind == BINARY_KERNEL   ? KERNEL_NAME
	                  : binary->kind == BINARY_MODULE ? binary->name
	                                                  : binary->path;
	uint32_t id;

	return intern_find(&store->file_keys, key, strlen(key), &id) ? &store->files.items[id]
	                                                             : NULL;
}

struct pmukit_error *store_complete_build_id(struct symbol_store *store, struct binary *binary)
{
	TRY(store_index_files(store));

	const struct recorded_file *file = listed_file(store, binary);

	if (file && !binary->build_id.size && !binary->contents->evidence.is_noted)
		binary->build_id = file->build_id;
	return NULL;
}

const struct build_id *store_find_note(const struct symbol_store *store, struct note_key key)
{
	uint32_t id;

	return intern_find(&store->file_keys, key.text, strlen(key.text), &id)
	               ? &store->files.items[id].build_id
	               : NULL;
}

const char *store_keep_pinned(struct symbol_store *store, int fd)
{
	const char *path = arena_string(&store->arena, descriptor_path(fd).text);
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = vector_reserve(&store->pinned, store->pinned.count + 1);

	if (fd < 0)
		return NULL;
	if (error || !path || !descriptor_is_spare(fd)) {
		close(fd);
		return NULL;
	}
	store->pinned.items[store->pinned.count++] = fd;
	return path;
}

static bool is_anonymous(const struct task_record *record)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage",
		                                "[stack", "/SYSV",     "[heap]" };

	array_for_each(prefix, prefixes)
		if (skip_prefix(record->name, *prefix))
			return true;
	return record->flags & MAP_HUGETLB;
}

static enum binary_kind kind_of(const struct task_record *record)
{
	bool in_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;

	if (record->kind == TASK_KERNEL_SYMBOL)
		return BINARY_KERNEL_CODE;
	if (in_kernel && is_kernel_name(record->name))
		return BINARY_KERNEL;
	if (in_kernel)
		return record->name[0] == '/' || record->name[0] == '[' ? BINARY_MODULE
		                                                        : BINARY_KERNEL_CODE;
	if (is_anonymous(record))
		return record->protection & PROT_EXEC ? BINARY_JIT : BINARY_MEMORY;
	if (strcmp(record->name, "[vdso]") == 0)
		return BINARY_VDSO;
	return record->name[0] == '[' ? BINARY_MEMORY : BINARY_FILE;
}

/* What a driver maps is its own affair, and all anonymous inodes have one number. */
static bool is_shared_data(const struct task_record *record)
{
	const char *name = record->name;

	if (!(record->flags & MAP_SHARED) || record->protection & PROT_EXEC)
		return false;
	if (skip_prefix(name, "/dev/"))
		return has_suffix(name, DELETED) || skip_prefix(name, "/dev/shm/") ||
		       skip_prefix(name, "/dev/hugepages/");
	return (name[0] == '/' && name[1] != '/') || skip_prefix(name, "[anon_shmem:");
}

static void name_kernel(struct symbol_store *store, struct binary *binary)
{
	const struct recorded_file *listed = listed_file(store, binary);
	const char *reference = skip_prefix(binary->path, KERNEL_NAME);

	binary->contents->symbol_name = reference ? reference : "";
	binary->path = binary->contents->file_path = listed ? listed->path : KERNEL_NAME;
	if (store->options.vmlinux)
		binary->path = store->options.vmlinux;
	binary->name = strstr(binary->path, "vmlinux") ? "[kernel.vmlinux]" : KERNEL_NAME;
	store->kernel = binary;
}

/* perf shows a module's path only if the header lists it. */
static struct pmukit_error *name_module(struct symbol_store *store, struct binary *binary)
{
	TRY_ALLOC(binary->name = module_name(&store->arena, binary->path));

	const struct recorded_file *listed = listed_file(store, binary);

	binary->path = listed ? listed->path : binary->name;
	return NULL;
}

static struct pmukit_error *name_binary(struct symbol_store *store,
                                        const struct task_record *record, struct binary *binary)
{
	TRY_ALLOC(binary->path = arena_string(&store->arena, record->name));
	binary->name = last_part(binary->path);
	binary->contents->file_path = binary->path;
	if (binary->kind == BINARY_KERNEL) {
		name_kernel(store, binary);
		store->knows_kernel_address = record->file_offset && *binary->contents->symbol_name;
	} else if (binary->kind == BINARY_MODULE) {
		binary->contents->module_start = record->start;
		TRY(name_module(store, binary));
	} else if (binary->kind == BINARY_JIT) {
		binary->contents->jit_pid = record->pid;
		TRY_ALLOC(binary->path =
		                  arena_printf(&store->arena, "/tmp/perf-%d.map", record->pid));
		TRY_ALLOC(binary->name = arena_printf(&store->arena, "[JIT] tid %d", record->pid));
	} else if (binary->kind == BINARY_KERNEL_CODE) {
		binary->contents->symbol_name = binary->path;
		/* A second mapping of the kernel's entry code. */
		if (record->kind != TASK_KERNEL_SYMBOL)
			binary->path = binary->name = KERNEL_NAME;
	}
	return NULL;
}

/* perf lists build ids by path, which cannot be right for each of a path's files. */
static struct pmukit_error *count_path_use(struct symbol_store *store, struct binary *binary)
{
	uint32_t *id = &binary->contents->evidence.path_id;

	TRY(vector_reserve(&store->path_uses, store->path_uses.count + 1));
	TRY(intern_add(&store->paths, binary->path, strlen(binary->path), id));
	if (*id == store->path_uses.count)
		TRY(vector_push(&store->path_uses,
		                (struct path_use){ binary->inode.number, false }));

	struct path_use *use = &store->path_uses.items[*id];

	use->has_several_inodes |= use->first_inode != binary->inode.number;
	return NULL;
}

static struct pmukit_error *add_binary(struct symbol_store *store, const struct task_record *record,
                                       const struct binary *identity)
{
	struct binary *binary = arena_copy(&store->arena, identity, sizeof(*binary));

	TRY_ALLOC(binary);
	binary->id = store->binaries.count;
	TRY_ALLOC(binary->contents =
	                  arena_copy(&store->arena, identity->contents, sizeof(*binary->contents)));
	TRY(name_binary(store, record, binary));
	TRY(store_complete_build_id(store, binary));
	if (binary->kind == BINARY_FILE && binary->inode.number &&
	    !binary->contents->evidence.is_noted)
		TRY(count_path_use(store, binary));
	return vector_push(&store->binaries, binary);
}

/* A file that the recorder has identified needs its inode no more. */
static struct pmukit_error *identify(struct symbol_store *store, struct binary *binary)
{
	struct file_evidence *evidence = &binary->contents->evidence;

	TRY(store_index_files(store));

	const struct build_id *noted =
		store->has_notes && binary->inode.number && binary->kind == BINARY_FILE
			? store_find_note(store, note_of_inode(&binary->inode))
			: NULL;

	if (!noted)
		return store_complete_build_id(store, binary);
	evidence->is_noted = true;
	*(is_fingerprint(noted) ? &evidence->fingerprint : &binary->build_id) = *noted;
	if (noted->size && !binary->is_shared_data)
		binary->inode = (struct inode_id){ 0 };
	return NULL;
}

/* Each IPC namespace numbers its segments from 0. Only the generation tells them apart. */
static bool is_other_segment(const struct binary *known, const struct task_record *record)
{
	return skip_prefix(record->name, "/SYSV") && known->is_shared_data &&
	       known->inode.generation && record->inode.generation &&
	       known->inode.generation != record->inode.generation;
}

struct pmukit_error *symbol_store_binary(struct symbol_store *store,
                                         const struct task_record *record, struct binary **binary)
{
	struct binary_contents contents = { 0 };
	struct binary identity = { .kind = kind_of(record),
		                   .path = record->name,
		                   .name = record->name,
		                   .build_id = record->build_id,
		                   .inode = record->inode,
		                   .is_shared_data = is_shared_data(record),
		                   .contents = &contents };
	const struct build_id *fingerprint = &contents.evidence.fingerprint;
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	TRY(identify(store, &identity));
	text_add_char(&key, (char)identity.kind);
	text_add_char(&key, (char)identity.is_shared_data);
	if (identity.kind == BINARY_JIT) {
		text_add_bytes(&key, &record->pid, sizeof(record->pid));
	} else {
		text_add_bytes(&key, record->name, strlen(record->name) + 1);
		text_add_bytes(&key, identity.build_id.bytes, identity.build_id.size);
		text_add_bytes(&key, fingerprint->bytes, fingerprint->size);
		text_add_char(&key, (char)(contents.evidence.is_noted && identity.inode.number));
		/* The generation is left out: only the kernel's own records have it. */
		text_add_bytes(&key, &identity.inode, offsetof(struct inode_id, generation));
	}
	TRY(text_check(&key));
	TRY(intern_add(&store->binary_keys, key.data, key.length, &id));
	if (id < store->binaries.count && is_other_segment(store->binaries.items[id], record)) {
		text_add_bytes(&key, &record->inode.generation, sizeof(record->inode.generation));
		TRY(text_check(&key));
		TRY(intern_add(&store->binary_keys, key.data, key.length, &id));
	}
	if (id >= store->binaries.count)
		TRY(add_binary(store, record, &identity));
	*binary = store->binaries.items[id];

	struct file_evidence *evidence = &(*binary)->contents->evidence;

	evidence->pid = record->pid;
	evidence->start = record->start;
	evidence->length = record->length;
	return jit_see_mapping(store, record, binary);
}

const struct binary *symbol_store_binary_at(const struct symbol_store *store, size_t id)
{
	return id < store->binaries.count ? store->binaries.items[id] : NULL;
}

const char *symbol_name(struct symbol_store *store, struct symbol *symbol)
{
	if (symbol->name)
		return symbol->name;

	AUTO_FREE char *demangled = store->options.no_demangle ? NULL : demangle(symbol->raw_name);
	const char *kept = demangled ? arena_string(&store->arena, demangled) : NULL;

	return symbol->name = kept ? kept : symbol->raw_name;
}

const struct notices *symbol_store_notices(struct symbol_store *store)
{
	return &store->notices;
}

struct pmukit_error *store_warn_unusable(struct symbol_store *store, const struct binary *binary,
                                         struct pmukit_error *cause)
{
	if (pmukit_error_cause(cause) == PMUKIT_NO_MEMORY)
		return cause;

	AUTO_POINTER(pmukit_error_free) struct pmukit_error *owned = cause;

	return notices_add(&store->notices,
	                   pmukit_error_cause(owned) == PMUKIT_INVALID ? NOTICE_DOUBTFUL_NAMES
	                                                               : NOTICE_MISSING_NAMES,
	                   NULL, "no symbols for %s: %s", binary->name,
	                   pmukit_error_message(owned));
}
