#include "base/scan.h"
#include "compare/print.h"
#include "compare/store.h"
#include "options.h"
#include <string.h>
#include <sys/stat.h>

struct compare_request {
	struct compare_options options;
	struct operands operands;
	struct output_options format;
	const char *save_path;
	struct output output, saved;
};

static void request_free(struct compare_request *request)
{
	vector_free(&request->options.events);
	vector_free(&request->options.metrics);
	vector_free(&request->options.higher_is_better);
	vector_free(&request->options.lower_is_better);
	output_free(&request->output);
	output_free(&request->saved);
}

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

static struct pmukit_error *parse_request(struct compare_request *request, int argc, char **argv)
{
	static const char *const marks[] = { "auto", "point", "comma", NULL };
	const char *threshold = NULL, *confidence = NULL, *budget = NULL, *decimal = NULL;
	struct compare_options *options = &request->options;
	bool causes = false, no_causes = false;
	int mark = SAVED_DECIMAL_AUTO;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &options->events, "compare these events (see pmukit list)"),
		OPTION_LIST('M', "metrics", "LIST", &options->metrics, "compare these metrics or groups"),
		OPTION_STRING(0, "fail-above", "PERCENT", &threshold, "exit 1 if what -e and -M name, or else wall time or simulated instructions, is this much worse; 3 if unsure"),
		OPTION_FLAG(0, "simulate", &options->simulates, "count under Valgrind: no PMU, no noise, and the functions that changed"),
		OPTION_OPTIONAL_STRING(0, "regions", "NAMES", &options->regions, "", "with --simulate: count only in the program's regions, or in these"),
		OPTION_OPTIONAL_STRING(0, "pin", "CPUS", &options->pin, "", "run the commands on the idlest CPU, or on these"),
		OPTION_FLAG(0, "robust", &options->is_robust, "leave out the highest and the lowest fifth of the rounds"),
		OPTION_FLAG(0, "causes", &causes, "sample the commands for causes even beyond --max-runs and --time-budget"),
		OPTION_FLAG(0, "no-causes", &no_causes, "do not sample the commands, or list functions, when the gate fails"),
		OPTION_LIST(0, "higher-is-better", "NAME", &options->higher_is_better, "a fall in this event or metric is the regression"),
		OPTION_LIST(0, "lower-is-better", "NAME", &options->lower_is_better, "a rise in this one is, whatever its definition says"),
		OPTION_STRING(0, "confidence", "PERCENT", &confidence, "of the intervals and the gate (95)"),
		OPTION_STRING(0, "time-budget", "SECONDS", &budget, "start no more runs after this time (10)"),
		OPTION_NUMBER(0, "min-runs", "N", &options->min_runs, 1, MOST_RUNS, "run each command at least N times (10; 5 once time is up)"),
		OPTION_NUMBER(0, "max-runs", "N", &options->max_runs, 1, MOST_RUNS, "run each command at most N times after the warm-up"),
		OPTION_NUMBER(0, "warmup", "N", &options->warmup, 0, MOST_RUNS, "first run each command N times unmeasured (1)"),
		OPTION_FLAG(0, "show-output", &options->show_output, "do not discard what the commands print"),
		OPTION_STRING(0, "save", "FILE", &request->save_path, "keep the runs, to give in place of a command later"),
		OPTION_STRING(0, "decimal", "MARK", &decimal, "point or comma, if saved output of stat leaves it open"),
		OPTION_STRING(0, "cpu", "NAME", &options->machine.cpu, "for -M: the CPU that saved output of stat comes from"),
		OPTION_STRING(0, "sysroot", "DIR", &options->machine.sysroot, "for -M: a copy of that machine's /proc and /sys"),
		OPTIONS_FORMAT(&request->format, "table, json, csv, markdown or html"),
		OPTION_OUTPUT(&request->format),
		{ 0 },
	};
	// clang-format on

	*options = (struct compare_options){
		.confidence_percent = 95, .budget_seconds = 10, .warmup = 1, .notify = print_notice
	};
	TRY(options_parse(&compare_command, specs, argc, argv, &request->operands));
	TRY(format_choose(&request->format, TABLE_FORMATS | BIT(FORMAT_MARKDOWN) | BIT(FORMAT_HTML),
	                  &request->output.format));
	TRY(parse_amount("fail-above", threshold, "%", 0, 100000, &options->threshold_percent));
	TRY(parse_amount("confidence", confidence, "%", 50, 99.9999, &options->confidence_percent));
	TRY(parse_amount("time-budget", budget, "s", 0, 604800, &options->budget_seconds));
	TRY(option_choose("decimal", decimal, marks, &mark));
	if (request->format.path && !strcmp(request->format.path, "-"))
		request->format.path = NULL;
	if (causes && no_causes)
		return error_new(PMUKIT_INVALID, "give --causes or --no-causes, not both");
	options->limits_sampled_runs = options->max_runs && !causes;
	options->limits_sampled_time = budget && !causes;
	options->max_runs = options->max_runs ?: MOST_RUNS;
	options->wants_causes = !no_causes && request->output.format != FORMAT_CSV;
	options->wants_stacks = options->wants_causes && request->output.format == FORMAT_HTML;
	options->decimal = mark;
	options->is_gate = threshold != NULL;
	options->keeps_stdout = request->output.format != FORMAT_TABLE && !request->format.path;
	return options->min_runs > options->max_runs
	               ? error_new(PMUKIT_INVALID, "--min-runs is above --max-runs")
	               : NULL;
}

