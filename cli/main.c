#include "base/suggest.h"
#include "commands.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

static void print_overview(FILE *out)
{
	fputs("Usage: pmukit COMMAND [OPTIONS]\n\n"
	      "Performance counters for any Linux machine.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < command_count; i++)
		fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'pmukit COMMAND --help' shows a command's options and examples.\n", out);
}

static const struct command *command_named(const char *name)
{
	for (size_t i = 0; name && i < command_count; i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	return NULL;
}

ERROR_RESULT static struct pmukit_error *unknown_command(const char *name)
{
	struct suggestions nearest = { .typed = name };

	for (size_t i = 0; i < command_count; i++)
		suggestions_offer(&nearest, commands[i]->name);
	return suggestions_append(
		&nearest,
		error_new(PMUKIT_NOT_FOUND, "'%s' is not a command (see pmukit --help)", name));
}

static struct pmukit_error *dispatch(int argc, char **argv, const struct command **command,
                                     int *status)
{
	bool help =
		!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h");

	if (help && argc > 1 && command_named(argv[1]))
		return dispatch(2, (char *[]){ argv[1], "--help", NULL }, command, status);
	if (help) {
		print_overview(stdout);
		return NULL;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "version")) {
		puts("pmukit " PMUKIT_VERSION);
		return NULL;
	}
	*command = command_named(argv[0]);
	return *command ? (*command)->run(argc, argv, status) : unknown_command(argv[0]);
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	int status = EXIT_DONE;
	struct pmukit_error *error = argc > 0 && command_named(argv[1]) ? NULL : hand_over(argv);

	if (!error && argc < 2) {
		print_overview(stderr);
		return EXIT_ERROR;
	}
	error = error ?: dispatch(argc - 1, argv + 1, &command, &status);
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error = error_system(errno, "cannot write the output");
	if (!error)
		return status;
	print_notice("%s", pmukit_error_message(error));
	pmukit_error_free(error);
	return command && command->runs_workload ? EXIT_OWN_FAILURE : EXIT_ERROR;
}
