#include "script/samples.h"
#include "base/clock.h"
#include "model/data_source.h"
#include "output/padded.h"
#include "script/hardware.h"
#include "tracepoint/tracepoints.h"
#include <inttypes.h>

#define COMM_WIDTH 16
#define NARROW_ID_WIDTH 5 /* As in perf 6.1. */
#define WIDE_ID_WIDTH 7   /* As in perf 6.12. */
#define MISC_WIDTH 6
#define SECONDS_WIDTH 5
#define PERIOD_WIDTH 10
#define NUMBER_WIDTH 16

static struct pmukit_error *make_labels(struct sample_printer *printer)
{
	const char **names = printer->analysis->event_names;
	size_t widest = 0;

	for (size_t i = 0; i < printer->events.count; i++)
		widest = MAX(widest, strlen(names[i]));
	vector_for_each(format, &printer->events) {
		format->name = names[format - printer->events.items];
		text_truncate(&format->label, 0);
		text_add_name(&format->label, format->name, widest);
		text_add(&format->label, ": ");
		TRY(text_check(&format->label));
	}
	return NULL;
}

struct event_format script_event_format(const struct script_settings *settings,
                                        const struct perf_event_attr *attr)
{
	bool has_stack = attr->sample_type & PERF_SAMPLE_CALLCHAIN && !settings->hide_stacks;
	uint32_t fields = fields_of_event(&settings->fields, attr, has_stack);

	return (struct event_format){ .fields = fields,
		                      .shows_stack = has_stack && fields & SCRIPT_IP };
}

struct pmukit_error *sample_printer_start(struct sample_printer *printer, struct analysis *analysis,
                                          const struct script_settings *settings)
{
	const struct recording_header *header = analysis->header;

	printer->analysis = printer->texts.analysis = analysis;
	printer->settings = settings;
	printer->texts.manner = (settings->is_like_perf ? MANNER_LIKE_PERF : 0) |
	                        (settings->whole_paths ? MANNER_WHOLE_PATHS : 0);
	printer->id_width = settings->is_like_perf || script_shows_task_events(settings)
	                            ? WIDE_ID_WIDTH
	                            : NARROW_ID_WIDTH;
	vector_for_each(event, &header->events)
		TRY(vector_push(&printer->events, script_event_format(settings, &(*event)->attr)));
	vector_for_each(format, &printer->events)
		if (format->fields & SCRIPT_BINARY_OFFSET)
			printer->texts.manner |= MANNER_BINARY_OFFSETS;
	return NULL;
}

void sample_printer_free(struct sample_printer *printer)
{
	vector_for_each(format, &printer->events) {
		text_free(&format->label);
		text_free(&format->period_text);
	}
	vector_free(&printer->events);
	address_texts_free(&printer->texts);
	tracepoints_free(TAKE(printer->tracepoints));
	source_texts_free(&printer->sources);
	vector_free(&printer->scratch);
}

void script_add_misc(struct text *out, uint32_t type, const struct sample *sample)
{
	static const char *const modes[PERF_RECORD_MISC_CPUMODE_MASK + 1] = { "",  "K", "U", "H",
		                                                              "G", "g", "",  "" };
	bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
	uint16_t misc = sample->misc;

	text_add(out, modes[misc & PERF_RECORD_MISC_CPUMODE_MASK]);
	if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
	    misc & PERF_RECORD_MISC_MMAP_DATA)
		text_add(out, "M");
	if (type == PERF_RECORD_COMM && misc & PERF_RECORD_MISC_COMM_EXEC)
		text_add(out, "E");
	if (is_switch && misc & PERF_RECORD_MISC_SWITCH_OUT)
		text_add(out, misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S");
}

