/*
 * A wrapper hands back a block whose size its caller chose, and makes no use of it. That is read
 * from its instructions, and from its return type where there is DWARF. A standard library keeps
 * the blocks of its containers, so it is known by where its source lies, or by its namespace.
 */
#include "object/call_sites.h"

#include "base/scan.h"
#include "base/text.h"
#include <inttypes.h>

#define LARGEST_HEADER 64
#define STACK_SEPARATOR " < "

enum return_kind {
	RETURNS_UNKNOWN,
	RETURNS_VOID_POINTER,
	RETURNS_BYTES,
	RETURNS_OTHER, /* No pointer, or one to a record. */
};

struct call_site {
	const struct data_object *object;
	const char *stack_text; /* With every function that is inlined there. */
	struct data_type *type;
	struct call_result result;
	enum return_kind returns;
	bool is_library;
	bool is_inlined; /* It is named by an inlined function, which is no wrapper. */
};

bool is_library_source(const char *path)
{
	static const char *const folders[] = { "/usr/include/", "/include/c++/",  "/lib/gcc/",
		                               "/lib/clang/",   "/rustc/",        "/rust/deps/",
		                               "/rustlib/src/", "/usr/src/rustc-" };

	array_for_each(folder, folders)
		if (path && strstr(path, *folder))
			return true;
	return false;
}

static bool is_library_symbol(struct symbol_store *symbols, const struct binary *binary,
                              struct symbol *symbol)
{
	static const char *const mangled[] = { "_ZNSt", "_ZNKSt", "_ZSt", "_ZNSs",
		                               "_ZN9__gnu_cxx" };
	static const char *const crates[] = { "alloc::", "core::", "std::", "hashbrown::",
		                              "__rustc::" };
	const char *name = symbol ? symbol_name(symbols, symbol) : "";

	array_for_each(prefix, mangled)
		if (symbol && skip_prefix(symbol->raw_name, *prefix))
			return true;
	array_for_each(prefix, crates)
		if (skip_prefix(name + (*name == '<'), *prefix))
			return true;
	return skip_prefix(binary->name, "libstdc++.") || skip_prefix(binary->name, "libc++.");
}

static struct pmukit_error *read_return_kind(struct object_store *store, Dwarf_Die *function,
                                             enum return_kind *kind)
{
	struct data_type *type, *target = NULL;

	TRY(type_of(&store->fields.types, function, &type));
	if (type && type->kind == TYPE_POINTER)
		TRY(type_of(&store->fields.types, &type->die, &target));
	*kind = !type || type->kind != TYPE_POINTER ? RETURNS_OTHER
	        : !target                           ? RETURNS_VOID_POINTER
	        : target->kind == TYPE_RECORD       ? RETURNS_OTHER
	        : target->size == 1                 ? RETURNS_BYTES
	                                            : RETURNS_UNKNOWN;
	return NULL;
}

static void write_frame(struct text *text, const struct source_frame *frame,
                        const struct binary *binary, uint64_t call)
{
	if (frame->function)
		text_printf(text, "%s (", frame->function);
	if (frame->file && frame->line)
		text_printf(text, "%s:%u", basename(frame->file), frame->line);
	else
		text_printf(text, "%s+0x%" PRIx64, binary->name, call + 1);
	if (frame->function)
		text_add_char(text, ')');
}

/* Returns in `*chosen` the innermost of the frames that is the program's own and no wrapper. */
static struct pmukit_error *choose_frame(struct object_store *store,
                                         const struct loaded_image *loaded, uint64_t call,
                                         const struct source_frame_vector *frames,
                                         struct call_site *site, size_t *chosen)
{
	AUTO_VECTOR struct die_vector functions = { 0 };

	if (loaded->image) {
		TRY(image_read_variables(store, loaded->image));
		TRY(functions_at(&loaded->image->variables, call, &functions));
	}
	for (*chosen = 0; *chosen + 1 < frames->count; ++*chosen) {
		enum return_kind returns = RETURNS_UNKNOWN;

		if (functions.count == frames->count)
			TRY(read_return_kind(store, vector_last(&functions) - *chosen, &returns));
		site->is_inlined = !is_library_source(frames->items[*chosen].file) &&
		                   returns != RETURNS_VOID_POINTER;
		if (site->is_inlined)
			return NULL;
	}
	return functions.count ? read_return_kind(store, functions.items, &site->returns) : NULL;
}

static struct pmukit_error *name_site(struct object_store *store, const struct loaded_image *loaded,
                                      const struct mapping *code, uint64_t call,
                                      struct call_site *site, struct text *name)
{
	AUTO_VECTOR struct source_frame_vector frames = { 0 };
	struct symbol_store *symbols = store->analysis->symbols;
	AUTO_TEXT struct text all = { 0 };
	struct location location;
	size_t chosen;

	TRY(locate_code(symbols, code, call, &location));
	TRY(debug_source_frames(store->analysis->debug, code->binary, location.address, &frames));
	if (!frames.count)
		TRY(vector_push(&frames, (struct source_frame){ 0 }));

	struct source_frame *outermost = vector_last(&frames);

