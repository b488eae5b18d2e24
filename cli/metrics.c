#include "base/scan.h"
#include "metrics/print.h"
#include "options.h"
#include <math.h>
#include <string.h>

struct request {
	struct platform_options machine;
	struct string_vector metrics, values;
	const char *smt, *decimal;
	enum saved_decimal decimal_mark;
	bool totals_only;
	struct output_options format;
	struct output output;
	struct notices notices;
};

static void request_free(struct request *request)
{
	vector_free(&request->metrics);
	vector_free(&request->values);
	output_free(&request->output);
	notices_free(&request->notices);
}

static struct pmukit_error *set_value(const char *setting, struct earlier_counts *earlier,
                                      double *duration)
{
	const char *start = setting + (*setting == '#'), *equals = strchr(start, '='), *end = "";
	double value = equals ? scan_double(equals + 1, &end) : NAN;
	AUTO_TEXT struct text name = { 0 };

	if (!equals || *end || end == equals + 1 || !isfinite(value) || value < 0)
		return error_new(PMUKIT_INVALID,
		                 "--set takes NAME=NUMBER, as in num_packages=2, not '%s'",
		                 setting);
	text_printf(&name, "#%.*s", (int)(equals - start), start);
	TRY(text_check(&name));
	if (name_equal(name.data, "#duration_time")) {
		*duration = value;
		return NULL;
	}

	enum formula_literal literal = formula_literal_named(name.data);

	if (literal == LITERAL_UNKNOWN)
		return error_new(PMUKIT_INVALID,
		                 "--set does not know '%s'; it takes duration_time, core_wide, "
		                 "has_pmem, num_cores, num_cpus, num_cpus_online, num_dies, "
		                 "num_packages, slots and system_tsc_freq",
		                 name.data + 1);
	earlier->is_given[literal] = true;
	earlier->literals[literal] = value;
	return NULL;
}

static struct pmukit_error *make_plan(const struct request *request, struct evaluator_plan *plan)
{
	static const char *const switches[] = { "off", "on", NULL };
	struct metric_options usual;

	TRY(metric_options_of(plan->platform, &usual));

	int smt = usual.smt;

	TRY(option_choose("smt", request->smt, switches, &smt));
	plan->smt = smt;
	plan->wanted = &request->metrics;
	plan->duration = NAN;
	vector_for_each(setting, &request->values)
		TRY(set_value(*setting, &plan->given, &plan->duration));
	return NULL;
}

/* A name that means nothing here is the usual sign of a file from another kind of CPU. */
static struct pmukit_error *note_other_cpu(const struct evaluator *evaluator,
                                           struct notices *notices)
{
	vector_for_each(name, &evaluator->names.all) {
		bool is_tracepoint = strchr(name->base, ':');

		if ((!name->event_count || (name->cores && *name->cores)) && !is_tracepoint)
			return notices_add(
				notices, NOTICE_HINT,
				"if the file comes from another, name its CPU with --cpu",
				"this machine has no event %s", name->spelling);
	}
	return NULL;
}

static struct pmukit_error *note_repeated_counts(const struct saved_file *file,
                                                 struct notices *notices)
{
	vector_for_each(run, &file->runs)
		vector_for_each(count, &run->totals.items->counts)
			if (count->is_repeated)
				TRY(notices_add(notices, NOTICE_NOT_COUNTED, NULL,
				                "%s has no total: %s", count->event,
				                saved_count_value(count).reason));
	return NULL;
}

/* Prints the file, or adds it to `ranks` if that is not NULL. */
static struct pmukit_error *take_file(struct request *request, const struct evaluator_plan *plan,
                                      struct evaluator *evaluator, const char *path,
                                      struct ranks *ranks)
{
	AUTO(saved_file_free) struct saved_file file = { 0 };
	const struct metrics_job job = { &file, evaluator, request->totals_only, &request->output,
		                         &request->notices };

