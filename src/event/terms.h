/* Terms to bits: those that define a named event, then the user's, which override them. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

void event_get_configs(const struct event *event, uint64_t words[CONFIG_WORDS]);

/* Whether the term sets bits of the PMU's configs. `pmu` may be NULL. */
bool term_is_field(const struct pmu *pmu, const struct term *term);
/* Whether it is one that any event takes, such as name= or period=. */
bool term_is_general(const struct term *term);

/*
 * Gives the event the configs, scale and unit of `named`. A parameter ("core=?") must be among the
 * selector's terms; with no selector it is an error.
 */
MUST_CHECK struct pmukit_error *terms_apply_named(const struct named_event *named,
                                                  const struct selector *selector,
                                                  struct arena *arena, struct event *event);

/* Applies the selector's terms, apart from `used`, which named the event and may be NULL. */
MUST_CHECK struct pmukit_error *terms_apply(const struct scanner *scanner,
                                            const struct selector *selector,
                                            const struct term *used, struct event *event);
