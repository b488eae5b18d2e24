#include "options.h"

#include "as_perf.h"
#include "base/scan.h"
#include "base/suggest.h"
#include "base/text.h"
#include "options/perf.h"
#include <getopt.h>
#include <stdio.h>
#include <string.h>

/* getopt_long() returns this plus the index for a long option. */
#define FIRST_LONG_OPTION 256
#define HELP_COLUMN 30
#define HELP_WIDTH 100

/* Only by name, to keep the help short. */
static void print_rarer_options(const struct option_spec *specs)
{
	size_t used = 0;

	for (const struct option_spec *spec = specs; spec->kind; spec++) {
		if (spec->help || spec->kind == OPTION_KIND_ACCEPTED ||
		    spec->kind == OPTION_KIND_REFUSED)
			continue;
		if (!used) {
			used = printf("\nAlso, as in perf:");
		} else if (used + strlen(" --") + strlen(spec->name) > HELP_WIDTH) {
			putchar('\n');
			used = 0;
		}
		used += printf("%s--%s", used ? " " : "", spec->name);
	}
	if (used)
		putchar('\n');
}

static void print_help(const struct command *command, const struct option_spec *specs,
                       const struct option_spec *own)
{
	const char *prefix = "Usage:";

	for (const char *form = command->usage; *form; prefix = "      ") {
		int length = (int)strcspn(form, "\n");

		printf("%s pmukit %.*s\n", prefix, length, form);
		form += length + (form[length] == '\n');
	}
	printf("\n%s.\n\nOptions:\n", command->summary);
	for (const struct option_spec *spec = specs; spec->kind; spec++) {
		if (!spec->help)
			continue;

		int width = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");

		width += printf(spec->takes_next_word ? "--%s [%s]"
		                : spec->implied       ? "--%s[=%s]"
		                                      : "--%s %s",
		                spec->name, spec->argument ? spec->argument : "");
		printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", spec->help);
	}
	print_rarer_options(own);
	printf("\nExamples:\n%s", command->examples);
}

static struct pmukit_error *store(const struct option_spec *spec, const char *argument)
{
	switch (spec->kind) {
	case OPTION_KIND_FLAG:
	case OPTION_KIND_NEGATION:
		*spec->flag = spec->kind == OPTION_KIND_FLAG;
		break;
	case OPTION_KIND_REPEATS:
		++*spec->number;
		break;
	case OPTION_KIND_STRING:
		*spec->string = argument;
		break;
	case OPTION_KIND_LIST:
		return vector_push(spec->list, argument);
	case OPTION_KIND_NUMBER:
		if (!parse_int(argument, spec->number) || *spec->number < spec->lowest ||
		    *spec->number > spec->highest)
			return error_new(PMUKIT_INVALID,
			                 "--%s takes a whole number from %d to %d, not '%s'",
			                 spec->name, spec->lowest, spec->highest, argument);
		break;
	case OPTION_KIND_REFUSED:
		return error_new(PMUKIT_UNSUPPORTED, "perf's --%s is not supported; %s", spec->name,
		                 spec->instead);
	case OPTION_KIND_ACCEPTED:
	case OPTION_END:
		break;
	}
	return NULL;
}

static const struct option_spec *find_spec(const struct option_spec *specs, int code)
{
	for (const struct option_spec *spec = specs; code && spec->kind; spec++)
		if (spec->letter == code || spec - specs == code - FIRST_LONG_OPTION)
			return spec;
	return NULL;
}

static struct pmukit_error *explain_misuse(const struct command *command,
                                           const struct option_spec *specs, const char *word)
{
	const struct option_spec *known = find_spec(specs, optopt);
	const char *negated = skip_prefix(word, "--no-");
	struct suggestions nearest = { .typed = word + strspn(word, "-") };

	if (known && known->argument)
		return error_new(PMUKIT_INVALID, "--%s needs a value: --%s %s", known->name,
		                 known->name, known->argument);
	if (known)
		return error_new(PMUKIT_INVALID, "--%s takes no value", known->name);
	if (optopt)
		return error_new(PMUKIT_INVALID, "unknown option -%c (see pmukit %s --help)",
		                 optopt, command->name);
	for (const struct option_spec *spec = specs; spec->kind; spec++) {
		if (!*spec->name || spec->kind == OPTION_KIND_REFUSED)
			continue;
		/* perf takes no- before any option. The nearest name would mean the opposite. */
		if (negated && !strcmp(negated, spec->name))
			return error_new(PMUKIT_UNSUPPORTED,
			                 "perf's %s is not supported; leave out both it and --%s",
			                 word, negated);
		suggestions_offer(&nearest, spec->name);
	}
	return suggestions_append(&nearest, error_new(PMUKIT_INVALID,
	                                              "unknown option %s (see pmukit %s --help)",
	                                              word, command->name));
}

