#include "mem/record.h"
#include "subcommands.h"

extern const struct command mem_report_command, mem_layout_command;

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	const struct command *const members[] = { &mem_record_command, &mem_report_command,
		                                  &mem_layout_command, NULL };

	return run_subcommand(&mem_command, members, argc, argv, status);
}

const struct command mem_command = {
	.name = "mem",
	.summary = "Show which data costs the time",
	.usage = "mem COMMAND [OPTIONS]",
	.examples = "  pmukit mem record --heap ./program\n"
		    "  pmukit mem report --sort object,field\n"
		    "  pmukit mem layout\n",
	.run = run,
};
