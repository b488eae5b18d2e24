#include "profile/sort_keys.h"

#include "base/clock.h"
#include "base/scan.h"
#include <inttypes.h>
#include <stdio.h>

const struct sort_key_facts sort_key_facts[KEY_COUNT] = {
	[KEY_COMM] = { "comm", "Command", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_PID] = { "pid", "Pid", VALUE_NUMBER, .scope = SCOPE_STACK },
	[KEY_TID] = { "tid", "Tid", VALUE_NUMBER, .scope = SCOPE_STACK },
	[KEY_CPU] = { "cpu", "CPU", VALUE_NUMBER, .scope = SCOPE_STACK },
	[KEY_TIME] = { "time", "Time", VALUE_TIME, .scope = SCOPE_STACK },
	[KEY_DSO] = { "dso", "Shared Object", VALUE_NAME, .scope = SCOPE_FRAME },
	[KEY_SYMBOL] = { "symbol", "Symbol", VALUE_PLACE, .scope = SCOPE_FRAME },
	[KEY_SRCLINE] = { "srcline", "Source:Line", VALUE_NAME, .scope = SCOPE_FRAME },
	[KEY_SRCFILE] = { "srcfile", "Source File", VALUE_NAME, .scope = SCOPE_FRAME },
	[KEY_DSO_FROM] = { "dso_from", "Source Shared Object", VALUE_NAME, .scope = SCOPE_BRANCH },
	[KEY_DSO_TO] = { "dso_to", "Target Shared Object", VALUE_NAME, .scope = SCOPE_BRANCH },
	[KEY_SYMBOL_FROM] = { "symbol_from", "Source Symbol", VALUE_PLACE, .scope = SCOPE_BRANCH },
	[KEY_SYMBOL_TO] = { "symbol_to", "Target Symbol", VALUE_PLACE, .scope = SCOPE_BRANCH },
	[KEY_MISPREDICT] = { "mispredict", "Branch Mispredicted", VALUE_FLAG,
	                     .scope = SCOPE_BRANCH },
	[KEY_CORE] = { "core", "Core Type", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_CGROUP] = { "cgroup", "Cgroup", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_STATE] = { "state", "State", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_WAKER] = { "waker", "Waker", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_WAKER_TID] = { "waker_tid", "Waker Tid", VALUE_NUMBER, .scope = SCOPE_STACK },
	[KEY_WAKER_STACK] = { "waker_stack", "Waker's Stack", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_PARENT] = { "parent", "Parent symbol", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_TRACE] = { "trace", "Trace output", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_TRACE_FIELD... KEY_LAST_TRACE_FIELD] = { "", "", VALUE_NAME, .scope = SCOPE_STACK },
	[KEY_LEVEL] = { "level", "Level", VALUE_LABEL, .perf_name = "mem" },
	[KEY_OBJECT] = { "object", "Object", VALUE_LABEL, .perf_name = "symbol_daddr" },
	[KEY_FIELD] = { "field", "Field", VALUE_LABEL, .perf_name = "typeoff" },
	[KEY_TYPE] = { "type", "Type", VALUE_LABEL, .scope = SCOPE_STACK },
	[KEY_OP] = { "op", "Op", VALUE_LABEL, .perf_name = "operation" },
	[KEY_SNOOP] = { "snoop", "Snoop", VALUE_LABEL, .scope = SCOPE_STACK },
	[KEY_TLB] = { "tlb", "TLB", VALUE_LABEL, .scope = SCOPE_STACK },
	[KEY_LOCK] = { "lock", "Locked", VALUE_LABEL, .perf_name = "locked" },
	[KEY_PAGE] = { "page", "Page", VALUE_LABEL, .scope = SCOPE_STACK },
	[KEY_CACHELINE] = { "cacheline", "Cache line", VALUE_LABEL, .perf_name = "dcacheline" },
	[KEY_ADDRESS] = { "address", "Address", VALUE_LABEL, .scope = SCOPE_STACK },
	[KEY_WEIGHT] = { "weight", "Weight", VALUE_LABEL, .perf_name = "local_weight" },
};

struct sort_key_facts sort_key_in(enum sort_key key, const struct named_stacks *named)
{
	struct sort_key_facts facts = sort_key_facts[key];

	if (key != KEY_TRACE && is_trace_key(key)) {
		facts.name = named->trace_field_names[key - KEY_TRACE_FIELD];
		facts.title = facts.name + strlen(TRACE_FIELD_PREFIX);
	}
	return facts;
}

/* As in perf, the start of a name will do: sym is symbol. */
static struct pmukit_error *find_key(const char *word, const struct sort_order *offered,
                                     enum sort_key *found)
{
	AUTO_TEXT struct text known = { 0 };

	for (size_t i = 0; i < (offered ? offered->count : KEY_TRACE_FIELD); i++) {
		*found = offered ? offered->keys[i] : i;

		const struct sort_key_facts *key = &sort_key_facts[*found];

		if (!strncasecmp(key->name, word, strlen(word)) ||
		    (key->perf_name && name_equal(key->perf_name, word)))
			return NULL;
		text_separate(&known, ", ");
		text_add(&known, key->name);
	}
	return error_new(PMUKIT_INVALID, "unknown sort key '%s'; the keys are %s", word,
	                 text_string(&known));
}

