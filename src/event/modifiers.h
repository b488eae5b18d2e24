/* The letters after an event or a group. */
#pragma once

#include "event/event.h"
#include "event/syntax.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWebR"

/* Adds to what earlier modifiers chose, so a group's may follow the event's own. */
MUST_CHECK struct pmukit_error *modifiers_apply(const struct scanner *scanner,
                                                const struct token *modifiers, struct event *event);
/* Appends the letters that give the attr's privilege levels, precision and pinning. */
void modifiers_describe(const struct perf_event_attr *attr, struct text *letters);
