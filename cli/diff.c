#include "report/diff.h"
#include "analysis_options.h"
#include "as_perf.h"
#include "profile/hybrid.h"
#include "report/columns.h"
#include "report/computed.h"
#include "report/diff_page.h"
#include "wall_options.h"

struct diff_input {
	const char *path;
	struct viewer viewer;
	struct named_stacks named;
	struct hybrid hybrid;
};

struct diff {
	VECTOR(struct diff_input) inputs; /* The baseline is the first. */
	VECTOR(struct difference) differences;
	struct string_vector paths;
	struct sort_order keys;
	struct viewer all;
	struct wall_words wall_words;
	struct wall_options wall;
};

static void diff_free(struct diff *diff)
{
	vector_for_each(difference, &diff->differences)
		difference_free(difference);
	vector_for_each(input, &diff->inputs) {
		hybrid_free(&input->hybrid);
		named_stacks_free(&input->named);
		viewer_free(&input->viewer);
	}
	vector_free(&diff->differences);
	vector_free(&diff->inputs);
	vector_free(&diff->paths);
	viewer_free(&diff->all);
}

static struct pmukit_error *read_input(struct diff *diff, struct diff_input *input,
                                       const struct analysis_options *options, const char *output)
{
	struct viewer *viewer = &input->viewer;
	struct named_stacks *named = &input->named;
	bool has_stacks = diff->all.output.format == FORMAT_HTML || diff->wall_words.is_wanted;
	const struct stack_options stacks = {
		.counting = { .detail = has_stacks ? PROFILE_STACKS : PROFILE_FLAT,
		              .merges_threads = true },
		.naming.source_lines = sort_order_has(&diff->keys, KEY_SRCLINE) ||
		                       sort_order_has(&diff->keys, KEY_SRCFILE)
	};
	AUTO(wall_summary_free) struct wall_summary summary = { 0 };

	viewer->output.format = diff->all.output.format;
	TRY(viewer_open(viewer, options,
	                &(struct operands){ (char *[]){ (char *)input->path }, 1 }));
	TRY(viewer_check_output(viewer, output));
	TRY(diff->wall_words.is_wanted
	            ? wall_read(named, &summary, &viewer->analysis, &viewer->filter, &stacks,
	                        &diff->wall, &viewer->notices)
	            : named_stacks_read(named, &viewer->analysis, &viewer->filter, &stacks));
	progress_finish(&viewer->progress);
	if (!named->stacks.count)
		TRY(viewer_explain_emptiness(viewer));
	diff->all.color = viewer->color;
	diff->all.no_pager = viewer->no_pager;
	TRY(viewer_pass_notices(viewer, &diff->all.notices));
	return diff->wall_words.is_wanted
	               ? NULL
	               : hybrid_find(&input->hybrid, named, viewer->analysis.header);
}

static struct pmukit_error *compare_with_baseline(struct diff *diff, const struct diff_input *later)
{
	const struct diff_input *baseline = diff->inputs.items;
	struct notices *notices = &diff->all.notices;

	TRY(vector_push(&diff->differences, (struct difference){ 0 }));

	struct difference *difference = vector_last(&diff->differences);

	TRY(difference_find((struct named_stacks[]){ baseline->named, later->named }, &diff->keys,
	                    difference));
	vector_for_each(name, &difference->unpaired)
		TRY(notices_add(notices, NOTICE_NO_SAMPLES, NULL,
		                diff->inputs.count > 2
		                        ? "not all the recordings have samples of %s"
		                        : "only one of the recordings has samples of %s",
		                *name));
	if (difference->events.count)
		return NULL;
	notices_print(notices, stderr);
	return error_new(PMUKIT_INVALID,
	                 difference->unpaired.count ? "%s and %s have no sampled event in common"
	                                            : "neither %s nor %s has any samples",
	                 baseline->path, later->path);
}

static struct pmukit_error *compare_inputs(struct diff *diff, bool merges)
{
	vector_for_each(input, &diff->inputs)
		merges &= input->hybrid.has_partners;
	vector_for_each(input, &diff->inputs) {
		if (merges)
			TRY(hybrid_merge(&input->hybrid, &input->named));
		if (input > diff->inputs.items)
			TRY(compare_with_baseline(diff, input));
	}
	return NULL;
}

static struct pmukit_error *name_inputs(struct diff *diff, const struct operands *operands)
{
	if (operands->count == 1 && !is_called_perf())
		return error_new(PMUKIT_INVALID, "name two recordings: pmukit diff BEFORE AFTER");
	if (operands->count < 2)
		TRY(vector_push(&diff->inputs, (struct diff_input){ .path = "perf.data.old" }));
	for (int i = 0; i < MAX(operands->count, 1); i++)
		TRY(vector_push(&diff->inputs,
		                (struct diff_input){ .path = operands->words[i] ?: "perf.data" }));
	vector_for_each(input, &diff->inputs)
		TRY(vector_push(&diff->paths, input->path));
	return NULL;
}

static struct pmukit_error *choose_keys(struct diff *diff, const char *sort,
                                        const struct filter_options *filter,
                                        struct sort_order *shown)
{
	static const struct sort_order offered = {
		{ KEY_COMM, KEY_DSO, KEY_SYMBOL, KEY_SRCLINE, KEY_SRCFILE }, 5
	};
	struct field_list hidden = { 0 };