/* Up to the time's decimal point. */
static void add_line_start(struct text *out, const struct sample_printer *printer,
                           const struct event_format *format, uint32_t type,
                           const struct sample *sample, const struct task_view *task)
{
	uint32_t ids = format->fields & (SCRIPT_PID | SCRIPT_TID);
	char buffer[COMM_BUFFER_SIZE];
	size_t line = out->length;

	if (format->fields & SCRIPT_COMM) {
		text_add_name(out, task_comm(task, buffer), format->shows_stack ? 0 : COMM_WIDTH);
		/* FlameGraph's parser needs three columns before the id. */
		text_add_repeated(
			out, ' ',
			out->length - line == 1 && printer->id_width == NARROW_ID_WIDTH ? 2 : 1);
	}
	if (ids)
		text_add_signed(out, ids & SCRIPT_PID ? sample->pid : sample->tid,
		                printer->id_width);
	if (ids == (SCRIPT_PID | SCRIPT_TID)) {
		text_add_char(out, '/');

		size_t start = out->length;

		text_add_signed(out, sample->tid, 0);
		text_add_spaces(out, out->length - start, printer->id_width);
	}
	if (ids)
		text_add_char(out, ' ');
	if (format->fields & SCRIPT_CPU) {
		text_add(out, sample->cpu < 0 ? "[-" : "[");
		text_add_decimal(out, (uint64_t)llabs(sample->cpu), sample->cpu < 0 ? 2 : 3, '0');
		text_add(out, "] ");
	}
	if (format->fields & SCRIPT_MISC) {
		size_t start = out->length;

		script_add_misc(out, type, sample);
		text_add_spaces(out, out->length - start, MISC_WIDTH);
	}
	if (format->fields & SCRIPT_TIME) {
		text_add_decimal(out, sample->time / SECOND, SECONDS_WIDTH, ' ');
		text_add_char(out, '.');
	}
}

static void add_usual_line_start(struct text *out, struct sample_printer *printer,
                                 const struct sample *sample, const struct task_view *task)
{
	const struct event_format *format = &printer->events.items[sample->event->index];
	uint32_t hash =
		(uint32_t)sample->tid * 31 + (uint32_t)sample->cpu * 17 + sample->event->index;
	struct line_start *kept = &printer->line_starts[hash % ARRAY_SIZE(printer->line_starts)];
	uint64_t seconds = sample->time / SECOND;
	size_t start = out->length;

	if (kept->format == format && kept->comm == task->comm && kept->seconds == seconds &&
	    kept->pid == sample->pid && kept->tid == sample->tid && kept->cpu == sample->cpu &&
	    (kept->misc == sample->misc || !(format->fields & SCRIPT_MISC))) {
		text_add_bytes(out, kept->text, kept->length);
		return;
	}
	add_line_start(out, printer, format, PERF_RECORD_SAMPLE, sample, task);
	if (out->length - start > sizeof(kept->text))
		return;
	*kept = (struct line_start){
		.format = format,
		.comm = task->comm,
		.seconds = seconds,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.misc = sample->misc,
		.length = (uint16_t)(out->length - start),
	};
	memcpy(kept->text, text_string(out) + start, kept->length);
}

static void add_fraction(struct text *out, uint64_t time, bool nanoseconds)
{
	text_add_decimal(out, nanoseconds ? time % SECOND : time % SECOND / 1000,
	                 nanoseconds ? 9 : 6, '0');
	text_add(out, ": ");
}

/* With --reltime or --deltatime, it is a copy with another time. */
static const struct sample *as_timed(struct sample_printer *printer, const struct sample *sample,
                                     struct sample *copy)
{
	const struct script_settings *settings = printer->settings;

	if (!settings->since_first && !settings->since_previous)
		return sample;

	uint64_t origin = printer->time_origin ?: sample->time;

	printer->time_origin = settings->since_first ? origin : sample->time;
	*copy = *sample;
	copy->time -= MIN(origin, sample->time);
	return copy;
}

