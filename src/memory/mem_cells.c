#include "memory/mem_cells.h"

#define NO_SITE UINT32_MAX

void mem_namer_free(struct mem_namer *namer)
{
	named_stacks_free(&namer->named);
	intern_table_free(&namer->cell_keys);
	vector_free(&namer->site_of_frame);
}

/* 1 for a load, 2 for a store, both, or neither. */
static unsigned operation_of(const struct memory_access *access)
{
	return access_has_address(access) || access->operand.size
	               ? access->operand.reads + 2 * access->operand.writes
	               : 0;
}

static bool is_locked(const struct memory_access *access)
{
	return access_has_address(access) && access->operand.is_locked;
}

/* It is cheap to get. Accesses with the same word, event and outcome have the same value. */
static inline uint64_t key_word(const struct mem_namer *namer, enum sort_key key,
                                const struct memory_access *access)
{
	const struct recovered_access *operand = &access->operand;
	uint64_t address = operand->outcome == RECOVERED_EXACT ? operand->address : 0;

	switch (key) {
	case KEY_OBJECT:
		return (uintptr_t)access->place.object;
	case KEY_FIELD:
		return (uintptr_t)access->place.field;
	case KEY_TYPE:
		return (uintptr_t)access->place.type;
	case KEY_OP:
		return (uintptr_t)access->source ^ (uint64_t)operation_of(access) << 62;
	case KEY_LOCK:
		return (uintptr_t)access->source ^ (uint64_t)is_locked(access) << 62;
	case KEY_SYMBOL:
	case KEY_SRCLINE:
	case KEY_DSO:
		return access->frame;
	case KEY_COMM:
		return access->task->comm ? (uintptr_t)access->task->comm
		                          : BIT(63) | (uint32_t)access->task->tid;
	case KEY_PID:
		return access->sample->pid;
	case KEY_TID:
		return access->sample->tid;
	case KEY_CPU:
		return access->sample->cpu;
	case KEY_CGROUP:
		return access->sample->cgroup;
	case KEY_WEIGHT:
		return access->method == ACCESS_HARDWARE ? access->sample->weight : 0;
	case KEY_PAGE:
		return address & -namer->page_size;
	case KEY_CACHELINE:
		return address & -namer->line_size;
	case KEY_ADDRESS:
		return address;
	default:
		return (uintptr_t)access->source;
	}
}

static struct access_label data_value(const struct mem_namer *namer, enum sort_key key,
                                      const struct memory_access *access)
{
	const struct data_place *place = &access->place;
	enum recovery_outcome outcome = access->operand.outcome;

	if ((key == KEY_FIELD || key == KEY_TYPE) && place->field)
		return (struct access_label){ .name = key == KEY_FIELD ? place->field
			                                               : place->type };
	if (access_is_type_only(access))
		return (struct access_label){ .gap = GAP_TYPE_ONLY };
	if (!access_has_address(access))
		return (struct access_label){ .gap = outcome == RECOVERED_UNKNOWN ? GAP_UNRESOLVED
			                                                          : GAP_NO_ACCESS };
	if (key == KEY_OBJECT && place->object->kind != OBJECT_UNKNOWN)
		return (struct access_label){ .number = place->object->id,
			                      .name = place->object->name };
	if (key == KEY_OBJECT || key == KEY_FIELD || key == KEY_TYPE)
		return (struct access_label){ .gap = GAP_UNKNOWN };
	if (outcome == RECOVERED_BASE)
		return (struct access_label){ .gap = GAP_BASE_ONLY };
	return (struct access_label){ .number = key_word(namer, key, access) };
}

