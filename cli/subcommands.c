#include "subcommands.h"

#include "as_perf.h"
#include "base/scan.h"
#include "base/suggest.h"
#include "base/text.h"
#include <stdio.h>
#include <string.h>

static const char *own_word(const struct command *member)
{
	return strrchr(member->name, ' ') + 1;
}

static void print_overview(const struct command *group, const struct command *const *members,
                           FILE *out)
{
	fprintf(out, "Usage: pmukit %s\n\n%s.\n\nCommands:\n", group->usage, group->summary);
	for (; *members; members++)
		fprintf(out, "  %-9s %s\n", own_word(*members), (*members)->summary);
	fprintf(out, "\nExamples:\n%s\n'pmukit %s COMMAND --help' shows a command's options.\n",
	        group->examples, group->name);
}

static struct pmukit_error *run_member(const struct command *member, int argc, char **argv,
                                       int *status)
{
	struct pmukit_error *error = member->run(argc, argv, status);

	if (!error || !member->runs_workload)
		return error;
	print_notice("%s", pmukit_error_message(error));
	pmukit_error_free(error);
	*status = is_called_perf() ? PERF_EXIT_ERROR : EXIT_OWN_FAILURE;
	return NULL;
}

/* Only a command that runs no workload has an input. Other options may be for any of them. */
ERROR_RESULT static struct pmukit_error *
explain_missing_member(const struct command *const *members, const char *option)
{
	bool is_input = skip_prefix(option, "-i") || skip_prefix(option, "--input");
	AUTO_TEXT struct text forms = { 0 };

	for (; *members; members++) {
		if (is_input && (*members)->runs_workload)
			continue;
		text_separate(&forms, ", or ");
		text_printf(&forms, "pmukit %s %s ...", (*members)->name, option);
	}
	return error_new(PMUKIT_INVALID, "options follow the command: %s", text_string(&forms));
}

/* As in perf mem -t load record. */
static void move_member_first(const struct command *const *members, int argc, char **argv)
{
	for (int i = 2; i < argc; i++)
		for (const struct command *const *member = members; *member; member++) {
			char *word = argv[i];

			if (strcmp(word, own_word(*member)) != 0)
				continue;
			memmove(argv + 2, argv + 1, (i - 1) * sizeof(*argv));
			argv[1] = word;
			return;
		}
}

struct pmukit_error *run_subcommand(const struct command *group,
                                    const struct command *const *members, int argc, char **argv,
                                    int *status)
{
	if (argc < 2 || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_overview(group, members, argc < 2 ? stderr : stdout);
		*status = argc < 2 ? EXIT_ERROR : EXIT_DONE;
		return NULL;
	}
	if (argv[1][0] == '-' && is_called_perf())
		move_member_first(members, argc, argv);
	if (argv[1][0] == '-')
		return explain_missing_member(members, argv[1]);

	struct suggestions nearest = { .typed = argv[1] };

	for (; *members; members++) {
		if (!strcmp(own_word(*members), argv[1]))
			return run_member(*members, argc - 1, argv + 1, status);
		suggestions_offer(&nearest, own_word(*members));
	}
	return suggestions_append(&nearest,
	                          error_new(PMUKIT_NOT_FOUND,
	                                    "'%s %s' is not a command (see pmukit %s --help)",
	                                    group->name, argv[1], group->name));
}
