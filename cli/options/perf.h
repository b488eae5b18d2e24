/* The options of perf's manuals that --help does not list. */
#pragma once

#include "base/arena.h"
#include "options.h"

/* Zero it. */
struct option_set {
	VECTOR(struct option_spec) specs; /* It ends with { 0 }. A name may be there twice. */
	struct arena arena;
};

/* A command's own options and the rest of perf's. `perf_wins` says whose a disputed one is. */
MUST_CHECK struct pmukit_error *option_set_build(struct option_set *set, const char *command,
                                                 const struct option_spec *own, bool perf_wins);
void option_set_free(struct option_set *set);

/* The option that perf means by a disputed letter, if the value is one of perf's; else NULL. */
const struct option_spec *option_meant_by_value(const struct option_set *set, const char *command,
                                                int letter, const char *value);

/* Whether the first `length` bytes of `word` are an item of the list. */
bool comma_list_has(const char *list, const char *word, size_t length);
