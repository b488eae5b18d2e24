/* The events behind the names in formulas. Each name is resolved once. */
#pragma once

#include "base/intern.h"
#include "event/event.h"

struct operand {
	const char *name;
	size_t number; /* From 0, in its table. */
	/* Why it cannot be counted, or NULL. */
	const char *missing;
	bool is_fault; /* It is no event at all. */
	/* One for each PMU that it is spread over. They join the list only when a metric needs
	 * them. */
	const struct event *events;
	size_t event_count;
	size_t *indexes;
	bool is_listed; /* `indexes` holds their places in the list. */
};

/* Clocks and times run at every level, whatever their modifiers say. */
bool operand_is_time(const struct operand *operand);

/* Set the first two, and zero the rest. */
struct operand_table {
	struct platform *platform;
	struct event_list *list;
	struct intern_table keys;
	VECTOR(struct operand *) operands; /* By key. */
	size_t fault_count;
	struct arena arena;
};

void operand_table_free(struct operand_table *table);

/* `core` is the kind of core that is meant, or NULL for all. The list's events do not change. */
MUST_CHECK struct pmukit_error *operand_resolve(struct operand_table *table, const char *name,
                                                const struct event_source *core,
                                                struct operand **operand);
/* Appends its events to the list, unless identical ones are there. */
MUST_CHECK struct pmukit_error *operand_require(struct operand_table *table,
                                                struct operand *operand);
/* Finds the operands that no metric required, but whose events are in the list anyway. */
void operands_find_listed(struct operand_table *table);
