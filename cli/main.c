#include "as_perf.h"
#include "base/scan.h"
#include "base/suggest.h"
#include "commands.h"
#include "output/flush.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

/* As a shell reports a program that SIGPIPE has killed. */
#define EXIT_CLOSED_PIPE (128 + SIGPIPE)

static const struct command *running;

static void print_overview(FILE *out)
{
	fputs("Usage: pmukit COMMAND [OPTIONS]\n\n"
	      "Performance counters for any Linux machine.\n\nCommands:\n",
	      out);
	for (size_t i = 0; i < command_count; i++)
		fprintf(out, "  %-13s %s\n", commands[i]->name, commands[i]->summary);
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
	const char *advice = perf_command_advice(name);

	if (advice)
		return error_new(PMUKIT_UNSUPPORTED, "perf %s is not supported; %s", name, advice);
	for (size_t i = 0; i < command_count; i++)
		suggestions_offer(&nearest, commands[i]->name);
	return suggestions_append(
		&nearest,
		error_new(PMUKIT_NOT_FOUND, "'%s' is not a command (see pmukit --help)", name));
}

static struct pmukit_error *dispatch(int argc, char **argv, int *status)
{
	bool help =
		!strcmp(argv[0], "help") || !strcmp(argv[0], "--help") || !strcmp(argv[0], "-h");

	if (help && argc > 1 && command_named(argv[1]))
		return dispatch(2, (char *[]){ argv[1], "--help", NULL }, status);
	if (help) {
		print_overview(stdout);
		return NULL;
	}
	if (!strcmp(argv[0], "--version") || !strcmp(argv[0], "version") ||
	    !strcmp(argv[0], "-v")) {
		puts(is_called_perf() ? "perf version " PERF_VERSION " (pmukit " PMUKIT_VERSION ")"
		                      : "pmukit " PMUKIT_VERSION);
		return NULL;
	}
	running = command_named(argv[0]);
	return running ? running->run(argc, argv, status) : unknown_command(argv[0]);
}

/* perf takes two options before the command. They move behind it, where its parser finds them. */
static void move_leading_options(int argc, char **argv)
{
	int end = 1;

	while (end < argc &&
	       (!strcmp(argv[end], "--no-pager") || skip_prefix(argv[end], "--buildid-dir")))
		end += strcmp(argv[end], "--buildid-dir") ? 1 : 2;
	for (int place = 1; end > place && end < argc; place++, end++) {
		char *word = argv[end];

		memmove(argv + place + 1, argv + place, (end - place) * sizeof(*argv));
		argv[place] = word;
		if (strcmp(word, "mem") != 0 && strcmp(word, "c2c") != 0)
			break;
	}
}

/* Otherwise the next file to be opened would get what is printed. Using a stand-in still fails. */
static struct pmukit_error *reserve_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			return error_system(errno, "cannot reserve descriptor %d", fd);
	return NULL;
}

/* Consumes the error, and returns the exit status. */
static int report_failure(struct pmukit_error *error)
{
	int status = running && running->runs_workload ? EXIT_OWN_FAILURE : EXIT_ERROR;

	/* A reader that has had enough needs no message, also where SIGPIPE is held off. */
	if (status == EXIT_ERROR && pmukit_error_errno(error) == EPIPE)
		status = EXIT_CLOSED_PIPE;
	else
		print_notice("%s", pmukit_error_message(error));
	pmukit_error_free(error);
	if (is_called_perf() && status != EXIT_CLOSED_PIPE)
		return running ? PERF_EXIT_ERROR : PERF_EXIT_NO_COMMAND;
	return status;
}

/* It runs at exit, so that it covers --help too. */
static void check_output(void)
{
	struct pmukit_error *error = output_flush(stdout, "the output");

	if (error)
		_exit(report_failure(error));
}

int main(int argc, char **argv)
{
	int status = EXIT_DONE;

	move_leading_options(argc, argv);

	struct pmukit_error *error = argc > 0 && command_named(argv[1]) ? NULL : hand_over(argv);

	if (!error && argc < 2) {
		print_overview(stderr);
		return is_called_perf() ? PERF_EXIT_NO_COMMAND : EXIT_ERROR;
	}
	atexit(check_output);
	error = error ?: reserve_closed_streams() ?: dispatch(argc - 1, argv + 1, &status);
	if (!error)
		return status;
	/* The message follows what was printed, and is the only one. */
	fflush(stdout);
	clearerr(stdout);
	return report_failure(error);
}
