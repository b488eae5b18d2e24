/* How each symbol's count changed between two recordings. */
#pragma once

#include "profile/sort_keys.h"

enum side {
	BEFORE,
	AFTER,
};

struct symbol_change {
	const char *symbol;     /* Demangled. NULL for all of a binary's code that has no symbol. */
	const char *dso;        /* The later recording's, if it has the symbol. */
	const char *dso_before; /* NULL if the earlier one lacks it. */
	const char *state;      /* Of time off a CPU; otherwise NULL. */
	const char *comm, *source_line, *source_file; /* NULL unless they are among the keys. */
	char mode;
	struct weight weights[2];
};

struct event_change {
	const char *name;
	const struct event_total *sides[2];
	bool is_wall_time;
	struct weight totals[2];
	VECTOR(struct symbol_change) symbols; /* The largest change in events first. */
};

/* Zero it. It points into both sets of stacks. */
struct difference {
	VECTOR(struct event_change) events;
	struct string_vector unpaired; /* Events that only one of the recordings has samples of. */
};

/*
 * Events pair up by name, and symbols by binary and name. Binaries that only one side has, such as
 * app-old and app-new, are taken for each other. Time off a CPU also goes by its state, and belongs
 * to the function that chose to wait, if there are stacks. The keys are of comm, dso, symbol,
 * srcline and srcfile.
 */
MUST_CHECK struct pmukit_error *difference_find(const struct named_stacks sides[2],
                                                const struct sort_order *order,
                                                struct difference *difference);
void difference_free(struct difference *difference);

/* Sets `key` to what tells the change from others, with `dso` for its binary. */
MUST_CHECK struct pmukit_error *symbol_change_key(const struct symbol_change *change,
                                                  const char *dso, struct text *key);

/* Whose cost a stack is. Every wait ends in the scheduler, by way of the same few system calls, so
 * it goes to the innermost caller outside the kernel and the C library. */
uint32_t charged_site(const struct named_stacks *named, const struct named_stack *stack);

static inline double change_of(const struct weight weights[2])
{
	return (double)weights[AFTER].period - (double)weights[BEFORE].period;
}

/* Half the 95% interval of that change, from sampling alone: samples are taken as Poisson counts.
 */
double sampling_error(const struct weight weights[2], const struct weight totals[2]);
