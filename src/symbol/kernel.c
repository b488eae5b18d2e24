#include "symbol/kernel.h"

#include "symbol/build_id.h"
#include "symbol/cache.h"
#include "symbol/embedded.h"
#include "symbol/image.h"
#include "symbol/kallsyms.h"
#include "symbol/search.h"
#include <stdio.h>
#include <string.h>

static bool is_fatal(const struct pmukit_error *error)
{
	return error && pmukit_error_cause(error) == PMUKIT_NO_MEMORY;
}

static struct pmukit_error *open_kallsyms_at(struct symbol_store *store, const char *path)
{
	const char *reference = store->kernel ? store->kernel->contents->symbol_name : "";
	AUTO_POINTER(kallsyms_free) struct kallsyms *kallsyms = NULL;

	TRY_ALLOC(path);
	TRY(kallsyms_open(path, reference, &kallsyms));
	if (*reference && !kallsyms_reference_address(kallsyms))
		return error_new(PMUKIT_INVALID, "%s lacks %s, which tells where the kernel lay",
		                 path, reference);
	store->kallsyms = TAKE(kallsyms);
	return NULL;
}

/* Each recorder keeps a copy from the time of its first recording on each kernel. */
static struct pmukit_error *try_cached_kallsyms(struct symbol_store *store)
{
	char id[BUILD_ID_TEXT_SIZE];

	if (!store->kernel || !store->kernel->build_id.size)
		return NULL;
	build_id_format(&store->kernel->build_id, id);
	vector_for_each(cache, &store->caches) {
		const char *paths[] = {
			cache_path(&store->arena, *cache, &store->kernel->build_id,
			           CACHED_KALLSYMS),
			arena_printf(&store->arena, "%s/[kernel.kallsyms]/%s/kallsyms", *cache, id),
		};

		array_for_each(path, paths) {
			AUTO_POINTER(pmukit_error_free)
			struct pmukit_error *error = open_kallsyms_at(store, *path);

			if (!error || is_fatal(error))
				return TAKE(error);
		}
	}
	return NULL;
}

static struct pmukit_error *open_kallsyms(struct symbol_store *store)
{
	if (store->options.kallsyms)
		return open_kallsyms_at(store, store->options.kallsyms);
	if (store->kernel)
		TRY(store_complete_build_id(store, store->kernel));
	/* A copy from any boot has the kernel's own symbols, and is far quicker to read. */
	if (store->knows_kernel_address)
		TRY(try_cached_kallsyms(store));
	if (store->kallsyms) {
		store->may_open_live_kallsyms = recorded_kernel_is_running(store);
		return NULL;
	}

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *cause =
		recorded_kernel_is_running(store)
			? open_kallsyms_at(store, LIVE_KALLSYMS)
			: error_new(PMUKIT_INVALID,
	                            "the running kernel is not known to be the recorded one; give "
	                            "that one's symbols with --kallsyms or --vmlinux");

	if (cause && !store->knows_kernel_address)
		TRY(try_cached_kallsyms(store));
	return store->kallsyms ? NULL : TAKE(cause);
}

/* Afterwards the store has either the list or the reason why not. */
static struct pmukit_error *prepare_kallsyms(struct symbol_store *store)
{
	if (!store->has_tried_kallsyms)
		store->kallsyms_failure = open_kallsyms(store);
	store->has_tried_kallsyms = true;
	return is_fatal(store->kallsyms_failure) ? TAKE(store->kallsyms_failure) : NULL;
}

static struct pmukit_error *read_vmlinux(struct symbol_store *store, struct binary *kernel)
{
	struct binary_contents *contents = kernel->contents;
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *missing = search_files(store, kernel);

	/* A vmlinux is hundreds of megabytes, so it is fetched only if nothing else has the names.
	 */
	if (missing && !store->options.vmlinux) {
		TRY(prepare_kallsyms(store));
		if (!store->kallsyms)
			TRY(search_servers(store, kernel));
	}
	if (missing && !contents->found.loaded)
		return TAKE(missing);
	if (!contents->found.symbols)
		return error_new(PMUKIT_INVALID, "%s is stripped", contents->found.loaded);
	TRY(image_read_symbols(store, kernel, SYMBOLS_FOR_CODE, &contents->code));
	if (!*contents->symbol_name)
		return NULL;
	vector_for_each(entry, &contents->code.entries) {
		if (strcmp(entry->name, contents->symbol_name) == 0) {
			contents->reference_address = entry->start;
			return NULL;
		}
	}
	return error_new(PMUKIT_INVALID, "%s lacks %s, which tells where the kernel lay",
	                 contents->found.symbols, contents->symbol_name);
}

