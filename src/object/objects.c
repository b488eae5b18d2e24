#include "base/text.h"
#include "heap/format.h"
#include "object/state.h"

struct pmukit_error *memo_find(struct object_store *store, struct memo *memo, const void *key,
                               size_t key_size, size_t size, void **value)
{
	uint32_t id;

	TRY(intern_add(&memo->keys, key, key_size, &id));
	if (id == memo->values.count) {
		TRY_ALLOC(*value = arena_alloc(&store->arena, 1, size));
		TRY(vector_push(&memo->values, *value));
	}
	*value = memo->values.items[id];
	return NULL;
}

static void memo_free(struct memo *memo)
{
	intern_table_free(&memo->keys);
	vector_free(&memo->values);
}

struct pmukit_error *object_named(struct object_store *store, enum object_kind kind,
                                  const char *name, const void *identity,
                                  const struct data_object **object)
{
	AUTO_TEXT struct text key = { 0 };
	struct data_object *found;

	text_add_bytes(&key, name, strlen(name) + 1);
	text_add_bytes(&key, &kind, sizeof(kind));
	text_add_bytes(&key, &identity, sizeof(identity));
	TRY(text_check(&key));
	TRY(memo_find(store, &store->objects, key.data, key.length, sizeof(*found),
	              (void **)&found));
	if (!found->name)
		*found = (struct data_object){
			.id = (uint32_t)store->objects.values.count - 1,
			.kind = kind,
			.may_be_heap = !strcmp(name, "[heap]") || !strcmp(name, "[anon]"),
			.name = vector_last(&store->objects.keys.keys)->bytes,
		};
	*object = found;
	return NULL;
}

struct pmukit_error *object_store_keep_name(struct object_store *store, const char *name,
                                            const char **kept)
{
	uint32_t id;

	TRY(intern_add(&store->fields.names, name, strlen(name), &id));
	*kept = store->fields.names.keys.items[id].bytes;
	return NULL;
}

struct pmukit_error *object_store_create(struct analysis *analysis, struct recovery *recovery,
                                         bool shows_stacks, struct object_store **store)
{
	AUTO_POINTER(object_store_free) struct object_store *made = calloc(1, sizeof(*made));

	TRY_ALLOC(made);
	made->analysis = analysis;
	made->recovery = recovery;
	made->shows_stacks = shows_stacks;
	TRY(object_named(made, OBJECT_UNKNOWN, "[unknown]", NULL, &made->unknown));
	TRY(object_named(made, OBJECT_KERNEL, "[kernel]", NULL, &made->kernel));
	TRY(object_named(made, OBJECT_MAPPING, "[anon]", NULL, &made->anonymous));
	TRY(object_named(made, OBJECT_STACK, "[stack]", NULL, &made->main_stack));
	TRY(object_named(made, OBJECT_STACK, "[thread stack]", NULL, &made->thread_stack));
	TRY(heap_log_open(analysis->header, &made->heap));
	*store = TAKE(made);
	return NULL;
}

void object_store_free(struct object_store *store)
{
	if (!store)
		return;
	vector_for_each(image, &store->images)
		if (*image)
			variable_index_free(&(*image)->variables);
	elf_file_close(&store->open_file);
	vector_free(&store->images);
	if (store->heap)
		heap_log_free(store->heap);
	memo_free(&store->objects);
	memo_free(&store->globals);
	memo_free(&store->stacks);
	memo_free(&store->sites);
	memo_free(&store->stack_names);
	memo_free(&store->register_types);
	field_table_free(&store->fields);
	notices_free(&store->notices);
	arena_free(&store->arena);
	free(store);
}

const struct notices *object_store_notices(struct object_store *store)
{
	pmukit_error_free(notices_add_all(&store->notices, heap_log_notices(store->heap)));
	return &store->notices;
}

bool object_store_expects_heap_log(const struct object_store *store)
{
	return !heap_log_is_empty(store->heap) || heap_log_notices(store->heap)->count;
}

