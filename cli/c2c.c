#include "mem/record.h"
#include "subcommands.h"

extern const struct command c2c_report_command;

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	const struct command *const members[] = { &c2c_record_command, &c2c_report_command, NULL };

	return run_subcommand(&c2c_command, members, argc, argv, status);
}

const struct command c2c_command = {
	.name = "c2c",
	.summary = "Find cache lines that threads fight over",
	.usage = "c2c COMMAND [OPTIONS]",
	.examples = "  pmukit c2c record --heap ./program\n"
		    "  pmukit c2c report\n",
	.run = run,
};
