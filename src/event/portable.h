/* Events that need no catalog: generic and cache names, and raw codes. */
#pragma once

#include "event/builtin.h"
#include "event/resolve.h"

/* On hybrid machines the top half of a generic or cache config names the core's PMU. */
#define EXTENDED_TYPE_SHIFT 32

/* A name that the kernel maps by itself, or a raw code. */
struct portable {
	enum event_kind kind;
	uint32_t type;
	uint64_t config;
	const char *approximation; /* May be NULL. */
};

struct portable portable_generic(const struct builtin_event *builtin);
bool portable_parse_cache(const char *name, struct portable *portable);
/* A generic or a cache name. */
bool portable_parse_name(const char *name, struct portable *portable);
bool portable_parse_raw(const char *name, struct portable *portable);

MUST_CHECK struct pmukit_error *
resolver_find_cores(struct resolver *resolver, const struct event_source **cores, size_t *count);
/* `source` is NULL on a machine with no core PMU. `used` is the term that named the event, or NULL.
 */
MUST_CHECK struct pmukit_error *resolver_add_portable(struct resolver *resolver,
                                                      const struct portable *portable,
                                                      const struct event_source *source,
                                                      bool use_own_type, const struct term *used);
MUST_CHECK struct pmukit_error *resolver_add_on_each_core(struct resolver *resolver,
                                                          const struct portable *portable);
