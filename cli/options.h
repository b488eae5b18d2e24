/* One table for each command gives both its option parsing and its --help. */
#pragma once

#include "base/vector.h"
#include "command.h"
#include "output/output.h"

enum option_kind {
	OPTION_END,
	OPTION_KIND_FLAG,
	OPTION_KIND_NEGATION,
	OPTION_KIND_REPEATS,
	OPTION_KIND_STRING,
	OPTION_KIND_LIST,
	OPTION_KIND_NUMBER,
	OPTION_KIND_ACCEPTED,
	OPTION_KIND_REFUSED,
};

struct option_spec {
	enum option_kind kind;
	char letter; /* 0 if it has none. */
	const char *name;
	const char *argument;
	const char *help; /* NULL leaves it out of --help: one of perf's rarer options. */
	union {
		bool *flag;
		int *number;
		const char **string;
		struct string_vector *list;
		const char *instead;
	};
	int lowest, highest;
	const char *implied;  /* The value if none is given; NULL if one must be. */
	bool takes_next_word; /* Though it has an implied value. */
};

// clang-format off
#define OPTION_FLAG(letter, name, value, help) \
	{ OPTION_KIND_FLAG, letter, name, NULL, help, .flag = (value) }
/* Clears the flag. */
#define OPTION_NEGATION(letter, name, value, help) \
	{ OPTION_KIND_NEGATION, letter, name, NULL, help, .flag = (value) }
/* Counts how often it is given. */
#define OPTION_REPEATS(letter, name, value, help) \
	{ OPTION_KIND_REPEATS, letter, name, NULL, help, .number = (value) }
#define OPTION_STRING(letter, name, argument, value, help) \
	{ OPTION_KIND_STRING, letter, name, argument, help, .string = (value) }
/* Collects its argument each time it is given. */
#define OPTION_LIST(letter, name, argument, value, help) \
	{ OPTION_KIND_LIST, letter, name, argument, help, .list = (value) }
#define OPTION_NUMBER(letter, name, argument, value, from, to, help) \
	{ OPTION_KIND_NUMBER, letter, name, argument, help, .number = (value), \
	  .lowest = (from), .highest = (to) }
/* These two take a value only in the same word, as -z3 or --name=3, and else use `otherwise`. */
#define OPTION_OPTIONAL_STRING(letter, name, argument, value, otherwise, help) \
	{ OPTION_KIND_STRING, letter, name, argument, help, .string = (value), \
	  .implied = (otherwise) }
#define OPTION_OPTIONAL_NUMBER(letter, name, argument, value, from, to, otherwise, help) \
	{ OPTION_KIND_NUMBER, letter, name, argument, help, .number = (value), \
	  .lowest = (from), .highest = (to), .implied = (otherwise) }
/* Its value is the next word, unless there is none or that is an option. */
#define OPTION_USUAL_STRING(letter, name, argument, value, otherwise, help) \
	{ OPTION_KIND_STRING, letter, name, argument, help, .string = (value), \
	  .implied = (otherwise), .takes_next_word = true }
/* One of perf's that cannot change a result. `argument` is NULL if it takes none. */
#define OPTION_ACCEPTED(letter, name, argument) \
	{ OPTION_KIND_ACCEPTED, letter, name, argument, NULL, .instead = NULL }
/* One of perf's that could, with what to do instead. */
#define OPTION_REFUSED(letter, name, advice) \
	{ OPTION_KIND_REFUSED, letter, name, "", NULL, .instead = (advice), .implied = "" }

/* Takes a pointer to a struct platform_options. */
#define OPTIONS_MACHINE(machine) \
	OPTION_STRING(0, "cpu", "NAME", &(machine)->cpu, \
	              "model this CPU, by name (see list --cpus) or CPU id"), \
	OPTION_STRING(0, "sysroot", "DIR", &(machine)->sysroot, \
	              "read a copy of another machine's /proc and /sys")

/* Both take a pointer to a struct output_options, for format_choose(). */
#define OPTIONS_FORMAT(options, formats) \
	OPTION_STRING(0, "format", "FORMAT", &(options)->format, formats), \
	OPTION_FLAG(0, "json", &(options)->json, "the same as --format json")
#define OPTION_OUTPUT(options) \
	OPTION_STRING('o', "output", "FILE", &(options)->path, \
	              "write to this file; its ending can stand for --format")
// clang-format on

/* The words that are not options. `words[count]` is NULL. */
struct operands {
	char **words;
	int count;
};

/* `specs` ends with { 0 }. On --help this prints the help and exits. */
MUST_CHECK struct pmukit_error *options_parse(const struct command *command,
                                              const struct option_spec *specs, int argc,
                                              char **argv, struct operands *operands);

/* For a command with no -o: standard output, as a table, CSV or JSON. */
MUST_CHECK struct pmukit_error *options_choose_output(const struct output_options *options,
                                                      struct output *output);

/* Finds `word` among `choices`, which end with NULL. A NULL word leaves `*choice` as it is. */
MUST_CHECK struct pmukit_error *option_choose(const char *option, const char *word,
                                              const char *const *choices, int *choice);
