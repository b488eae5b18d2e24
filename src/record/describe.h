/* The parts of a recording's header that describe where and how it was made. */
#pragma once

#include "perfdata/writer.h"
#include "record/settings.h"

MUST_CHECK struct pmukit_error *describe_host(struct writer *writer, struct machine *machine,
                                              const struct record_settings *settings);
/* CPUs, memory nodes and caches. */
MUST_CHECK struct pmukit_error *describe_topology(struct writer *writer, struct machine *machine);
/* The formats of the tracepoints among the events, if there are any. */
MUST_CHECK struct pmukit_error *describe_tracepoints(struct writer *writer, struct machine *machine,
                                                     const struct event_list *list);
/* `name` is a path below its mount point. */
MUST_CHECK struct pmukit_error *read_tracefs(const char *name, struct text *contents);