/* Some file systems mark every file as executable, so the name counts too. */
static bool is_saved_result(const char *word)
{
	struct stat file;

	if (stat(word, &file) != 0)
		return false;
	if (S_ISFIFO(file.st_mode))
		return true;
	return S_ISREG(file.st_mode) &&
	       (!(file.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) || has_suffix(word, ".json") ||
	        has_suffix(word, ".csv") || has_suffix(word, ".txt"));
}

static struct pmukit_error *gather_sides(struct sides *sides, const struct compare_request *request)
{
	bool has_command = false;

	for (char **word = request->operands.words; *word; word++) {
		if (!(*word)[strspn(*word, " \t\n")])
			return error_new(PMUKIT_INVALID, "a command is empty");

		bool is_saved = is_saved_result(*word);

		has_command |= !is_saved;
		TRY(is_saved ? store_load(sides, *word, &request->options)
		             : sides_add(sides, (struct compare_side){ .label = *word }));
	}
	if (request->save_path && !has_command)
		return error_new(PMUKIT_INVALID, "--save needs a command to run");
	if (request->output.format == FORMAT_HTML && sides->list.count > 2)
		return error_new(PMUKIT_INVALID,
		                 "--format html takes a baseline and one candidate");
	if (sides->list.count < 2 && (!request->save_path || request->options.is_gate))
		return error_new(PMUKIT_INVALID,
		                 "give two commands or saved results, each as one word: pmukit "
		                 "compare './old input' './new input'");
	return NULL;
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	if (!first || !second)
		return false;
	if (stat(first, &a) != 0 || stat(second, &b) != 0)
		return !strcmp(first, second);
	return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static struct pmukit_error *check_no_runs_lost(const struct sides *sides,
                                               const struct compare_request *request)
{
	bool is_lost = is_same_file(request->format.path, request->save_path);

	vector_for_each(side, &sides->list)
		is_lost |= is_same_file(request->format.path, side->path);
	return is_lost ? error_new(PMUKIT_INVALID, "-o would overwrite the saved runs in %s",
	                           request->format.path)
	               : NULL;
}

static struct pmukit_error *save_runs(const struct sides *sides, struct compare_request *request)
{
	if (!request->save_path)
		return NULL;
	store_save(sides, request->saved.stream);
	TRY(output_close(&request->saved));
	if (sides->list.count == 1)
		print_notice("saved %zu run%s in %s", sides->list.items->runs,
		             sides->list.items->runs == 1 ? "" : "s", request->save_path);
	return NULL;
}

static struct pmukit_error *show(struct comparison *comparison, struct output *output)
{
	if (comparison->sides.list.count == 1)
		return NULL;
	TRY(comparison_conclude(comparison));
	TRY(comparison_print(comparison, output));
	if (output->format == FORMAT_CSV)
		notices_print(&comparison->notices, stderr);
	return output_close(output);
}

static struct pmukit_error *run_compare(int argc, char **argv, int *status)
{
	static const int statuses[] = { [CHANGE_RULED_OUT] = EXIT_DONE,
		                        [CHANGE_UNDECIDED] = EXIT_INCONCLUSIVE,
		                        [CHANGE_SHOWN] = EXIT_NEGATIVE };
	AUTO(request_free) struct compare_request request = { 0 };
	AUTO(comparison_free) struct comparison comparison = { .options = &request.options };

	TRY(parse_request(&request, argc, argv));
	TRY(gather_sides(&comparison.sides, &request));
	TRY(check_no_runs_lost(&comparison.sides, &request));
	/* Before the runs, which may take long. */
	TRY(output_open(&request.output, request.format.path, OUTPUT_WHOLE));
	if (request.save_path)
		TRY(output_open(&request.saved, request.save_path, OUTPUT_WHOLE));
	TRY(rounds_run(&comparison.sides, &request.options, &comparison.rounds,
	               &comparison.notices));

	/* The runs are shown even if they cannot be saved, and the other way round. */
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *unsaved = save_runs(&comparison.sides, &request);
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *unshown = show(&comparison, &request.output);

	if (request.options.is_gate)
		*status = statuses[comparison.judgement.verdict];
	else if (comparison.rounds.stop == STOP_INTERRUPTED)
		*status = EXIT_INCONCLUSIVE;
	return unsaved ? TAKE(unsaved) : TAKE(unshown);
}

const struct command compare_command = {
	.name = "compare",
	.summary = "Compare commands or saved results, and gate on regressions",
	.usage = "compare [OPTIONS] ('COMMAND' | FILE) ('COMMAND' | FILE)...\n"
		 "compare [OPTIONS] --save FILE 'COMMAND'",
	.examples = "  pmukit compare './old input' './new input'\n"
		    "  pmukit compare -e instructions,page-faults --fail-above 2 ./old ./new\n"
		    "  pmukit compare --simulate --fail-above 0.3 ./old ./new\n"
		    "  pmukit compare --save baseline.json ./benchmark\n"
		    "  pmukit compare --format markdown baseline.json ./benchmark\n",
	.run = run_compare,
};
