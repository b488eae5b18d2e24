#include "memory/mem_rows_keys.h"

#include "base/scan.h"
#include "base/text.h"
#include <inttypes.h>
#include <stdio.h>

#define NO_SITE UINT32_MAX

const struct mem_key_facts mem_key_facts[MEM_KEY_COUNT] = {
	[MEM_LEVEL] = { "level", "Level", MEM_NAME, "mem" },
	[MEM_OBJECT] = { "object", "Object", MEM_NAME, "symbol_daddr" },
	[MEM_FIELD] = { "field", "Field", MEM_NAME, "typeoff" },
	[MEM_OP] = { "op", "Op", MEM_NAME, "operation" },
	[MEM_SYMBOL] = { "symbol", "Symbol", MEM_NAME, NULL },
	[MEM_SRCLINE] = { "srcline", "Source line", MEM_NAME, NULL },
	[MEM_SNOOP] = { "snoop", "Snoop", MEM_NAME, NULL },
	[MEM_TLB] = { "tlb", "TLB", MEM_NAME, NULL },
	[MEM_LOCK] = { "lock", "Locked", MEM_NAME, "locked" },
	[MEM_DSO] = { "dso", "Shared Object", MEM_NAME, NULL },
	[MEM_COMM] = { "comm", "Command", MEM_NAME, NULL },
	[MEM_PID] = { "pid", "Pid", MEM_NUMBER, NULL },
	[MEM_TID] = { "tid", "Tid", MEM_NUMBER, NULL },
	[MEM_CPU] = { "cpu", "CPU", MEM_NUMBER, NULL },
	[MEM_PAGE] = { "page", "Page", MEM_HEX, NULL },
	[MEM_CACHELINE] = { "cacheline", "Cache line", MEM_HEX, "dcacheline" },
	[MEM_ADDRESS] = { "address", "Address", MEM_HEX, NULL },
	[MEM_TYPE] = { "type", "Type", MEM_NAME, NULL },
};

static struct pmukit_error *find_key(const char *word, enum mem_key *found)
{
	AUTO_TEXT struct text known = { 0 };

	for (*found = 0; *found < MEM_KEY_COUNT; ++*found) {
		const struct mem_key_facts *key = &mem_key_facts[*found];

		if (!strncasecmp(key->name, word, strlen(word)) ||
		    (key->perf_name && name_equal(key->perf_name, word)))
			return NULL;
		text_separate(&known, ", ");
		text_add(&known, key->name);
	}
	return error_new(PMUKIT_INVALID, "unknown sort key '%s'; the keys are %s", word,
	                 text_string(&known));
}

struct pmukit_error *mem_order_parse(const char *list, struct mem_order *order)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;

	TRY_ALLOC(copy);
	order->count = 0;
	for (const char *word; (word = strsep(&rest, ", "));) {
		enum mem_key key;

		if (!*word || name_equal(word, "overhead"))
			continue;
		TRY(find_key(word, &key));
		if (!mem_order_has(order, key))
			order->keys[order->count++] = key;
	}
	return order->count ? NULL : error_new(PMUKIT_INVALID, "--sort names no key");
}

bool mem_order_has(const struct mem_order *order, enum mem_key key)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i] == key)
			return true;
	return false;
}

int mem_value_compare(const struct mem_value *a, const struct mem_value *b)
{
	return COMPARE(a->gap, b->gap)                   ?: (a->name ? strcmp(a->name, b->name) : 0)
	       ?: COMPARE(a->number, b->number);
}

