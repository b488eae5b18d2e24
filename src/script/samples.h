/* One sample as perf script prints it. */
#pragma once

#include "profile/stacks.h"
#include "script/addresses.h"
#include "script/task_events.h"
#include "symbol/source_text.h"

struct event_format {
	uint32_t fields; /* With none, its samples are left out. */
	bool shows_stack;
	const char *name; /* That the label was made from. */
	struct text label;
	uint64_t period; /* The latest. */
	struct text period_text;
};

struct event_format script_event_format(const struct script_settings *settings,
                                        const struct perf_event_attr *attr);

/* The start of a thread's lines, within one second. */
struct line_start {
	const struct event_format *format;
	const char *comm;
	uint64_t seconds;
	int32_t pid, tid, cpu;
	uint16_t misc, length;
	char text[64];
};

/* Zero it. */
struct sample_printer {
	struct analysis *analysis;
	const struct script_settings *settings;
	VECTOR(struct event_format) events;
	struct address_texts texts;
	struct tracepoints *tracepoints; /* NULL until one is met. */
	struct source_texts sources;
	struct address_vector scratch;
	struct line_start line_starts[256];
	size_t id_width;
	uint64_t time_origin;     /* For relative times; 0 before the first line. */
	size_t data_source_width; /* The widest so far, to which perf pads the rest. */
};

MUST_CHECK struct pmukit_error *sample_printer_start(struct sample_printer *printer,
                                                     struct analysis *analysis,
                                                     const struct script_settings *settings);
void sample_printer_free(struct sample_printer *printer);

MUST_CHECK struct pmukit_error *script_add_sample(struct text *out, struct sample_printer *printer,
                                                  const struct sample *sample,
                                                  const struct task_view *task);
MUST_CHECK struct pmukit_error *script_add_task_event(struct text *out,
                                                      struct sample_printer *printer,
                                                      const struct task_event *event);
/* The letters of -F misc. `sample` is the origin of a record of that type, with its `misc`. */
void script_add_misc(struct text *out, uint32_t type, const struct sample *sample);
/* It may hold control characters. */
MUST_CHECK struct pmukit_error *script_add_trace(struct text *out, struct sample_printer *printer,
                                                 const struct sample *sample,
                                                 const struct task_view *task);

/* The line of source at the sample's address. `*text` is NULL if it cannot be had. */
MUST_CHECK struct pmukit_error *script_source_text(struct sample_printer *printer,
                                                   const struct sample *sample,
                                                   const struct task_view *task, unsigned *number,
                                                   const char **text);

/* The frames of a sample's stack that are shown, from the innermost. */
struct shown_frames {
	uint64_t address;
	uint32_t style;

	uint32_t usual_style, unwound_style;
	struct stack_walk walk;
	bool is_unwound; /* Its user frames are. */
	int left;
};

static inline MUST_CHECK struct pmukit_error *shown_frames_start(struct shown_frames *frames,
                                                                 struct sample_printer *printer,
                                                                 const struct sample *sample,
                                                                 const struct task_view *task)
{
	const struct script_settings *settings = printer->settings;
	uint32_t style = (printer->events.items[sample->event->index].fields & SCRIPT_NAME_FIELDS) |
	                 ADDRESS_OF_FRAME;
	uint32_t inlined = settings->no_inlined ? 0 : ADDRESS_WITH_INLINED;
	struct raw_stack stack;

	TRY(sample_stack(printer->analysis, task, sample, &printer->scratch, &stack));
	*frames = (struct shown_frames){
		.usual_style = style | (settings->all_inlined ? inlined : 0),
		.unwound_style = style | inlined,
		.walk = { .stack = { stack.words, stack.count, false },
		          .cpumode = sample->cpumode },
		.is_unwound = sample->stack_size && stack.words != sample->callchain,
		.left = settings->most_frames,
	};
	return NULL;
}

static inline bool shown_frames_next(struct shown_frames *frames)
{
	const struct stack_walk *walk = &frames->walk;

	if (!frames->left-- || !stack_walk_next(&frames->walk))
		return false;

	bool is_unwound = frames->is_unwound && walk->cpumode == PERF_RECORD_MISC_USER;

	/* perf shows the last byte of the call when it unwinds, and otherwise the return. */
	frames->address = walk->address - (walk->is_return && is_unwound);
	frames->style = is_unwound
	                        ? frames->unwound_style
	                        : frames->usual_style | (walk->is_return ? ADDRESS_IS_RETURN : 0);
	return true;
}
