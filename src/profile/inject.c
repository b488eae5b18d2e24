#include "profile/inject.h"

#include "base/file.h"
#include "base/scan.h"
#include "perfdata/spool.h"
#include "profile/binaries.h"
#include "symbol/build_id.h"
#include "symbol/cache.h"
#include "symbol/search.h"

#define LARGEST_ID_LIST (16 << 20)

struct injection {
	const struct inject_options *options;
	struct notices *notices;
	struct analysis analysis, jit_analysis;
	struct amendments amendments;
	struct intern_table listed_paths, known_paths;
	VECTOR(struct build_id) known_ids; /* By the id in `known_paths`. */
	VECTOR(struct build_id) found_ids; /* By the binary's. */
	struct file_cache cache;
};

static void injection_free(struct injection *injection)
{
	cache_free(&injection->cache);
	vector_free(&injection->found_ids);
	vector_free(&injection->known_ids);
	intern_table_free(&injection->known_paths);
	intern_table_free(&injection->listed_paths);
	vector_free(&injection->amendments.files);
	vector_free(&injection->amendments.mappings);
	analysis_free(&injection->jit_analysis);
	analysis_free(&injection->analysis);
}

static struct pmukit_error *add_known_id(struct injection *injection, char *line)
{
	size_t digits = strspn(line, "0123456789abcdefABCDEF");
	const char *path = line + digits + strspn(line + digits, " \t");
	struct build_id id = { 0 };
	uint64_t byte;
	uint32_t index;

	if (!digits || digits % 2 || digits / 2 > MAX_BUILD_ID || path == line + digits)
		return error_new(PMUKIT_INVALID,
		                 "--known-build-ids takes pairs of a build id and a path, not '%s'",
		                 line);
	for (const char *at = line; at < line + digits; at += 2)
		if (parse_hex((char[]){ at[0], at[1], '\0' }, &byte))
			id.bytes[id.size++] = byte;
	TRY(intern_add(&injection->known_paths, path, strlen(path), &index));
	return index == injection->known_ids.count ? vector_push(&injection->known_ids, id) : NULL;
}

static struct pmukit_error *read_known_ids(struct injection *injection, const char *typed)
{
	const char *path = skip_prefix(typed, "file://");
	AUTO_TEXT struct text list = { 0 };

	if (path)
		TRY(file_read(path, LARGEST_ID_LIST, &list));
	text_add(&list, path ? "" : typed);
	TRY(text_check(&list));

	char *rest = list.data + byte_order_mark_length(list.data);

	for (char *line; (line = strsep(&rest, path ? "\n" : ","));)
		if (*trim(line))
			TRY(add_known_id(injection, trim(line)));
	return NULL;
}

/* As after a recording, the cache keeps the file through its next build. */
static struct pmukit_error *keep_file(struct injection *injection, const struct binary *binary,
                                      const struct build_id *id, int fd)
{
	struct file_cache *cache = &injection->cache;

	if (!cache->folder.length || fd < 0 || cache_refresh(cache, id, CACHED_ELF, 0))
		return NULL;

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = cache_add(cache, id, CACHED_ELF, fd, binary->path);

	return error ? notices_add(injection->notices, NOTICE_HINT, NULL, "%s is not cached: %s",
	                           binary->path, pmukit_error_message(error))
	             : NULL;
}

/* A build id vouches for a file in every later report, so one that is in doubt gets none. */
static struct pmukit_error *read_file_id(struct injection *injection, struct binary *binary,
                                         struct build_id *id)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(binary_open(injection->analysis.symbols, binary, PART_LOADED, &file));
	if (!file.elf)
		return NULL;
	if (binary->contents->found.is_in_doubt)
		return notices_add(injection->notices, NOTICE_MISSING_NAMES,
		                   "give --symfs or --known-build-ids",
		                   "%s gets no build id: it may not be the recorded file",
		                   binary->path);
	elf_find_build_id(file.elf, id);
	return id->size ? keep_file(injection, binary, id, file.fd) : NULL;
}

static struct pmukit_error *find_id(struct injection *injection, struct binary *binary,
                                    struct build_id *id)
{
	struct symbol_store *store = injection->analysis.symbols;
	uint32_t known;

	TRY(store_complete_build_id(store, binary));
	*id = binary->build_id;
	if (intern_find(&injection->known_paths, binary->path, strlen(binary->path), &known))
		*id = injection->known_ids.items[known];
	if (id->size)
		return NULL;
	if (binary->kind == BINARY_FILE)
		return read_file_id(injection, binary, id);
	if (binary->kind == BINARY_KERNEL && injection->options->symbols.vmlinux)
		return elf_read_build_id(injection->options->symbols.vmlinux, id);
	if (recording_is_from_another_host(store) || !recorded_kernel_is_running(store))
		return NULL;
	if (binary->kind == BINARY_KERNEL)
		running_kernel_build_id(id);
	if (binary->kind == BINARY_MODULE && *binary->name == '[') {
		AUTO_FREE char *name = strndup(binary->name + 1, strcspn(binary->name + 1, "]"));

		TRY_ALLOC(name);
		running_module_build_id(name, id);
	}
	return NULL;
}