struct pmukit_error *kernel_prepare(struct symbol_store *store, struct binary *kernel)
{
	struct binary_contents *contents = kernel->contents;

	if (contents->has_searched)
		return NULL;
	contents->has_searched = true;
	if (!store->options.kallsyms) {
		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *error = read_vmlinux(store, kernel);

		if (!error)
			return NULL;
		contents->found = (struct found_files){ 0 };
		symbol_table_free(&contents->code);
		if (store->options.vmlinux || is_fatal(error))
			return store_warn_unusable(store, kernel, TAKE(error));
	}
	TRY(prepare_kallsyms(store));
	if (!store->kallsyms)
		return notices_add(&store->notices, NOTICE_MISSING_NAMES, NULL,
		                   "no symbols for %s: %s", kernel->name,
		                   pmukit_error_message(store->kallsyms_failure));
	contents->reference_address = kallsyms_reference_address(store->kallsyms);
	contents->uses_kallsyms = true;
	return NULL;
}

uint64_t kernel_address(const struct mapping *mapping, uint64_t address)
{
	uint64_t reference = mapping->binary->contents->reference_address;

	return reference && mapping->file_offset ? address - mapping->file_offset + reference
	                                         : address;
}

struct pmukit_error *kernel_locate(struct symbol_store *store, const struct mapping *mapping,
                                   uint64_t address, struct location *location)
{
	struct binary_contents *contents = mapping->binary->contents;

	TRY(kernel_prepare(store, mapping->binary));
	if (!contents->has_code && contents->reference_address && !mapping->file_offset)
		TRY(notices_add(&store->notices, NOTICE_DOUBTFUL_NAMES,
		                "record as root, or after sysctl kernel.kptr_restrict=0",
		                "kernel symbols are right only if they are from the recorded boot: "
		                "the kernel's address was hidden from the recorder"));
	contents->has_code = true;
	location->address = kernel_address(mapping, address);
	if (contents->uses_kallsyms)
		return kallsyms_find(store->kallsyms, location->address, &location->symbol);
	return symbol_table_find(&contents->code, location->address, &location->symbol);
}

bool running_module_differs(const struct binary *module)
{
	struct build_id running;
	char name[64];

	snprintf(name, sizeof(name), "%.*s", (int)strcspn(module->name + 1, "]"), module->name + 1);
	running_module_build_id(name, &running);
	return running.size && module->build_id.size &&
	       !build_id_equal(&running, &module->build_id);
}

static struct pmukit_error *read_module(struct symbol_store *store, const struct mapping *mapping)
{
	struct binary *module = mapping->binary;
	struct symbol_table *table = &module->contents->code;

	TRY(store_complete_build_id(store, module));
	TRY(prepare_kallsyms(store));
	if (store->may_open_live_kallsyms)
		pmukit_error_free(kallsyms_open(LIVE_KALLSYMS, "", &store->live_kallsyms));
	store->may_open_live_kallsyms = false;
	if (store->kallsyms && (store->options.kallsyms || !running_module_differs(module)))
		TRY(kallsyms_read_module(store->live_kallsyms ?: store->kallsyms, module->name,
		                         mapping->start, table));
	if (table->entries.count)
		return NULL;

	struct pmukit_error *error = search_files(store, module);

	if (error)
		return error_append(error, "; give the recorded boot's symbols with --kallsyms");
	return image_read_symbols(store, module, SYMBOLS_OF_MODULE, table);
}

struct pmukit_error *module_locate(struct symbol_store *store, const struct mapping *mapping,
                                   uint64_t address, struct location *location)
{
	struct binary_contents *contents = mapping->binary->contents;

	if (!contents->has_code) {
		struct pmukit_error *error = read_module(store, mapping);

		contents->has_code = true;
		if (error)
			TRY(store_warn_unusable(store, mapping->binary, error));
	}
	location->address = address - mapping->start;
	return symbol_table_find(&contents->code, location->address, &location->symbol);
}

void symbol_store_expect(struct symbol_store *store, struct binary *binary)
{
	if (binary->kind != BINARY_KERNEL || store->has_tried_kallsyms || store->options.kallsyms ||
	    store->options.vmlinux || embedded_has_kernel(store))
		return;
	store->kallsyms_failure = open_kallsyms(store);
	store->has_tried_kallsyms = true;
	if (store->kallsyms)
		kallsyms_read_ahead(store->kallsyms);
}
