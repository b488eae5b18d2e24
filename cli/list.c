#include "as_perf.h"
#include "listing/listing.h"
#include "options.h"

static void request_free(struct list_request *request)
{
	vector_free(&request->filter.words);
	notices_free(&request->notices);
	output_free(&request->output);
}

static struct pmukit_error *list_of_machine(const struct platform_options *machine,
                                            struct list_request *request)
{
	AUTO_POINTER(platform_free) struct platform *platform = NULL;

	TRY(platform_open(machine, &platform));
	return request->filter.classes & METRIC_CLASSES ? list_metrics(platform, request)
	                                                : list_events(platform, request);
}

static struct pmukit_error *run(int argc, char **argv, int *status __attribute__((unused)))
{
	struct platform_options machine = { 0 };
	AUTO(request_free) struct list_request request = { 0 };
	struct list_filter *filter = &request.filter;
	struct output_options format = { 0 };
	bool cpus = false, metrics = false;
	const struct option_spec specs[] = {
		OPTION_STRING(0, "topic", "TOPIC", &filter->topic, "only the events of this topic"),
		OPTION_FLAG('v', "long", &request.detailed,
		            "show full descriptions, encodings and errata"),
		OPTION_FLAG(0, "no-desc", &request.no_descriptions, "leave out the descriptions"),
		OPTION_FLAG(0, "raw-dump", &request.only_names, "only the names, on one line"),
		OPTION_FLAG(0, "deprecated", &filter->deprecated, "include deprecated events"),
		OPTION_FLAG(0, "metrics", &metrics, "list the metrics instead of events"),
		OPTION_FLAG(0, "cpus", &cpus, "list the CPU models instead of events"),
		OPTION_STRING(0, "format", "FORMAT", &format.format, "table, csv or json"),
		OPTION_FLAG('j', "json", &format.json, "the same as --format json"),
		OPTION_OUTPUT(&format),
		OPTIONS_MACHINE(&machine),
		{ 0 },
	};
	struct operands operands;

	TRY(options_parse(&list_command, specs, argc, argv, &operands));
	if (cpus && (machine.cpu || machine.sysroot || filter->topic || metrics))
		return error_new(
			PMUKIT_INVALID,
			"--cpus lists models, and takes no --cpu, --sysroot, --topic or --metrics");
	TRY(format_choose(&format, TABLE_FORMATS, &request.output.format));
	if (request.only_names && (cpus || request.output.format != FORMAT_TABLE))
		return error_new(PMUKIT_INVALID, "--raw-dump is text, and of events or metrics");
	request.is_like_perf = is_called_perf() && request.output.format != FORMAT_CSV;
	TRY(output_open(&request.output, format.path, OUTPUT_WHOLE));
	TRY(list_filter_set(filter, operands.words, metrics));
	TRY(cpus ? list_cpus(operands.words, &request) : list_of_machine(&machine, &request));
	TRY(output_close(&request.output));
	notices_print(&request.notices, stderr);
	return NULL;
}

const struct command list_command = {
	.name = "list",
	.summary = "List and search the events and metrics of this or any other CPU",
	.usage = "list [OPTIONS] [hw|sw|cache|pmu|tracepoint] [PATTERN...]\n"
		 "list [OPTIONS] --metrics|metric|metricgroup [PATTERN...]\n"
		 "list --cpus [--json] [PATTERN...]",
	.examples = "  pmukit list sw                        software events\n"
		    "  pmukit list tlb miss                  both words, in a name or description\n"
		    "  pmukit list 'sched:*'                 a glob\n"
		    "  pmukit list --cpu power8 --topic marked\n"
		    "  pmukit list --cpu broadwell --long mem_load_uops_retired\n"
		    "  pmukit list --cpu broadwell --metrics --long miss_rate\n"
		    "  pmukit list --cpus powerpc\n",
	.run = run,
};