	if (!outermost->function && location.symbol && !location.symbol->is_unnamed)
		outermost->function = symbol_name(symbols, location.symbol);
	TRY(choose_frame(store, loaded, location.address, &frames, site, &chosen));
	site->is_library =
		!site->is_inlined &&
		(outermost->file ? is_library_source(outermost->file)
	                         : is_library_symbol(symbols, code->binary, location.symbol));
	write_frame(name, &frames.items[chosen], code->binary, location.address);
	vector_for_each(frame, &frames) {
		text_separate(&all, STACK_SEPARATOR);
		write_frame(&all, frame, code->binary, location.address);
	}
	TRY(text_check(&all));
	TRY_ALLOC(site->stack_text = arena_string(&store->arena, text_string(&all)));
	return NULL;
}

static struct pmukit_error *describe_site(struct object_store *store, const struct mapping *code,
                                          uint64_t return_address, struct call_site *site)
{
	AUTO_TEXT struct text name = { 0 };
	struct loaded_image loaded;

	TRY(image_loaded_at(store, code, &loaded));
	text_add(&name, "heap: ");
	if (code) {
		TRY(name_site(store, &loaded, code, return_address - 1, site, &name));
	} else {
		TRY_ALLOC(site->stack_text =
		                  arena_printf(&store->arena, "0x%" PRIx64, return_address));
		text_add(&name, site->stack_text);
	}
	TRY(text_check(&name));
	TRY(object_named(store, OBJECT_HEAP, text_string(&name), NULL, &site->object));
	if (!loaded.image)
		return NULL;
	TRY(follow_call_result(store->recovery, code, return_address, &site->result));
	return type_of_result(store, loaded.image, return_address - loaded.bias, &site->type);
}

static struct pmukit_error *site_at(struct object_store *store, const struct address_space *space,
                                    uint64_t return_address, struct call_site **site)
{
	struct recent_code *recent = &store->recent_sites[return_address % CODE_SLOTS];

	*site = recent->value;
	if (code_is_recent(recent, space, return_address))
		return NULL;

	const struct mapping *code = address_space_find(space, return_address - 1);
	uint64_t key[] = { (uintptr_t)code, return_address };

	TRY(memo_find(store, &store->sites, key, sizeof(key), sizeof(**site), (void **)site));
	if (!(*site)->object)
		TRY(describe_site(store, code, return_address, *site));
	*recent = (struct recent_code){ space, return_address, *site };
	return NULL;
}

static bool hands_back(const struct call_site *site)
{
	return site->result.is_returned && !site->result.is_kept;
}

/* `slack` is what inner wrappers may have added to the size. */
static bool is_wrapper(const struct call_site *site, uint64_t size, uint64_t slack)
{
	const struct call_result *result = &site->result;

	if (site->is_inlined || site->returns == RETURNS_OTHER || !hands_back(site))
		return false;
	array_for_each(constant, result->constants)
		if (*constant >= sizeof(uint32_t) && size - *constant <= slack)
			return false;
	return !result->is_used || result->is_advanced || site->returns != RETURNS_UNKNOWN;
}

static struct pmukit_error *name_stack(struct object_store *store,
                                       const struct address_space *space,
                                       const struct heap_allocation *block,
                                       const struct data_object **object)
{
	uint64_t key[] = { (uintptr_t)space, block->stack };
	const struct data_object **known;
	AUTO_TEXT struct text name = { 0 };
	struct call_site *site;
	size_t count;
	const uint64_t *frames = heap_log_stack(store->heap, block->stack, &count);

	TRY(memo_find(store, &store->stack_names, key, sizeof(key), sizeof(void *),
	              (void **)&known));
	if (!*known) {
		for (size_t i = 0; i < count; i++) {
			TRY(site_at(store, space, frames[i], &site));
			text_printf(&name, "%s%s",
			            i ? STACK_SEPARATOR : "heap: ", site->stack_text);
		}
		TRY(text_check(&name));
		TRY(object_named(store, OBJECT_HEAP, text_string(&name), NULL, known));
	}
	*object = *known;
	return NULL;
}

struct pmukit_error *find_allocation_site(struct object_store *store,
                                          const struct heap_allocation *block,
                                          struct allocation_site *site)
{
	const struct address_space *space =
		tasks_view(store->analysis->tasks, &store->allocating_tasks, (int32_t)block->pid,
	                   (int32_t)block->pid, block->time)
			->user;
	bool has_block = true; /* The call gives the block, or a pointer into it. */
	uint64_t slack = 0;
	size_t count;
	const uint64_t *frames = heap_log_stack(store->heap, block->stack, &count);

	*site = (struct allocation_site){ 0 };
	for (size_t i = 0; i < count; i++) {
		struct call_site *call;

		TRY(site_at(store, space, frames[i], &call));
		site->object = call->object;
		if (has_block && !slack && call->type)
			site->type = call->type;
		if (!call->is_library && !(has_block && is_wrapper(call, block->size, slack)))
			break;
		has_block &= hands_back(call);
		slack = call->result.is_advanced ? LARGEST_HEADER : slack;
	}
	return store->shows_stacks ? name_stack(store, space, block, &site->object) : NULL;
}
