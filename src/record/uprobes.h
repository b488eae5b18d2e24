/*
 * Events of the form uprobe:BINARY:FUNCTION. A task cannot pass an event of the uprobe PMU on to
 * its threads and children, so each is a tracepoint that exists only while it is needed.
 */
#pragma once

#include "count/target.h"

/* Zero it. */
struct uprobes {
	VECTOR(struct uprobe) all;
	VECTOR(int) guards; /* Events that keep the probes in place. */
	char group[32];
	int remover;  /* The process that removes them, or 0. */
	int lifeline; /* It acts when this is closed, as happens even on SIGKILL. */
	struct arena arena;
};

/* Defines the lists' probes, and puts their tracepoints in their place. Start no thread before. */
MUST_CHECK struct pmukit_error *uprobes_define(struct uprobes *probes,
                                               struct string_vector *event_lists,
                                               const struct target_options *target);
/* Close their events first. */
void uprobes_free(struct uprobes *probes);
