/* What a selector's words mean on a platform. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

struct resolver {
	struct event_list *list;
	struct platform *platform;
	struct scanner scanner;
	struct selector selector;
};

/* Appends the current selector's events, with their terms but not yet their modifiers. */
MUST_CHECK struct pmukit_error *resolve_selector(struct resolver *resolver);
MUST_CHECK struct pmukit_error *resolve_tracepoints(struct resolver *resolver);
MUST_CHECK struct pmukit_error *resolve_breakpoint(struct resolver *resolver);

/* Appends a blank event. The pointer is valid until the next one is added. */
MUST_CHECK struct pmukit_error *resolver_add(struct resolver *resolver, enum event_kind kind,
                                             uint32_t type, const char *pmu_name,
                                             struct event **event);
MUST_CHECK struct pmukit_error *resolver_add_on_source(struct resolver *resolver,
                                                       const struct event_source *source,
                                                       struct event **event);
/* Applies the selector's terms, but for `used`, which named the event and may be NULL. */
MUST_CHECK struct pmukit_error *resolver_apply_terms(struct resolver *resolver,
                                                     const struct term *used, struct event *event);

/* These say that a name is unknown, with the nearest names. `only` may be NULL. */
ERROR_RESULT struct pmukit_error *error_unknown_event(const struct resolver *resolver,
                                                      const struct event_source *only,
                                                      const char *name);
ERROR_RESULT struct pmukit_error *error_unknown_pmu(struct platform *platform, const char *name);
