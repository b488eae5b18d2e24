/* What the event names of a saved file mean on a CPU, and which operands they can stand for. */
#pragma once

#include "metric/earlier.h"
#include "saved/saved.h"

#define MAX_SAVED_NAMES 4096
/* Modifiers that change what is counted. Bit n of `levels` is letter n; 0 means everything. */
#define LEVEL_LETTERS "ukhGHI"

struct saved_name {
	const char *spelling;
	const char *base; /* Without modifiers. */
	unsigned levels;
	/*
	 * NULL, unless it is a generic event on cores that the CPU does not tell apart so: then
	 * their PMU, or "" for the sum of a hybrid CPU's kinds.
	 */
	const char *cores;
	size_t first_event, event_count; /* None if the CPU does not know the name. */
};

/* Zero-initialise it. */
struct saved_names {
	struct intern_table spellings;
	VECTOR(struct saved_name) all; /* By spelling. */
	struct event_list events;
	int parameter_count; /* One more than the highest chip= or core=. */
};

void saved_names_free(struct saved_names *names);
/* The platform must outlive the names. */
MUST_CHECK struct pmukit_error *
saved_names_add(struct saved_names *names, struct platform *platform, const struct saved_run *run);
/* Whether adding the file's runs to no names would give these, in this order. */
bool saved_names_are_those_of(const struct saved_names *names, const struct saved_file *file);
/* The index of a count's name, which must have been added. */
uint32_t saved_name_index(const struct saved_names *names, const struct saved_count *count);

/* The levels that an event's name asks for. */
unsigned levels_of(const char *name);
/* Whether both count the same thing, levels aside. */
bool name_matches(const struct saved_names *names, const struct saved_name *name,
                  const struct operand *operand);
/* Undoes the scale that stat printed it with. NaN if that is not known. */
double raw_count(const struct saved_names *names, const struct saved_name *name,
                 const struct saved_count *count);
