/* What rows can be grouped by. */
#pragma once

#include "profile/named_stacks.h"

#define MOST_TRACE_FIELDS 24
/* Before a field's name in CSV and JSON, where it could otherwise be another column's. */
#define TRACE_FIELD_PREFIX "trace."

enum sort_key {
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	KEY_TIME,
	KEY_DSO,
	KEY_SYMBOL,
	KEY_SRCLINE,
	KEY_SRCFILE,
	KEY_DSO_FROM,
	KEY_DSO_TO,
	KEY_SYMBOL_FROM,
	KEY_SYMBOL_TO,
	KEY_MISPREDICT,
	KEY_CORE,
	KEY_CGROUP,
	KEY_STATE,
	KEY_WAKER,
	KEY_WAKER_TID,
	KEY_WAKER_STACK,
	KEY_PARENT,
	KEY_TRACE,
	KEY_TRACE_FIELD, /* Which fields these are is for each report to say. */
	KEY_LAST_TRACE_FIELD = KEY_TRACE_FIELD + MOST_TRACE_FIELDS - 1,
	/* From here on, of memory accesses. */
	KEY_LEVEL,
	KEY_OBJECT,
	KEY_FIELD,
	KEY_TYPE,
	KEY_OP,
	KEY_SNOOP,
	KEY_TLB,
	KEY_LOCK,
	KEY_PAGE,
	KEY_CACHELINE,
	KEY_ADDRESS,
	KEY_WEIGHT,
	KEY_COUNT,
};

#define FIRST_ACCESS_KEY KEY_LEVEL
#define ACCESS_KEY_COUNT ((size_t)KEY_COUNT - FIRST_ACCESS_KEY)

enum value_kind {
	VALUE_NAME,   /* An id in the place table's names. */
	VALUE_PLACE,  /* An id in its places. */
	VALUE_NUMBER, /* Signed; NO_ID if it was not sampled. */
	VALUE_TIME,   /* Nanoseconds. */
	VALUE_FLAG,
	VALUE_LABEL, /* An id in the place table's labels. */
};

enum key_scope {
	SCOPE_STACK,
	SCOPE_FRAME, /* Each caller has a value of its own. */
	SCOPE_BRANCH,
};

struct sort_key_facts {
	const char *name;
	const char *title;
	enum value_kind kind;
	enum key_scope scope;
	const char *perf_name; /* Where perf's differs. */
};

extern const struct sort_key_facts sort_key_facts[KEY_COUNT];

static inline bool is_trace_key(enum sort_key key)
{
	return key >= KEY_TRACE && key <= KEY_LAST_TRACE_FIELD;
}

/* With the name and the title of a tracepoint's field. */
struct sort_key_facts sort_key_in(enum sort_key key, const struct named_stacks *named);

struct sort_order {
	enum sort_key keys[KEY_COUNT];
	size_t count;
};

/*
 * Names with commas between them. A key that is repeated counts once, and a name that is cut short
 * means the first offered key that it starts. NULL offers all but those of memory accesses.
 */
MUST_CHECK struct pmukit_error *sort_order_parse(const char *list, const struct sort_order *offered,
                                                 struct sort_order *order);
bool sort_order_has(const struct sort_order *order, enum sort_key key);
bool sort_order_has_branches(const struct sort_order *order);

/* For a key of SCOPE_FRAME. */
static inline uint64_t key_value_of_site(enum sort_key key, const struct site *site)
{
	switch (key) {
	case KEY_DSO:
	case KEY_DSO_FROM:
	case KEY_DSO_TO:
		return site->dso;
	case KEY_SRCLINE:
		return site->source_line;
	case KEY_SRCFILE:
		return site->source_file;
	default:
		return site->place;
	}
}

/* For any other. */
uint64_t key_value_of_stack(enum sort_key key, const struct named_stacks *named,
                            const struct named_stack *stack);
/* How many ids there are for a key whose values are ids; 0 for any other. */
size_t key_value_count(enum sort_key key, const struct place_table *places);
/* By what the values name, never by their ids. */
int key_value_compare(enum sort_key key, const struct place_table *places, uint64_t a, uint64_t b);

#define KEY_TEXT_SIZE 32

/* The result may be in the buffer. It is NULL for a label with no name. */
const char *key_value_text(enum sort_key key, const struct place_table *places, uint64_t value,
                           char buffer[KEY_TEXT_SIZE]);