	TRY(sort_order_parse(sort ?: "dso,symbol", &offered, &diff->keys));
	if (is_called_perf() && diff->all.output.format == FORMAT_TABLE)
		hide_fixed_keys(filter, &diff->keys, &hidden);
	for (size_t i = 0; i < diff->keys.count; i++)
		if (!field_list_has(&hidden, diff->keys.keys[i]))
			shown->keys[shown->count++] = diff->keys.keys[i];
	return NULL;
}

static struct pmukit_error *write_page(const struct diff *diff)
{
	const struct diff_input *inputs = diff->inputs.items;
	const struct diff_page page = { { basename(inputs[BEFORE].path),
		                          basename(inputs[AFTER].path) },
		                        .notices = &diff->all.notices };

	return difference_write_page(
		diff->differences.items,
		(struct named_stacks[]){ inputs[BEFORE].named, inputs[AFTER].named }, &page,
		diff->all.output.stream);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(diff_free) struct diff diff = { 0 };
	struct output *output = &diff.all.output;
	struct analysis_options options = { 0 };
	struct output_options wanted = { 0 };
	struct core_merging merging = { 0 };
	struct computed_settings computed = { .order = 1 };
	struct operands operands;
	static const char *const bases[] = { "relative", "absolute", NULL };
	const char *sort = NULL, *compute = NULL, *percentage = NULL;
	int is_absolute = is_called_perf();
	int limit = is_called_perf() ? 0 : 30;
	const struct option_spec specs[] = {
		OPTION_NUMBER('n', "limit", "N", &limit, 0, INT32_MAX,
		              "rows in a table (30); 0 is all"),
		OPTION_STRING(0, "compute", "HOW", &compute,
		              "perf's table, by delta, delta-abs, ratio or wdiff:W1,W2"),
		OPTION_STRING('s', "sort", "KEYS", &sort,
		              "perf's table, by comm, dso, symbol, srcline or srcfile"),
		OPTION_NUMBER(0, "order", "N", &computed.order, 0, INT32_MAX, NULL),
		OPTION_STRING(0, "percentage", "BASE", &percentage, NULL),
		OPTION_FLAG('b', "baseline-only", &computed.baseline_only, NULL),
		OPTION_FLAG('p', "period", &computed.shows_periods, NULL),
		OPTION_FLAG('q', "quiet", &computed.quiet, NULL),
		OPTION_STRING('t', "field-separator", "TEXT", &wanted.separator, NULL),
		OPTIONS_WALL_TIME(&diff.wall_words, &options),
		OPTIONS_CORE_MERGING(&merging),
		OPTIONS_FORMAT(&wanted, "table, csv, json or html"),
		OPTION_OUTPUT(&wanted),
		OPTIONS_READING(&options),
		{ 0 },
	};

	(void)status;
	TRY(options_parse(&diff_command, specs, argc, argv, &operands));
	TRY(wall_words_parse(&diff.wall_words, &options, &diff.wall));
	TRY(format_choose(&wanted, TABLE_FORMATS | BIT(FORMAT_HTML), &output->format));
	TRY(computation_parse(compute ?: "delta-abs", &computed));
	TRY(option_choose("percentage", percentage, bases, &is_absolute));
	computed.is_absolute = is_absolute;
	TRY(name_inputs(&diff, &operands));
	computed.paths = diff.paths.items;
	TRY(choose_keys(&diff, sort, &options.filter, &computed.keys));
	if ((size_t)computed.order >= diff.inputs.count)
		return error_new(PMUKIT_INVALID,
		                 "--order takes a recording's number, from 0 to %zu",
		                 diff.inputs.count - 1);
	if (wanted.separator && !*wanted.separator)
		return error_new(PMUKIT_INVALID, "--field-separator is empty");
	if (output->format == FORMAT_HTML &&
	    (diff.inputs.count > 2 || compute || percentage || sort))
		return error_new(PMUKIT_INVALID, "--format html takes two recordings, and no "
		                                 "--compute, --sort or --percentage");
	output->separator = wanted.separator;
	computed.limit = limit ? (size_t)limit : SIZE_MAX;
	TRY(viewer_open_output(&diff.all, wanted.path));
	vector_for_each(input, &diff.inputs)
		TRY(read_input(&diff, input, &options, wanted.path));
	TRY(compare_inputs(&diff, merges_cores(&merging, output->format)));
	TRY(viewer_start_output(&diff.all));
	if (output->format == FORMAT_HTML)
		return write_page(&diff) ?: viewer_close(&diff.all);

	bool is_perfs = sort || compute || percentage || computed.order != 1 ||
	                computed.baseline_only || computed.shows_periods || computed.quiet ||
	                diff.inputs.count > 2 || is_called_perf();

	TRY(is_perfs ? computed_write(diff.differences.items, diff.differences.count, &computed,
	                              &diff.all.notices, output)
	             : difference_write(diff.differences.items, computed.limit, &diff.all.notices,
	                                output));
	return viewer_close(&diff.all);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show which symbols gained or lost between two recordings",
	.usage = "diff [OPTIONS] [BEFORE AFTER...]",
	.examples = "  pmukit diff                     # perf.data.old and perf.data\n"
		    "  pmukit diff old.data new.data --dsos app --json\n"
		    "  pmukit diff old.data new.data -o diff.html\n"
		    "  pmukit diff --compute ratio v1.data v2.data v3.data\n",
	.run = run,
};
