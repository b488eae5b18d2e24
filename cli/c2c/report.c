#include "c2c/render.h"

#include "analysis_options.h"
#include "html/pages.h"
#include <stdio.h>

#define LINES_IN_TEXT 10
#define LINES_IN_PAGE 200
#define NOT_GIVEN (-1)

extern const struct command c2c_report_command;

enum c2c_format {
	C2C_TABLE,
	C2C_CSV,
	C2C_JSON,
	C2C_HTML,
};

struct c2c_options {
	struct analysis_options analysis;
	const char *output;
	int format, limit, line_size;
};

struct c2c {
	struct reading reading;
	struct access_stream stream;
	struct sharing sharing;
};

static void c2c_free(struct c2c *c2c)
{
	sharing_free(&c2c->sharing);
	access_stream_free(&c2c->stream);
	reading_free(&c2c->reading);
}

static struct pmukit_error *parse(int argc, char **argv, struct c2c_options *options,
                                  struct operands *operands)
{
	static const char *const formats[] = { "table", "csv", "json", "html", NULL };
	const char *format = NULL;
	bool json = false, stdio = false;
	const struct option_spec specs[] = {
		OPTION_NUMBER(
			'n', "limit", "N", &options->limit, 0, INT32_MAX,
			"show N lines; 0 is all (10 in a table, 200 in a page, otherwise all)"),
		OPTION_NUMBER(0, "line-size", "BYTES", &options->line_size, SMALLEST_LINE_SIZE,
		              LARGEST_LINE_SIZE, "in place of the recorded machine's"),
		OPTION_STRING(0, "format", "FORMAT", &format, "table, csv, json or html"),
		OPTION_FLAG(0, "json", &json, "the same as --format json"),
		OPTION_FLAG(0, "stdio", &stdio, "accepted as in perf; it is always so"),
		OPTION_STRING('o', "output", "FILE", &options->output, "write to this file"),
		OPTIONS_ANALYSIS(&options->analysis),
		{ 0 },
	};

	TRY(options_parse(&c2c_report_command, specs, argc, argv, operands));
	options->format = json ? C2C_JSON : C2C_TABLE;
	TRY(option_choose("format", format, formats, &options->format));
	if (json && options->format != C2C_JSON)
		return error_new(PMUKIT_INVALID, "--json contradicts --format %s", format);
	if (options->line_size & (options->line_size - 1))
		return error_new(PMUKIT_INVALID, "--line-size %d is not a power of two",
		                 options->line_size);
	if (options->limit == NOT_GIVEN)
		options->limit = options->format == C2C_TABLE  ? LINES_IN_TEXT
		                 : options->format == C2C_HTML ? LINES_IN_PAGE
		                                               : 0;
	return NULL;
}

static struct pmukit_error *count(void *context, const struct memory_access *access)
{
	struct c2c *c2c = context;
	const struct filter *filter = &c2c->reading.filter;
	const struct sample *sample = access->sample;
	char buffer[COMM_BUFFER_SIZE];

	if (!filter_keeps_time(filter, sample->time) || !filter_keeps_cpu(filter, sample->cpu) ||
	    !filter_keeps_thread(filter,
	                         filter->comms.keys.count ? task_comm(access->task, buffer) : "",
	                         sample->pid, sample->tid))
		return NULL;
	if (filter_has_places(filter)) {
		const struct frame *frame = &c2c->stream.frames.frames.items[access->frame];

		if (!filter_keeps_place(filter, c2c->reading.analysis.symbols, frame->binary,
		                        frame->location.symbol))
			return NULL;
	}
	return sharing_count(&c2c->sharing, access);
}

static struct pmukit_error *print(const struct c2c *c2c, enum c2c_format format)
{
	const struct sharing *sharing = &c2c->sharing;

	if (format == C2C_HTML)
		return c2c_print_html(sharing, c2c->reading.analysis.header->path);
	if (format == C2C_TABLE)
		return c2c_print_text(sharing);
	if (format == C2C_CSV)
		return c2c_print_csv(sharing);
	c2c_print_json(sharing);
	return NULL;
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	struct c2c_options options = { .limit = NOT_GIVEN };
	AUTO(c2c_free) struct c2c c2c = { 0 };
	struct analysis *analysis = &c2c.reading.analysis;
	struct sharing *sharing = &c2c.sharing;
	struct operands operands;

	(void)status;
	TRY(parse(argc, argv, &options, &operands));
	TRY(reading_open(&c2c.reading, &options.analysis, &operands));
	if (!recording_samples(analysis->header, PERF_SAMPLE_TID))
		return error_new(PMUKIT_INVALID,
		                 "%s does not say which thread made each sample; record with "
		                 "`pmukit c2c record`",
		                 analysis->header->path);
	sharing->line_size = (unsigned)options.line_size ?: recorded_line_size(analysis->header);
	TRY(access_stream_run(&c2c.stream, analysis, count, &c2c));
	TRY(sharing_find(sharing, analysis, &c2c.stream.frames, options.limit));
	progress_finish(&c2c.reading.progress);
	TRY(reading_redirect_output(&c2c.reading, options.output));
	TRY(reading_start_output(&c2c.reading));
	TRY(print(&c2c, options.format));
	reading_finish(&c2c.reading);
	if (c2c.stream.objects)
		vector_for_each(warning, object_store_notices(c2c.stream.objects))
			print_notice("warning: %s", warning->line);
	if (options.format != C2C_TABLE && !sharing->lines.count)
		print_notice("%s", sharing->note);
	return NULL;
}

const struct command c2c_report_command = {
	.name = "c2c report",
	.summary = "Show the cache lines that threads fight over, and what to change",
	.usage = "c2c report [-i FILE] [OPTIONS]",
	.examples = "  pmukit c2c report\n"
		    "  pmukit c2c report -i server.data --comms worker --limit 3\n"
		    "  pmukit c2c report --line-size 128 --json\n",
	.run = run,
};