static struct pmukit_error *list_file(struct injection *injection, struct recorded_file file)
{
	uint32_t index;

	TRY(intern_add(&injection->listed_paths, file.path, strlen(file.path), &index));
	if (intern_find(&injection->known_paths, file.path, strlen(file.path), &index))
		file.build_id = injection->known_ids.items[index];
	return vector_push(&injection->amendments.files, file);
}

static struct pmukit_error *add_binary(struct injection *injection, struct binary *binary)
{
	bool in_kernel = binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE;
	struct recorded_file file = { binary->path, .cpumode = in_kernel ? PERF_RECORD_MISC_KERNEL
		                                                         : PERF_RECORD_MISC_USER };
	uint32_t index;

	TRY(find_id(injection, binary, &file.build_id));
	while (injection->found_ids.count <= binary->id)
		TRY(vector_push(&injection->found_ids, (struct build_id){ 0 }));
	injection->found_ids.items[binary->id] = file.build_id;
	if (!file.build_id.size ||
	    intern_find(&injection->listed_paths, file.path, strlen(file.path), &index))
		return NULL;
	return list_file(injection, file);
}

static struct pmukit_error *identify(void *context, const struct task_record *mapping,
                                     struct build_id *id)
{
	struct injection *injection = context;
	struct binary *binary;

	TRY(symbol_store_binary(injection->analysis.symbols, mapping, &binary));
	if (binary->id < injection->found_ids.count)
		*id = injection->found_ids.items[binary->id];
	return NULL;
}

static struct pmukit_error *prune_cache(struct injection *injection)
{
	AUTO_VECTOR struct cache_entries removed = { 0 };

	return injection->cache.has_grown ? cache_prune(&injection->cache, injection->cache.limit,
	                                                &injection->analysis.arena, &removed)
	                                  : NULL;
}

static struct pmukit_error *gather_build_ids(struct injection *injection)
{
	const struct inject_options *options = injection->options;
	struct analysis *analysis = &injection->analysis;
	AUTO_VECTOR struct binary_vector binaries = { 0 };

	TRY(list_binaries(analysis, options->sampled_ids && !options->all_ids, &binaries));
	TRY(amend_check(analysis->recording));
	vector_for_each(file, &analysis->header->files)
		TRY(list_file(injection, *file));
	if (!options->sampled_ids && !options->all_ids)
		return NULL;
	if (options->symbols.build_id_dir || getenv("HOME"))
		TRY(cache_open(&injection->cache, options->symbols.build_id_dir));
	vector_for_each(binary, &binaries)
		TRY(add_binary(injection, *binary));
	pmukit_error_free(prune_cache(injection));
	/* Of all that is mapped, much is data, which is no loss. */
	return options->all_ids ? NULL
	                        : notices_add_all(injection->notices,
	                                          symbol_store_notices(analysis->symbols));
}

struct pmukit_error *inject_copy(const char *path, const struct inject_options *options, int fd,
                                 const char *name, struct notices *notices)
{
	AUTO(spooled_input_free) struct spooled_input input = { 0 };
	AUTO(injection_free)
	struct injection injection = { .options = options, .notices = notices };
	struct amendments *amendments = &injection.amendments;
	struct analysis *analysis = &injection.analysis;

	if (options->known_ids)
		TRY(read_known_ids(&injection, options->known_ids));
	TRY(spooled_input_open(&input, path));
	TRY(analysis_open(analysis, input.path, &options->symbols));
	TRY(gather_build_ids(&injection));
	TRY(notices_add_all(notices, &recording_totals(analysis->recording)->notices));
	if (analysis->header->trailer || analysis->header->kallsyms)
		TRY(notices_add(notices, NOTICE_SKIPPED_DATA, "run embed on the result",
		                "the names that were saved with the recording are left out"));
	if (options->jit_folder) {
		TRY(analysis_open(&injection.jit_analysis, input.path, &options->symbols));
		TRY(inject_jit_code(&injection.jit_analysis, options->jit_folder, amendments,
		                    notices));
	}
	amendments->event_names = analysis->event_names;
	amendments->identify = options->ids_in_mappings ? identify : NULL;
	amendments->context = &injection;
	return amend_recording(input.path, amendments, fd, name, options->as_stream);
}