static bool is_first_of_name(const struct option_spec *specs, const struct option_spec *spec)
{
	while (strcmp(specs->name, spec->name) != 0)
		specs++;
	return specs == spec && *spec->name;
}

static struct pmukit_error *parse_words(const struct command *command,
                                        const struct option_spec *own, bool perf_wins, int argc,
                                        char **argv, struct operands *operands)
{
	AUTO(option_set_free) struct option_set set = { 0 };

	TRY(option_set_build(&set, command->name, own, perf_wins));

	const struct option_spec *specs = set.specs.items;
	AUTO_VECTOR VECTOR(struct option) long_options = { 0 };
	AUTO_TEXT struct text letters = { 0 };
	int code;

	text_add(&letters, command->runs_workload ? "+h" : "h");
	for (const struct option_spec *spec = specs; spec->kind; spec++) {
		int takes = spec->implied    ? optional_argument
		            : spec->argument ? required_argument
		                             : no_argument;

		if (is_first_of_name(specs, spec))
			TRY(vector_push(
				&long_options,
				(struct option){ spec->name, takes, NULL,
			                         FIRST_LONG_OPTION + (int)(spec - specs) }));
		if (spec->letter)
			text_printf(&letters, "%c%s%s", spec->letter, spec->argument ? ":" : "",
			            spec->implied ? ":" : "");
	}
	TRY(vector_push(&long_options, (struct option){ "help", no_argument, NULL, 'h' }));
	TRY(vector_push(&long_options, (struct option){ 0 }));
	TRY(text_check(&letters));

	opterr = 0;
	optind = 0;
	while ((code = getopt_long(argc, argv, letters.data, long_options.items, NULL)) != -1) {
		const struct option_spec *spec =
			option_meant_by_value(&set, command->name, code, optarg)
				?: find_spec(specs, code);

		if (code == 'h') {
			print_help(command, specs, own);
			exit(fflush(stdout) == 0 ? EXIT_DONE : EXIT_ERROR);
		}
		/* perf's manual spells it -z=3. */
		if (spec && spec->implied && code < FIRST_LONG_OPTION && optarg && *optarg == '=')
			optarg++;
		if (spec && spec->takes_next_word && !optarg && optind < argc &&
		    *argv[optind] != '-')
			optarg = argv[optind++];
		TRY(spec ? store(spec, optarg ?: spec->implied)
		         : explain_misuse(command, specs, argv[optind - 1]));
	}
	*operands = (struct operands){ argv + optind, argc - optind };
	return NULL;
}

struct pmukit_error *options_parse(const struct command *command, const struct option_spec *specs,
                                   int argc, char **argv, struct operands *operands)
{
	struct pmukit_error *error =
		parse_words(command, specs, is_called_perf(), argc, argv, operands);

	/* perf's mem record and c2c record take record's options after "--". */
	if (!error && has_suffix(command->name, " record") && operands->count &&
	    **operands->words == '-')
		error = parse_words(command, specs, false, operands->count + 1, operands->words - 1,
		                    operands);
	if (!error || !is_called_perf())
		return error;
	print_notice("%s", pmukit_error_message(error));
	pmukit_error_free(error);
	exit(PERF_EXIT_USAGE);
}

struct pmukit_error *options_choose_output(const struct output_options *options,
                                           struct output *output)
{
	output->stream = stdout;
	return format_choose(options, TABLE_FORMATS, &output->format);
}

struct pmukit_error *option_choose(const char *option, const char *word, const char *const *choices,
                                   int *choice)
{
	AUTO_TEXT struct text listed = { 0 };

	if (!word)
		return NULL;
	for (int i = 0; choices[i]; i++) {
		if (name_equal(choices[i], word)) {
			*choice = i;
			return NULL;
		}
		text_separate(&listed, choices[i + 1] ? ", " : " or ");
		text_add(&listed, choices[i]);
	}
	return error_new(PMUKIT_INVALID, "--%s takes %s, not '%s'", option, text_string(&listed),
	                 word);
}
