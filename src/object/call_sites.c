/*
 * A wrapper hands back a block whose size its caller chose, and makes no use of it. That is read
 * from its instructions, and from its return type where there is DWARF.
 *
 * A container keeps its blocks, just as any other code does, so instructions cannot tell. It is
 * known by being a generic type whose method gets a block. A standard library has many layers above
 * that one, so it is known by where its source lies, or by its namespace.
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
	RETURNS_RECORD_POINTER,
	RETURNS_NO_POINTER,
};

struct site_frame {
	const struct data_object *object;
	const char *generic_type; /* Of which it is a method; otherwise NULL. */
	enum return_kind returns;
	bool is_library;
};

struct call_site {
	struct site_frame
		*frames; /* The inlined functions, innermost first, and then the real one. */
	size_t frame_count;
	const char *stack_text; /* With every function that is inlined there. */
	struct data_type *type;
	struct call_result result;
};

bool is_library_source(const char *path)
{
	static const char *const folders[] = { "/usr/include/",  "/usr/local/include/",
		                               "/include/c++/",  "/lib/gcc/",
		                               "/lib/clang/",    "/rustc/",
		                               "/rust/deps/",    "/rustlib/src/",
		                               "/usr/src/rustc-" };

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
	*kind = !type || type->kind != TYPE_POINTER ? RETURNS_NO_POINTER
	        : !target                           ? RETURNS_VOID_POINTER
	        : target->kind == TYPE_RECORD       ? RETURNS_RECORD_POINTER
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

/* "Ring", of "Ring<int>::grow" or of Rust's "<Ring<T> as Extend<T>>::extend". */
static struct pmukit_error *find_generic_type(struct arena *arena, const char *function,
                                              const char **type)
{
	const char *name = function + (*function == '<'), *at = name + strcspn(name, "<( ");
	size_t length = at - name;
	int depth = 0;

	if (*at != '<' || !length || at[-1] == ':')
		return NULL;
	do
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
	while (*++at && depth);
	if (name != function || skip_prefix(at, "::"))
		TRY_ALLOC(*type = arena_substring(arena, name, length));
	return NULL;
}

static struct pmukit_error *describe_frame(struct object_store *store,
                                           const struct source_frame *source, const char *place,
                                           struct site_frame *frame)
{
	AUTO_TEXT struct text name = { 0 };

	text_printf(&name, "heap: %s", place);
	TRY(text_check(&name));
	frame->is_library = is_library_source(source->file);
	if (source->function)
		TRY(find_generic_type(&store->arena, source->function, &frame->generic_type));
	return object_named(store, OBJECT_HEAP, text_string(&name), NULL, &frame->object);
}

static struct pmukit_error *read_return_kinds(struct object_store *store, struct data_image *image,
                                              uint64_t call, struct call_site *site)
{
	AUTO_VECTOR struct die_vector functions = { 0 };

	TRY(image_read_variables(store, image));
	TRY(functions_at(&image->variables, call, &functions));
	for (size_t i = 0; i < functions.count && (!i || functions.count == site->frame_count); i++)
		TRY(read_return_kind(store, &functions.items[i],
		                     &site->frames[site->frame_count - 1 - i].returns));
	return NULL;
}

static struct pmukit_error *name_site(struct object_store *store, const struct loaded_image *loaded,
                                      const struct mapping *code, uint64_t call,
                                      struct call_site *site)
{
	AUTO_VECTOR struct source_frame_vector frames = { 0 };
	struct symbol_store *symbols = store->analysis->symbols;
	AUTO_TEXT struct text all = { 0 };
	struct location location;

	TRY(locate_code(symbols, code, call, &location));
	TRY(debug_source_frames(store->analysis->debug, code->binary, location.address, &frames));
	if (!frames.count)
		TRY(vector_push(&frames, (struct source_frame){ 0 }));

	struct source_frame *outermost = vector_last(&frames);

	if (!outermost->function && location.symbol && !location.symbol->is_unnamed)
		outermost->function = symbol_name(symbols, location.symbol);
	TRY_ALLOC(site->frames = ARENA_NEW(&store->arena, struct site_frame, frames.count));
	vector_for_each(frame, &frames) {
		text_separate(&all, STACK_SEPARATOR);

		size_t start = all.length;

		write_frame(&all, frame, code->binary, location.address);
		TRY(text_check(&all));
		TRY(describe_frame(store, frame, all.data + start,
		                   &site->frames[site->frame_count++]));
	}
	if (!outermost->file)
		site->frames[frames.count - 1].is_library =
			is_library_symbol(symbols, code->binary, location.symbol);
	TRY_ALLOC(site->stack_text = arena_string(&store->arena, text_string(&all)));
	return loaded->image ? read_return_kinds(store, loaded->image, location.address, site)
	                     : NULL;
}

static struct pmukit_error *describe_site(struct object_store *store, const struct mapping *code,
                                          uint64_t return_address, struct call_site *site)
{
	struct loaded_image loaded;

	if (!code) {
		TRY_ALLOC(site->stack_text =
		                  arena_printf(&store->arena, "0x%" PRIx64, return_address));
		TRY_ALLOC(site->frames = ARENA_NEW(&store->arena, struct site_frame, 1));
		site->frame_count = 1;
		return describe_frame(store, &(struct source_frame){ 0 }, site->stack_text,
		                      site->frames);
	}
	TRY(image_loaded_at(store, code, &loaded));
	TRY(name_site(store, &loaded, code, return_address - 1, site));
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
	if (!(*site)->frames)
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
	enum return_kind returns = site->frames[site->frame_count - 1].returns;

	if (returns == RETURNS_RECORD_POINTER || returns == RETURNS_NO_POINTER || !hands_back(site))
		return false;
	array_for_each(constant, result->constants)
		if (*constant >= sizeof(uint32_t) && size - *constant <= slack)
			return false;
	return !result->is_used || result->is_advanced || returns != RETURNS_UNKNOWN;
}

/* The way up an allocation's stack. */
struct ascent {
	uint64_t size, slack;
	bool has_block;        /* The call gives the block, or a pointer into it. */
	bool has_bare_pointer; /* And no inlined function has wrapped that in something else. */
	const char *container;
};

/* Only the type that gets the block: a generic type that uses a container is a site like any other.
 */
static bool is_in_container(struct ascent *ascent, const struct site_frame *frame)
{
	if (!ascent->container && ascent->has_bare_pointer)
		ascent->container = frame->generic_type;
	return ascent->container && frame->generic_type &&
	       !strcmp(ascent->container, frame->generic_type);
}

/* Returns whether one of the call's functions names the block. `*object` is the last one tried. */
static bool ascend(struct ascent *ascent, const struct call_site *call,
                   const struct data_object **object)
{
	for (size_t i = 0; i < call->frame_count; i++) {
		const struct site_frame *frame = &call->frames[i];
		bool wraps = i + 1 < call->frame_count
		                     ? frame->returns == RETURNS_VOID_POINTER
		                     : ascent->has_block &&
		                               is_wrapper(call, ascent->size, ascent->slack);

		*object = frame->object;
		if (!frame->is_library && !wraps && !is_in_container(ascent, frame))
			return true;
		ascent->has_bare_pointer &= frame->returns != RETURNS_NO_POINTER;
	}
	ascent->has_block &= hands_back(call);
	ascent->has_bare_pointer &= ascent->has_block;
	ascent->slack = call->result.is_advanced ? LARGEST_HEADER : ascent->slack;
	return false;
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
	struct ascent ascent = { block->size, .has_block = true, .has_bare_pointer = true };
	size_t count;
	const uint64_t *frames = heap_log_stack(store->heap, block->stack, &count);

	*site = (struct allocation_site){ 0 };
	for (size_t i = 0; i < count; i++) {
		struct call_site *call;

		TRY(site_at(store, space, frames[i], &call));
		if (ascent.has_block && !ascent.slack && call->type)
			site->type = call->type;
		if (ascend(&ascent, call, &site->object))
			break;
	}
	return store->shows_stacks ? name_stack(store, space, block, &site->stack) : NULL;
}