	TRY(saved_read(path, request->decimal_mark, &file));
	TRY(notices_add_all(&request->notices, &file.notices));
	if (file.unread_line)
		TRY(notices_add(&request->notices, NOTICE_SKIPPED_DATA, NULL,
		                "%s:%zu: left out, since it is not a count as stat prints one",
		                path, file.unread_line));
	TRY(note_repeated_counts(&file, &request->notices));
	TRY(evaluator_prepare(evaluator, plan, &file));
	if (!evaluator->names.all.count)
		return error_new(PMUKIT_INVALID,
		                 "%s has an elapsed time, but no counts: save them without "
		                 "--metric-only or --null",
		                 path);
	if (!request->machine.cpu && !request->machine.sysroot && !(ranks && ranks->paths.count))
		TRY(note_other_cpu(evaluator, &request->notices));
	if (ranks)
		return ranks_add(ranks, path, &file, evaluator);
	return request->output.format == FORMAT_TABLE ? metrics_print_text(&job)
	                                              : metrics_print_data(&job);
}

static struct pmukit_error *take_files(struct request *request, const struct operands *paths)
{
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(evaluator_free) struct evaluator evaluator = { 0 };
	AUTO(ranks_free) struct ranks ranks = { 0 };

	TRY(platform_open(&request->machine, &platform));

	struct evaluator_plan plan = { .platform = platform };

	TRY(make_plan(request, &plan));
	TRY(output_open(&request->output, request->format.path, OUTPUT_WHOLE));
	for (int i = 0; i < paths->count; i++)
		TRY(take_file(request, &plan, &evaluator, paths->words[i],
		              paths->count > 1 ? &ranks : NULL));
	if (paths->count > 1)
		TRY(ranks_print(&ranks, &request->output, &request->notices));
	TRY(output_close(&request->output));
	notices_print(&request->notices, stderr);
	return NULL;
}

static struct pmukit_error *choose_format(const struct output_options *options,
                                          struct output *output)
{
	TRY(format_choose(options, TABLE_FORMATS, &output->format));
	if (!options->separator)
		return NULL;
	if (output->format == FORMAT_JSON || !*options->separator)
		return error_new(PMUKIT_INVALID,
		                 "-x needs a separator, and does not go with --json");
	output->format = FORMAT_CSV;
	output->separator = strcmp(options->separator, "\\t") ? options->separator : "\t";
	return NULL;
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	static const char *const marks[] = { "point", "comma", NULL };
	AUTO(request_free) struct request request = { 0 };
	struct operands operands;
	int mark = -1;
	const struct option_spec specs[] = {
		OPTION_LIST('M', "metrics", "LIST", &request.metrics,
		            "these metrics or groups, instead of all that the file can give"),
		OPTIONS_MACHINE(&request.machine),
		OPTION_STRING(0, "smt", "on|off", &request.smt,
		              "whether hardware threads shared a core"),
		OPTION_LIST(0, "set", "NAME=VALUE", &request.values,
		            "a value that the file lacks, such as num_packages or duration_time"),
		OPTION_STRING(0, "decimal", "point|comma", &request.decimal,
		              "the file's decimal mark, if its numbers do not show it"),
		OPTION_FLAG(0, "total", &request.totals_only,
		            "only each run's sum over intervals and CPUs"),
		OPTION_STRING('x', "field-separator", "SEP", &request.format.separator,
		              "print CSV with this separator"),
		OPTIONS_FORMAT(&request.format, "table, csv or json"),
		OPTION_OUTPUT(&request.format),
		{ 0 },
	};

	(void)status;
	TRY(options_parse(&metrics_command, specs, argc, argv, &operands));
	TRY(option_choose("decimal", request.decimal, marks, &mark));
	if (!operands.count)
		return error_new(PMUKIT_INVALID,
		                 "name a file of saved stat output, or - for standard input");
	TRY(choose_format(&request.format, &request.output));
	if (mark >= 0)
		request.decimal_mark = mark ? SAVED_DECIMAL_COMMA : SAVED_DECIMAL_POINT;
	return take_files(&request, &operands);
}

const struct command metrics_command = {
	.name = "metrics",
	.summary = "Compute metrics from saved output of perf stat or pmukit stat",
	.usage = "metrics [OPTIONS] FILE...",
	.examples = "  pmukit metrics run.txt\n"
		    "  pmukit metrics rank-*.txt\n"
		    "  pmukit metrics --cpu zec12 -M transaction mainframe.txt\n"
		    "  perf stat -x, -I 1000 sleep 3 2>&1 | pmukit metrics --total --json -\n",
	.run = run,
};
