/* One sample as perf script prints it. */
#pragma once

#include "profile/stacks.h"
#include "script/addresses.h"
#include "script/script.h"

struct event_format {
	uint32_t fields; /* With none, its samples are left out. */
	bool shows_stack;
	const char *name; /* That the label was made from. */
	struct text label;
};

struct event_format script_event_format(const struct script_settings *settings,
                                        const struct perf_event_attr *attr);

/* Zero it. */
struct sample_printer {
	struct analysis *analysis;
	const struct script_settings *settings;
	VECTOR(struct event_format) events;
	struct address_texts texts;
	struct tracepoints *tracepoints; /* NULL until one is met. */
	struct address_vector scratch;
	size_t data_source_width; /* The widest so far, to which perf pads the rest. */
};

MUST_CHECK struct pmukit_error *sample_printer_start(struct sample_printer *printer,
                                                     struct analysis *analysis,
                                                     const struct script_settings *settings);
void sample_printer_free(struct sample_printer *printer);

MUST_CHECK struct pmukit_error *script_add_sample(struct text *out, struct sample_printer *printer,
                                                  const struct sample *sample,
                                                  const struct task_view *task);