static struct access_label label_of(const struct mem_namer *namer, enum sort_key key,
                                    const struct memory_access *access)
{
	static const char *const operations[] = { NULL, "LOAD", "STORE", "LOAD+STORE" };
	const struct data_source *source = access->source;
	bool is_decoded = access->method == ACCESS_TIMER && access_has_address(access);
	const char *name;

	if (key == KEY_WEIGHT) {
		uint64_t weight = key_word(namer, key, access);

		return (struct access_label){ .gap = weight ? GAP_NONE : GAP_UNKNOWN,
			                      .number = weight };
	}
	if (key == KEY_LEVEL || key == KEY_SNOOP || key == KEY_TLB)
		name = key == KEY_LEVEL   ? source->level
		       : key == KEY_SNOOP ? source->snoop
		                          : source->tlb;
	else if (key == KEY_OP)
		name = operations[operation_of(access)] ?: source->operation;
	else if (key == KEY_LOCK)
		name = is_locked(access) ? "Yes" : is_decoded ? "No" : source->lock;
	else
		return data_value(namer, key, access);
	return strcmp(name, "N/A") ? (struct access_label){ .name = name }
	                           : (struct access_label){ .gap = GAP_UNKNOWN };
}

static struct pmukit_error *add_labels(struct mem_namer *namer, const struct memory_access *access)
{
	struct place_table *places = &namer->named.places;

	for (enum sort_key key = FIRST_ACCESS_KEY; key < KEY_COUNT; key++) {
		uint32_t id = 0;

		if (sort_order_has(&namer->keys, key)) {
			struct access_label label = label_of(namer, key, access);

			if (label.name) {
				TRY(place_table_add_name(places, label.name, &id));
				label.name = name_of_id(places, id);
			}
			TRY(intern_add(&places->labels, &label, sizeof(label), &id));
		}
		TRY(vector_push(&namer->named.labels, id));
	}
	return NULL;
}

static struct pmukit_error *find_site(struct mem_namer *namer, uint32_t frame, uint32_t *site)
{
	struct naming_options naming = { .source_lines =
		                                 sort_order_has(&namer->keys, KEY_SRCLINE) };
	struct frame_sites sites;

	while (namer->site_of_frame.count <= frame)
		TRY(vector_push(&namer->site_of_frame, NO_SITE));
	if (namer->site_of_frame.items[frame] == NO_SITE) {
		TRY(place_table_add_frame(&namer->named.places, namer->analysis, &naming,
		                          &namer->frames->frames.items[frame], &sites));
		namer->site_of_frame.items[frame] = sites.own;
	}
	*site = namer->site_of_frame.items[frame];
	return NULL;
}

static struct pmukit_error *add_cell(struct mem_namer *namer, const struct memory_access *access)
{
	const struct sample *sample = access->sample;
	struct place_table *places = &namer->named.places;
	struct named_stack stack = { .pid = sample->pid,
		                     .tid = sample->tid,
		                     .cpu = sample->cpu,
		                     .event = sample->event->index };
	char comm[COMM_BUFFER_SIZE];

	if (sort_order_has(&namer->keys, KEY_COMM))
		TRY(place_table_add_name(places, task_comm(access->task, comm), &stack.comm));
	if (sort_order_has(&namer->keys, KEY_CGROUP))
		TRY(place_table_add_name(places,
		                         tasks_cgroup(namer->analysis->tasks, sample->cgroup)
		                                 ?: UNKNOWN_CGROUP,
		                         &stack.cgroup));
	TRY(find_site(namer, access->frame, &stack.own_site));
	TRY(add_labels(namer, access));
	return vector_push(&namer->named.stacks, stack);
}

struct pmukit_error *mem_find_cell(struct mem_namer *namer, const struct memory_access *access,
                                   uint32_t *cell)
{
	uint64_t words[1 + KEY_COUNT];

	words[0] = (uint64_t)access->sample->event->index << 8 | access_is_type_only(access) << 7 |
	           access->operand.outcome;
	for (size_t i = 0; i < namer->keys.count; i++)
		words[1 + i] = key_word(namer, namer->keys.keys[i], access);
	TRY(intern_add(&namer->cell_keys, words, (1 + namer->keys.count) * sizeof(*words), cell));
	return *cell == namer->named.stacks.count ? add_cell(namer, access) : NULL;
}