/* Whatever the lost index was, it moved the address by whole elements. */
static bool index_keeps_field(const struct data_type *type, const struct recovered_access *access)
{
	uint64_t stride = type->kind == TYPE_ARRAY ? type->element->size : type->size;

	return access->has_index && access->scale && stride && access->scale % stride == 0 &&
	       !type->is_flexible;
}

struct pmukit_error *place_field(struct object_store *store, struct data_type *type,
                                 uint64_t origin, const struct recovered_access *access,
                                 struct data_place *place)
{
	bool is_exact = access->outcome == RECOVERED_EXACT;
	const char *variable =
		place->object->kind == OBJECT_GLOBAL ? place->object->name : "(unnamed)";
	struct type_field field;

	if (!is_exact && !index_keeps_field(type, access))
		return NULL;
	TRY(field_at(&store->fields, type, variable, access->address - origin, &field));
	place->field = field.name;
	if (field.name) {
		place->type = field.record_name;
		place->record = field.record;
		place->record_offset = access->address - origin - field.record_offset;
	}
	if (is_exact && field.size) {
		place->field_start = origin + field.offset;
		place->field_size = field.size;
	}
	return NULL;
}

/* IBM Z's kernel has an address space of its own, so there an address alone tells nothing. */
static bool is_in_kernel(const struct object_store *store, const struct object_query *query)
{
	uint64_t address = query->access->address;

	if (query->sample->cpumode != PERF_RECORD_MISC_KERNEL)
		return false;
	return address >> 63 || (store->analysis->header->arch != ARCH_S390 &&
	                         address_space_find(query->task->kernel, address) &&
	                         !address_space_find(query->task->user, address));
}

static struct pmukit_error *offer_new_files(struct object_store *store)
{
	for (const struct binary *binary;
	     (binary = symbol_store_binary_at(store->analysis->symbols, store->binaries_offered));
	     store->binaries_offered++)
		TRY(heap_log_offer_mapped(store->heap, binary->path));
	return NULL;
}

static bool is_in_logger(const struct object_store *store, const struct object_query *query)
{
	const struct mapping *code =
		heap_log_is_empty(store->heap)
			? NULL
			: address_space_find(query->task->user, query->sample->ip);

	return code && !strcmp(code->binary->name, HEAP_LIBRARY_NAME);
}

static struct pmukit_error *find_in_process(struct object_store *store,
                                            const struct object_query *query,
                                            struct data_place *place,
                                            const struct mapping **shared_file)
{
	const struct address_region *region;

	if (!store->analysis->header->command_line.count)
		TRY(offer_new_files(store));
	TRY(region_of(store, query->task->user, query->access->address, &region));
	if (region->mapping && region->mapping->binary->is_shared_data)
		*shared_file = region->mapping;
	TRY(find_global(store, region, query->access, place));
	if (!place->object && !heap_log_is_empty(store->heap))
		TRY(find_heap_block(store, query, place));
	if (!place->object)
		TRY(find_stack(store, region, query, place));
	if (!place->object && region->mapping) {
		place->object = region->object;
		place->start = region->mapping->start;
	}
	return NULL;
}

struct pmukit_error *objects_find(struct object_store *store, const struct task_view *task,
                                  const struct sample *sample,
                                  const struct recovered_access *access, struct data_place *place,
                                  const struct mapping **shared_file)
{
	struct object_query query = { task, sample, access };
	bool has_address = access->outcome == RECOVERED_EXACT || access->outcome == RECOVERED_BASE;
	/* A guest's addresses are not those of the process that runs it. */
	bool is_host = sample->cpumode == PERF_RECORD_MISC_USER ||
	               sample->cpumode == PERF_RECORD_MISC_KERNEL;

	*place = (struct data_place){ 0 };
	*shared_file = NULL;
	if (is_in_logger(store, &query))
		return object_named(store, OBJECT_MAPPING, "[heap logging]", NULL, &place->object);
	if (has_address && is_host && is_in_kernel(store, &query))
		place->object = store->kernel;
	else if (has_address && is_host)
		TRY(find_in_process(store, &query, place, shared_file));
	if (!place->object)
		place->object = store->unknown;
	return place->field ? NULL : place_by_register(store, &query, place);
}
