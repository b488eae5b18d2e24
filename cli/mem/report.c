#include "mem/report.h"

#include "base/scan.h"
#include "html/pages.h"

#define DATA_ORDER "object,field,level"

extern const struct command mem_report_command;

enum mem_format {
	MEM_AS_TABLE,
	MEM_AS_CSV,
	MEM_AS_JSON,
	MEM_AS_HTML,
};

struct arguments {
	struct analysis_options analysis;
	const char *sort, *type, *percent_limit, *format, *output;
	int page_size;
	bool show_samples, json, stdio;
};

static void mem_report_free(struct mem_report *report)
{
	mem_profile_free(&report->profile);
	reading_free(&report->reading);
}

static struct pmukit_error *parse(int argc, char **argv, struct arguments *arguments,
                                  struct operands *operands)
{
	const struct option_spec specs[] = {
		OPTION_STRING('s', "sort", "KEYS", &arguments->sort,
		              "object, field, level, op, snoop, tlb, lock, symbol, dso, srcline,"
		              " comm, pid, tid, cpu, page, cacheline, address"),
		OPTION_STRING('t', "type", "LIST", &arguments->type, "load, store or both"),
		OPTION_FLAG('n', "show-nr-samples", &arguments->show_samples,
		            "a column of samples"),
		OPTION_STRING(0, "percent-limit", "PERCENT", &arguments->percent_limit,
		              "hide lighter rows"),
		OPTION_NUMBER(0, "page-size", "BYTES", &arguments->page_size, 1, 1 << 30,
		              "for --sort page (4096; 65536 on POWER)"),
		OPTION_STRING(0, "format", "FORMAT", &arguments->format,
		              "table, csv, json or html"),
		OPTION_FLAG(0, "json", &arguments->json, "the same as --format json"),
		OPTION_FLAG(0, "stdio", &arguments->stdio, "accepted as in perf; it is always so"),
		OPTION_STRING('o', "output", "FILE", &arguments->output, "write to this file"),
		OPTIONS_ANALYSIS(&arguments->analysis),
		{ 0 },
	};

	return options_parse(&mem_report_command, specs, argc, argv, operands);
}

static struct pmukit_error *parse_type(const char *list, struct mem_options *options)
{
	static const char *const types[] = { "load", "store", NULL };
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;
	bool wanted[2] = { 0 };

	TRY_ALLOC(copy);
	for (char *word; (word = strsep(&rest, ","));) {
		int type = 0;

		TRY(option_choose("type", trim(word), types, &type));
		wanted[type] = true;
	}
	options->only_loads = !wanted[1];
	options->only_stores = !wanted[0];
	return NULL;
}

static struct pmukit_error *choose_views(struct mem_report *report, const char *sort)
{
	static const char *const overview[PART_COUNT] = {
		[PART_LEVELS] = "op,level",
		[PART_OBJECTS] = "object",
		[PART_FIELDS] = "object,field",
		[PART_CODE] = "srcline,symbol,object",
	};
	struct mem_profile *profile = &report->profile;

	_Static_assert(PART_COUNT <= MOST_MEM_VIEWS, "each part has a view");
	profile->view_count = report->is_overview ? PART_COUNT : 1;
	for (size_t i = 0; i < profile->view_count; i++)
		TRY(mem_order_parse(report->is_overview ? overview[i] : sort ?: DATA_ORDER,
		                    &profile->views[i].order));
	return NULL;
}

static struct pmukit_error *settle(const struct arguments *arguments, struct mem_report *report,
                                   struct mem_options *options, int *format)
{
	static const char *const formats[] = { "table", "csv", "json", "html", NULL };

	*format = arguments->json ? MEM_AS_JSON : MEM_AS_TABLE;
	TRY(option_choose("format", arguments->format, formats, format));
	if (arguments->json && *format != MEM_AS_JSON)
		return error_new(PMUKIT_INVALID, "--json and --format %s disagree",
		                 arguments->format);
	if (arguments->page_size & (arguments->page_size - 1))
		return error_new(PMUKIT_INVALID, "--page-size takes a power of two");
	TRY(parse_type(arguments->type ?: "load,store", options));
	TRY(parse_percent_limit(arguments->percent_limit, &report->percent_limit));

	bool is_for_people = *format == MEM_AS_TABLE || *format == MEM_AS_HTML;

	options->page_size = arguments->page_size;
	options->by_wait = is_for_people;
	report->has_percent_limit = arguments->percent_limit;
	report->show_samples = arguments->show_samples;
	report->is_overview = !arguments->sort && is_for_people;
	report->profile.views[0].has_traits = *format == MEM_AS_JSON;
	return choose_views(report, arguments->sort);
}

static bool uses_symbols(const struct mem_report *report)
{
	static const enum mem_key keys[] = { MEM_OBJECT, MEM_FIELD, MEM_SYMBOL, MEM_SRCLINE };
	const struct mem_view *view = &report->profile.views[0];
	bool uses = report->is_overview || view->has_traits;

	array_for_each(key, keys)
		uses |= mem_order_has(&view->order, *key);
	vector_for_each(event, &report->profile.events)
		uses |= event->method == METHOD_TIMER;
	return uses;
}

static void print_notices(const struct mem_report *report)
{
	const struct access_stream *stream = &report->profile.stream;
	const char *path = report->reading.analysis.header->path;
	bool keeps_any = false;

	vector_for_each(warning, object_store_notices(stream->objects))
		print_notice("warning: %s", warning->line);
	vector_for_each(event, &report->profile.events)
		keeps_any |= event->cost.samples > 0;
	if (!stream->samples)
		print_notice("%s has no memory samples", path);
	else if (!keeps_any)
		print_notice("no memory sample in %s passes the filters", path);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	struct arguments arguments = { 0 };
	struct mem_options options = { 0 };
	AUTO(mem_report_free) struct mem_report report = { 0 };
	struct reading *reading = &report.reading;
	struct operands operands;
	int format;

	(void)status;
	TRY(parse(argc, argv, &arguments, &operands));
	TRY(settle(&arguments, &report, &options, &format));
	TRY(reading_open(reading, &arguments.analysis, &operands));
	TRY(mem_profile_read(&report.profile, &reading->analysis, &reading->filter, &options));
	progress_finish(&reading->progress);
	TRY(reading_redirect_output(reading, arguments.output));
	reading->ignores_symbols = !uses_symbols(&report) && !arguments.analysis.filter.symbols;
	TRY(reading_start_output(reading));
	if (format == MEM_AS_TABLE)
		TRY(mem_report_print_tables(&report));
	else if (format == MEM_AS_HTML)
		TRY(mem_report_print_html(&report));
	else
		(format == MEM_AS_CSV ? mem_report_print_csv : mem_report_print_json)(&report);
	reading_finish(reading);
	print_notices(&report);
	return NULL;
}

const struct command mem_report_command = {
	.name = "mem report",
	.summary = "Show which data a recording's samples waited on",
	.usage = "mem report [-i FILE] [OPTIONS]",
	.examples = "  pmukit mem report\n"
		    "  pmukit mem report -t load --sort level,snoop -n\n"
		    "  pmukit mem report --sort field,srcline --percent-limit 1\n"
		    "  pmukit mem report -i old.data --json --sort object\n",
	.run = run,
};
