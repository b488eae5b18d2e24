#include "explain/encoding.h"
#include "options.h"

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO_VECTOR struct string_vector selectors = { 0 };
	struct platform_options machine = { 0 };
	struct operands operands;
	struct output_options format = { 0 };
	struct output output = { 0 };
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &selectors,
		            "events, as an alternative to operands"),
		OPTIONS_MACHINE(&machine),
		OPTIONS_FORMAT(&format, "table, csv or json"),
		{ 0 },
	};

	TRY(options_parse(&encode_command, specs, argc, argv, &operands));
	TRY(options_choose_output(&format, &output));
	for (int i = 0; i < operands.count; i++)
		TRY(vector_push(&selectors, operands.words[i]));
	if (!selectors.count)
		return error_new(PMUKIT_INVALID, "name an event, as in: pmukit encode cycles");

	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(event_list_free) struct event_list list = { 0 };

	TRY(platform_open(&machine, &platform));
	vector_for_each(selector, &selectors)
		TRY(event_list_parse(&list, platform, *selector));
	TRY(encodings_write(platform, &list, &output));
	fflush(stdout);
	vector_for_each(event, &list.events) {
		if (!event_is_impossible(event))
			continue;
		print_notice("%s cannot be counted on %s: %s", event->name, platform_name(platform),
		             event->hardware.reason);
		*status = EXIT_ERROR;
	}
	return NULL;
}

const struct command encode_command = {
	.name = "encode",
	.summary = "Show what an event's name means to the kernel and the hardware",
	.usage = "encode [OPTIONS] EVENT...",
	.examples = "  pmukit encode --cpu broadwell LLC-load-misses\n"
		    "  pmukit encode --cpu broadwell 'cpu/UOPS_ISSUED.STALL_CYCLES,cmask=10/u'\n"
		    "  pmukit encode --cpu power8 --json r40130\n",
	.run = run,
};
