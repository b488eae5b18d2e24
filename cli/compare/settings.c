#include "compare/settings.h"

#include "base/scan.h"
#include "compare/sides.h"
#include <string.h>

/* A NULL word leaves `*value` as it is. The word may end in `unit`. */
static struct pmukit_error *parse_amount(const char *option, const char *word, const char *unit,
                                         double lowest, double highest, double *value)
{
	const char *end;

	if (!word)
		return NULL;
	*value = scan_double(word, &end);
	if (end != word && (!*end || !strcmp(end, unit)) && *value >= lowest && *value <= highest)
		return NULL;
	return error_new(PMUKIT_INVALID, "--%s takes a number from %g to %g%s, not '%s'", option,
	                 lowest, highest, unit, word);
}

struct pmukit_error *compare_settings_parse(struct compare_settings *settings, int argc,
                                            char **argv)
{
	static const char *const formats[] = { "table", "json", "csv", "markdown", NULL };
	const char *threshold = NULL, *confidence = NULL, *budget = NULL, *format = NULL;
	static const char *const marks[] = { "auto", "point", "comma", NULL };
	const char *decimal = NULL;
	int mark = SAVED_DECIMAL_AUTO;
	bool json = false;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &settings->events, "compare these events (see pmukit list)"),
		OPTION_LIST('M', "metrics", "LIST", &settings->metrics, "compare these metrics or groups"),
		OPTION_STRING(0, "fail-above", "PERCENT", &threshold, "exit 1 if what -e and -M name, or else wall time, is this much worse; 3 if unsure"),
		OPTION_LIST(0, "higher-is-better", "NAME", &settings->higher_is_better, "a fall in this event or metric is the regression"),
		OPTION_LIST(0, "lower-is-better", "NAME", &settings->lower_is_better, "a rise in this one is, whatever its name suggests"),
		OPTION_STRING(0, "confidence", "PERCENT", &confidence, "of the intervals and the gate (95)"),
		OPTION_STRING(0, "time-budget", "SECONDS", &budget, "start no more runs after this time (10)"),
		OPTION_NUMBER(0, "min-runs", "N", &settings->min_runs, 1, MOST_RUNS, "run each command at least N times (10; 5 once time is up)"),
		OPTION_NUMBER(0, "max-runs", "N", &settings->max_runs, 1, MOST_RUNS, "run each command at most N times"),
		OPTION_NUMBER(0, "warmup", "N", &settings->warmup, 0, MOST_RUNS, "first run each command N times unmeasured (1)"),
		OPTION_FLAG(0, "show-output", &settings->show_output, "do not discard what the commands print"),
		OPTION_STRING(0, "save", "FILE", &settings->save_path, "keep the runs, to give in place of a command later"),
		OPTION_STRING(0, "decimal", "MARK", &decimal, "point or comma, if saved output of stat leaves it open"),
		OPTION_STRING(0, "cpu", "NAME", &settings->machine.cpu, "for -M: the CPU that saved output of stat comes from"),
		OPTION_STRING(0, "sysroot", "DIR", &settings->machine.sysroot, "for -M: a copy of that machine's /proc and /sys"),
		OPTION_STRING(0, "format", "NAME", &format, "table, json, csv or markdown"),
		OPTION_FLAG(0, "json", &json, "the same as --format json"),
		OPTION_STRING('o', "output", "FILE", &settings->output_path, "print to FILE, not to stdout"),
		{ 0 },
	};
	// clang-format on

	*settings = (struct compare_settings){
		.confidence_percent = 95, .budget_seconds = 10, .max_runs = MOST_RUNS, .warmup = 1
	};
	TRY(options_parse(&compare_command, specs, argc, argv, &settings->operands));

	int choice = json ? COMPARE_JSON : COMPARE_TABLE;

	TRY(option_choose("format", format, formats, &choice));
	TRY(parse_amount("fail-above", threshold, "%", 0, 100000, &settings->threshold_percent));
	TRY(parse_amount("confidence", confidence, "%", 50, 99.9999,
	                 &settings->confidence_percent));
	TRY(parse_amount("time-budget", budget, "s", 0, 604800, &settings->budget_seconds));
	TRY(option_choose("decimal", decimal, marks, &mark));
	settings->decimal = mark;
	settings->format = choice;
	settings->is_gate = threshold != NULL;
	if (settings->output_path && !strcmp(settings->output_path, "-"))
		settings->output_path = NULL;
	if (json && choice != COMPARE_JSON)
		return error_new(PMUKIT_INVALID, "--json contradicts --format %s", format);
	if (settings->min_runs > settings->max_runs)
		return error_new(PMUKIT_INVALID, "--min-runs is above --max-runs");
	return NULL;
}

void compare_settings_free(struct compare_settings *settings)
{
	vector_free(&settings->events);
	vector_free(&settings->metrics);
	vector_free(&settings->higher_is_better);
	vector_free(&settings->lower_is_better);
}