/* A timer's period never changes. */
static struct pmukit_error *add_period(struct text *out, struct event_format *format,
                                       uint64_t period)
{
	struct text *kept = &format->period_text;

	if (!kept->length || period != format->period) {
		format->period = period;
		text_truncate(kept, 0);
		text_add_decimal(kept, period, PERIOD_WIDTH, ' ');
		text_add_char(kept, ' ');
	}
	text_add_bytes(out, kept->data, kept->length);
	return text_check(kept);
}

static bool is_page_fault(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_PAGE_FAULTS ||
	                                            attr->config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
	                                            attr->config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static struct pmukit_error *add_data_address(struct text *out, struct address_texts *texts,
                                             const struct sample *sample,
                                             const struct task_view *task, uint32_t fields)
{
	text_add_hex(out, sample->address, NUMBER_WIDTH, ' ');
	if (!is_page_fault(&sample->event->attr))
		return NULL;
	return script_add_address(out, texts, task, cpumode_of_address(task, sample->address),
	                          sample->address,
	                          fields & SCRIPT_NAME_FIELDS & ~SCRIPT_SOURCE_LINE);
}

static void add_data_source(struct text *out, struct sample_printer *printer, uint64_t value)
{
	size_t start = out->length;

	text_add_hex(out, value, NUMBER_WIDTH, ' ');
	text_add_char(out, ' ');
	data_source_perf_text(value, out);
	printer->data_source_width = MAX(printer->data_source_width, out->length - start);
	text_printf(out, "%*s", (int)(printer->data_source_width - (out->length - start)), "");
}

static void add_page_size(struct text *out, uint64_t size)
{
	const char *unit = "BKMG";

	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	if (size)
		text_printf(out, " %" PRIu64 "%c", size, *unit);
	else
		text_add(out, " N/A");
}

static struct pmukit_error *add_stack(struct text *out, struct sample_printer *printer,
                                      const struct sample *sample, const struct task_view *task)
{
	struct shown_frames frames;

	TRY(shown_frames_start(&frames, printer, sample, task));
	text_add_char(out, '\n');
	while (shown_frames_next(&frames))
		TRY(script_add_address(out, &printer->texts, task, frames.walk.cpumode,
		                       frames.address, frames.style));
	return NULL;
}

struct pmukit_error *script_add_trace(struct text *out, struct sample_printer *printer,
                                      const struct sample *sample, const struct task_view *task)
{
	if (!sample->raw_size)
		return NULL;
	if (!printer->tracepoints)
		TRY(tracepoints_create(printer->analysis, &printer->tracepoints));
	return tracepoints_print(out, printer->tracepoints, sample, task);
}

static struct pmukit_error *add_code(struct text *out, struct sample_printer *printer,
                                     const struct event_format *format, const struct sample *sample,
                                     const struct task_view *task)
{
	if (format->shows_stack)
		return add_stack(out, printer, sample, task);
	text_add_char(out, ' ');
	text_add_hex(out, sample->ip, NUMBER_WIDTH, ' ');
	return script_add_address(out, &printer->texts, task, sample->cpumode, sample->ip,
	                          format->fields & SCRIPT_NAME_FIELDS);
}

struct pmukit_error *script_source_text(struct sample_printer *printer, const struct sample *sample,
                                        const struct task_view *task, unsigned *number,
                                        const char **text)
{
	struct named_address code;

	TRY(script_name_address(&printer->texts, task, sample->cpumode, sample->ip,
	                        SCRIPT_SOURCE_LINE, &code));
	*number = code.functions->line;
	return source_texts_line(&printer->sources, printer->analysis->symbols, code.binary,
	                         code.functions, text);
}

static struct pmukit_error *add_source_text(struct text *out, struct sample_printer *printer,
                                            const struct sample *sample,
                                            const struct task_view *task)
{
	const char *text;
	unsigned number;

	TRY(script_source_text(printer, sample, task, &number, &text));
	if (!text)
		return NULL;
	text_printf(out, "|%-8u ", number);
	for (; *text == '\t'; text++)
		text_add_char(out, '\t');
	text_add_name(out, text, 0);
	text_add_char(out, '\n');
	return NULL;
}

struct pmukit_error *script_add_sample(struct text *out, struct sample_printer *printer,
                                       const struct sample *sample, const struct task_view *task)
{
	struct event_format *format = &printer->events.items[sample->event->index];
	uint32_t fields = format->fields;

	if (!fields)
		return NULL;
	/* A pipe may name its events after the header. */
	if (format->name != printer->analysis->event_names[sample->event->index])
		TRY(make_labels(printer));

	struct sample copy;
	const struct sample *timed = as_timed(printer, sample, &copy);

	add_usual_line_start(out, printer, timed, task);
	if (fields & SCRIPT_TIME)
		add_fraction(out, timed->time, printer->settings->nanoseconds);
	if (fields & SCRIPT_PERIOD)
		TRY(add_period(out, format, sample->period));
	if (fields & SCRIPT_EVENT)
		text_add_bytes(out, format->label.data, format->label.length);
	if (fields & SCRIPT_TRACE) {
		size_t start = out->length;

		TRY(script_add_trace(out, printer, sample, task));
		text_make_visible(out, start);
	}
	if (fields & SCRIPT_ADDRESS)
		TRY(add_data_address(out, &printer->texts, sample, task, fields));
	if (fields & SCRIPT_DATA_SOURCE)
		add_data_source(out, printer, sample->data_source);
	if (fields & SCRIPT_WEIGHT)
		text_add_decimal(out, sample->weight, NUMBER_WIDTH, ' ');
	if (fields & SCRIPT_INSTRUCTION_LATENCY)
		text_add_decimal(out, sample->instruction_latency, NUMBER_WIDTH, ' ');
	if (fields & SCRIPT_CGROUP) {
		text_add_char(out, ' ');
		text_add_name(out,
		              tasks_cgroup(printer->analysis->tasks, sample->cgroup) ?: "unknown",
		              0);
	}
	if (fields & SCRIPT_IP)
		TRY(add_code(out, printer, format, sample, task));
	if (fields & (SCRIPT_INTERRUPT_REGISTERS | SCRIPT_REGISTERS))
		script_add_registers(out, printer->analysis->header->arch, sample, fields);
	if (fields & (SCRIPT_BRANCHES | SCRIPT_BRANCH_SYMBOLS))
		TRY(script_add_branches(
			out, &printer->texts, sample, task,
			fields |
				(printer->settings->is_like_perf ? SCRIPT_BRANCH_SPECULATION : 0)));
	if (fields & SCRIPT_PHYSICAL_ADDRESS)
		text_add_hex(out, sample->physical_address, NUMBER_WIDTH, ' ');
	if (fields & SCRIPT_DATA_PAGE_SIZE)
		add_page_size(out, sample->data_page_size);
	if (fields & SCRIPT_CODE_PAGE_SIZE)
		add_page_size(out, sample->code_page_size);
	text_add_char(out, '\n');
	if (fields & SCRIPT_SOURCE_TEXT)
		TRY(add_source_text(out, printer, sample, task));
	return text_check(out);
}

struct pmukit_error *script_add_task_event(struct text *out, struct sample_printer *printer,
                                           const struct task_event *event)
{
	const struct event_format *format = &printer->events.items[event->origin.event->index];
	struct sample copy;
	const struct sample *timed =
		event->origin.time ? as_timed(printer, &event->origin, &copy) : &event->origin;

	add_line_start(out, printer, format, event->record->header.type, timed, event->task);
	if (format->fields & SCRIPT_TIME)
		add_fraction(out, timed->time, printer->settings->nanoseconds);

	size_t start = out->length;

	text_add(out, event->name);
	task_event_add_details(out, event->record);
	text_make_visible(out, start);
	text_add_char(out, '\n');
	return text_check(out);
}
