#include "base/suggest.h"
#include "command.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
	&stat_command,   &plan_command,    &list_command,
	&encode_command, &catalog_command, &doctor_command,
};

static void print_overview(FILE *out)
{
	fputs("Usage: pmukit COMMAND [OPTIONS]\n\n"
	      "Performance counters for any Linux machine.\n\nCommands:\n",
	      out);
	array_for_each(command, commands)
		if (*command)
			fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
	fputs("\n'pmukit COMMAND --help' shows a command's options and examples.\n", out);
}

static struct pmukit_error *find_command(const char *name, const struct command **found)
{
	struct suggestions nearest = { .typed = name };

	array_for_each(command, commands) {
		if (*command && !strcmp((*command)->name, name)) {
			*found = *command;
			return NULL;
		}
	}
	array_for_each(command, commands)
		if (*command)
			suggestions_offer(&nearest, (*command)->name);
	return suggestions_append(
		&nearest,
		error_new(PMUKIT_NOT_FOUND, "'%s' is not a command (see pmukit --help)", name));
}

static struct pmukit_error *dispatch(int argc, char **argv, const struct command **command,
                                     int *status)
{
	bool help =
		!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h");

	if (help && argc > 1) {
		TRY(find_command(argv[1], command));
		return (*command)->run(2, (char *[]){ argv[1], "--help", NULL }, status);
	}
	if (help) {
		print_overview(stdout);
		return NULL;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "version")) {
		puts("pmukit " PMUKIT_VERSION);
		return NULL;
	}
	TRY(find_command(argv[0], command));
	return (*command)->run(argc, argv, status);
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	int status = EXIT_DONE;

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_ERROR;
	}

	struct pmukit_error *error = dispatch(argc - 1, argv + 1, &command, &status);

	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error = error_system(errno, "cannot write the output");
	if (!error)
		return status;
	print_notice("%s", pmukit_error_message(error));
	pmukit_error_free(error);
	return command && command->runs_workload ? EXIT_OWN_FAILURE : EXIT_ERROR;
}
