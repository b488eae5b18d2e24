/* Which call of an allocation's stack names it: the first that is not in a wrapper. */
#pragma once

#include "object/state.h"

struct allocation_site {
	const struct data_object *object;
	const struct data_object *stack; /* Only if the store shows stacks. */
	struct data_type *type; /* That the result was taken for; NULL if it is not known. */
};

MUST_CHECK struct pmukit_error *find_allocation_site(struct object_store *store,
                                                     const struct heap_allocation *block,
                                                     struct allocation_site *site);