void mem_namer_free(struct mem_namer *namer)
{
	place_table_free(&namer->places);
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

uint64_t mem_key_word(const struct mem_namer *namer, enum mem_key key,
                      const struct memory_access *access)
{
	const struct recovered_access *operand = &access->operand;
	uint64_t address = operand->outcome == RECOVERED_EXACT ? operand->address : 0;

	switch (key) {
	case MEM_OBJECT:
		return (uintptr_t)access->place.object;
	case MEM_FIELD:
		return (uintptr_t)access->place.field;
	case MEM_TYPE:
		return (uintptr_t)access->place.type;
	case MEM_OP:
		return (uintptr_t)access->source ^ (uint64_t)operation_of(access) << 62;
	case MEM_LOCK:
		return (uintptr_t)access->source ^ (uint64_t)is_locked(access) << 62;
	case MEM_SYMBOL:
	case MEM_SRCLINE:
	case MEM_DSO:
		return access->frame;
	case MEM_COMM:
		return access->task->comm ? (uintptr_t)access->task->comm
		                          : BIT(63) | (uint32_t)access->task->tid;
	case MEM_PID:
		return access->sample->pid;
	case MEM_TID:
		return access->sample->tid;
	case MEM_CPU:
		return access->sample->cpu;
	case MEM_PAGE:
		return address & -namer->page_size;
	case MEM_CACHELINE:
		return address & -namer->line_size;
	case MEM_ADDRESS:
		return address;
	default:
		return (uintptr_t)access->source;
	}
}

static struct pmukit_error *set_name(struct mem_namer *namer, const char *name,
                                     struct mem_value *value)
{
	uint32_t id;

	TRY(place_table_add_name(&namer->places, name, &id));
	value->name = name_of_id(&namer->places, id);
	return NULL;
}

static struct pmukit_error *set_label(struct mem_namer *namer, const char *label,
                                      struct mem_value *value)
{
	if (strcmp(label, "N/A") != 0)
		return set_name(namer, label, value);
	value->gap = GAP_UNKNOWN;
	return NULL;
}

static struct pmukit_error *set_code(struct mem_namer *namer, enum mem_key key, uint32_t frame,
                                     struct mem_value *value)
{
	struct naming_options naming = { .source_lines = namer->source_lines };
	struct frame_sites sites;
	char address[32];

	while (namer->site_of_frame.count <= frame)
		TRY(vector_push(&namer->site_of_frame, NO_SITE));
	if (namer->site_of_frame.items[frame] == NO_SITE) {
		TRY(place_table_add_frame(&namer->places, namer->analysis, &naming,
		                          &namer->frames->frames.items[frame], &sites));
		namer->site_of_frame.items[frame] = sites.own;
	}

	const struct site *site = &namer->places.sites.items[namer->site_of_frame.items[frame]];
	const struct place *place = &namer->places.places.items[site->place];

	if (key != MEM_SYMBOL) {
		value->name =
			name_of_id(&namer->places, key == MEM_DSO ? site->dso : site->source_line);
		return NULL;
	}
	value->number = site->place;
	if (place->raw_name) {
		value->name = place_name(place);
		return NULL;
	}
	snprintf(address, sizeof(address), "0x%016" PRIx64, place->address);
	return set_name(namer, address, value);
}

static struct mem_value data_value(const struct mem_namer *namer, enum mem_key key,
                                   const struct memory_access *access)
{
	const struct data_place *place = &access->place;
	enum recovery_outcome outcome = access->operand.outcome;

	if ((key == MEM_FIELD || key == MEM_TYPE) && place->field)
		return (struct mem_value){ .name = key == MEM_FIELD ? place->field : place->type };
	if (access_is_type_only(access))
		return (struct mem_value){ .gap = GAP_TYPE_ONLY };
	if (!access_has_address(access))
		return (struct mem_value){ .gap = outcome == RECOVERED_UNKNOWN ? GAP_UNRESOLVED
			                                                       : GAP_NO_ACCESS };
	if (key == MEM_OBJECT && place->object->kind != OBJECT_UNKNOWN)
		return (struct mem_value){ .number = place->object->id,
			                   .name = place->object->name };
	if (key == MEM_OBJECT || key == MEM_FIELD || key == MEM_TYPE)
		return (struct mem_value){ .gap = GAP_UNKNOWN };
	if (outcome == RECOVERED_BASE)
		return (struct mem_value){ .gap = GAP_BASE_ONLY };
	return (struct mem_value){ .number = mem_key_word(namer, key, access) };
}

struct pmukit_error *mem_key_value(struct mem_namer *namer, enum mem_key key,
                                   const struct memory_access *access, struct mem_value *value)
{
	static const char *const operations[] = { NULL, "LOAD", "STORE", "LOAD+STORE" };
	const struct data_source *source = access->source;
	uint64_t word = mem_key_word(namer, key, access);
	bool is_decoded = access->method == ACCESS_TIMER && access_has_address(access);
	char comm[COMM_BUFFER_SIZE];

	*value = (struct mem_value){ 0 };
	switch (key) {
	case MEM_LEVEL:
		return set_label(namer, source->level, value);
	case MEM_SNOOP:
		return set_label(namer, source->snoop, value);
	case MEM_TLB:
		return set_label(namer, source->tlb, value);
	case MEM_OP:
		return set_label(namer, operations[operation_of(access)] ?: source->operation,
		                 value);
	case MEM_LOCK:
		return set_label(namer,
		                 is_locked(access) ? "Yes"
		                 : is_decoded      ? "No"
		                                   : source->lock,
		                 value);
	case MEM_SYMBOL:
	case MEM_SRCLINE:
	case MEM_DSO:
		return set_code(namer, key, access->frame, value);
	case MEM_COMM:
		return set_name(namer, task_comm(access->task, comm), value);
	case MEM_PID:
	case MEM_TID:
	case MEM_CPU:
		*value = (int64_t)word < 0 ? (struct mem_value){ .gap = GAP_UNKNOWN }
		                           : (struct mem_value){ .number = word };
		return NULL;
	default:
		*value = data_value(namer, key, access);
		return NULL;
	}
}