struct pmukit_error *sort_order_parse(const char *list, const struct sort_order *offered,
                                      struct sort_order *order)
{
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;

	TRY_ALLOC(copy);
	order->count = 0;
	for (const char *word; (word = strsep(&rest, ", "));) {
		enum sort_key key;

		/* perf's name for the order that rows always have. */
		if (!*word || name_equal(word, "overhead"))
			continue;
		TRY(find_key(word, offered, &key));
		if (!sort_order_has(order, key))
			order->keys[order->count++] = key;
	}
	return order->count ? NULL : error_new(PMUKIT_INVALID, "--sort names no key");
}

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i] == key)
			return true;
	return false;
}

bool sort_order_has_branches(const struct sort_order *order)
{
	for (size_t i = 0; i < order->count; i++)
		if (sort_key_facts[order->keys[i]].scope == SCOPE_BRANCH)
			return true;
	return false;
}

uint64_t key_value_of_stack(enum sort_key key, const struct named_stacks *named,
                            const struct named_stack *stack)
{
	const struct site *sites = named->places.sites.items;

	if (key >= FIRST_ACCESS_KEY)
		return named->labels.items[(stack - named->stacks.items) * ACCESS_KEY_COUNT + key -
		                           FIRST_ACCESS_KEY];
	if (is_trace_key(key))
		return named->trace_values
		        .items[stack->trace * (1 + named->trace_field_count) + key - KEY_TRACE];
	switch (key) {
	case KEY_COMM:
		return stack->comm;
	case KEY_PID:
		return stack->pid;
	case KEY_TID:
		return stack->tid;
	case KEY_CPU:
		return stack->cpu;
	case KEY_CORE:
		return stack->core;
	case KEY_CGROUP:
		return stack->cgroup;
	case KEY_STATE:
		return named->waits.items[stack->wait].state;
	case KEY_WAKER:
		return named->waits.items[stack->wait].waker;
	case KEY_WAKER_TID:
		return named->waits.items[stack->wait].waker_tid;
	case KEY_WAKER_STACK:
		return named->waits.items[stack->wait].waker_stack;
	case KEY_PARENT:
		return named->parents.items[stack - named->stacks.items];
	case KEY_TIME:
		return stack->time;
	case KEY_MISPREDICT:
		return stack->mispredicted;
	case KEY_DSO_TO:
	case KEY_SYMBOL_TO:
		return key_value_of_site(key, &sites[named->sites.items[stack->first + 1]]);
	default:
		return key_value_of_site(key, &sites[stack->own_site]);
	}
}

size_t key_value_count(enum sort_key key, const struct place_table *places)
{
	enum value_kind kind = sort_key_facts[key].kind;

	return kind == VALUE_NAME    ? places->names.keys.count
	       : kind == VALUE_PLACE ? places->places.count
	       : kind == VALUE_LABEL ? places->labels.keys.count
	                             : 0;
}

static int label_compare(const struct access_label *a, const struct access_label *b)
{
	return COMPARE(a->gap, b->gap) ?: strcmp(a->name ?: "", b->name ?: "") ?: COMPARE(a->number, b->number);
}

int key_value_compare(enum sort_key key, const struct place_table *places, uint64_t a, uint64_t b)
{
	if (a == b)
		return 0;
	switch (sort_key_facts[key].kind) {
	case VALUE_NAME:
		/* A tracepoint's values are often numbers. */
		return (is_trace_key(key) ? strverscmp : strcmp)(name_of_id(places, a),
		                                                 name_of_id(places, b));
	case VALUE_PLACE:
		return place_compare(&places->places.items[a], &places->places.items[b]);
	case VALUE_LABEL:
		return label_compare(label_of_id(places, a), label_of_id(places, b));
	default:
		return COMPARE(a, b);
	}
}

static const char *address_text(uint64_t address, char buffer[KEY_TEXT_SIZE])
{
	char *at = stpcpy(buffer, "0x");

	for (int shift = 60; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[address >> shift & 15];
	*at = '\0';
	return buffer;
}

const char *key_value_text(enum sort_key key, const struct place_table *places, uint64_t value,
                           char buffer[KEY_TEXT_SIZE])
{
	switch (sort_key_facts[key].kind) {
	case VALUE_NAME:
		return name_of_id(places, value);
	case VALUE_LABEL:
		return label_of_id(places, value)->name;
	case VALUE_FLAG:
		return value ? "Y" : "N";
	case VALUE_PLACE:
		return place_name(&places->places.items[value])
		               ?: address_text(places->places.items[value].address, buffer);
	case VALUE_NUMBER:
		if ((int64_t)value == NO_ID)
			return "N/A";
		snprintf(buffer, KEY_TEXT_SIZE, "%" PRId64, (int64_t)value);
		break;
	case VALUE_TIME:
		snprintf(buffer, KEY_TEXT_SIZE, "%" PRIu64 ".%0*" PRIu64, value / SECOND,
		         value % 1000 ? 9 : 6, value % SECOND / (value % 1000 ? 1 : 1000));
		break;
	}
	return buffer;
}
