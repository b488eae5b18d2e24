/* Event names, in perf's syntax, turned into what perf_event_open() takes. */
#ifndef PMUKIT_EVENTS_H
#define PMUKIT_EVENTS_H

#include <pmukit/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_event_attr;
struct pmukit_events;

/*
 * Parses a list such as "{cycles,instructions}:u,LLC-load-misses". A name gives one event for each
 * PMU that has it: each kind of core, each instance of an uncore unit.
 */
PMUKIT_API struct pmukit_error *pmukit_events_parse(struct pmukit_machine *machine,
                                                    const char *list,
                                                    struct pmukit_events **events);
/* Accepts NULL. */
PMUKIT_API void pmukit_events_free(struct pmukit_events *events);

PMUKIT_API size_t pmukit_events_count(const struct pmukit_events *events);

/* Below, `index` is less than the count, and strings live as long as the events. */
PMUKIT_API const char *pmukit_events_name(const struct pmukit_events *events, size_t index);
PMUKIT_API const char *pmukit_events_pmu(const struct pmukit_events *events, size_t index);
/* A count times the scale is in the unit, such as "Joules" or "MiB". Most have 1 and "". */
PMUKIT_API double pmukit_events_scale(const struct pmukit_events *events, size_t index);
PMUKIT_API const char *pmukit_events_unit(const struct pmukit_events *events, size_t index);
/* The index of its group's leader; its own if it leads or stands alone. */
PMUKIT_API size_t pmukit_events_leader(const struct pmukit_events *events, size_t index);

/*
 * Fills `size` bytes, the caller's sizeof(struct perf_event_attr), with the type, configs,
 * modifiers and period, and zeroes the rest. It fails, as PMUKIT_UNSUPPORTED, rather than give an
 * attr that would count something else or be refused: the CPU has no such event, the PMU's type or
 * format is not known, or the event is a tool event such as duration_time.
 */
PMUKIT_API struct pmukit_error *pmukit_events_attr(const struct pmukit_events *events, size_t index,
                                                   struct perf_event_attr *attr, size_t size);

#ifdef __cplusplus
}
#endif

#endif
