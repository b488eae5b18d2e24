#include "report/diff.h"
#include "analysis_options.h"
#include "profile/hybrid.h"
#include "wall_options.h"

struct diff {
	struct viewer viewers[2], both;
	struct named_stacks sides[2];
	struct hybrid hybrids[2];
	struct difference difference;
	struct wall_words wall_words;
	struct wall_options wall;
};

static void diff_free(struct diff *diff)
{
	difference_free(&diff->difference);
	for (int side = BEFORE; side <= AFTER; side++) {
		hybrid_free(&diff->hybrids[side]);
		named_stacks_free(&diff->sides[side]);
		viewer_free(&diff->viewers[side]);
	}
	viewer_free(&diff->both);
}

static struct pmukit_error *read_side(struct diff *diff, enum side side,
                                      const struct analysis_options *options, char **path,
                                      const char *output)
{
	struct viewer *viewer = &diff->viewers[side];
	struct named_stacks *named = &diff->sides[side];
	const struct stack_options stacks = { .counting.merges_threads = true };
	AUTO(wall_summary_free) struct wall_summary summary = { 0 };

	TRY(viewer_open(viewer, options, &(struct operands){ path, 1 }));
	TRY(viewer_check_output(viewer, output));
	TRY(diff->wall_words.is_wanted
	            ? wall_read(named, &summary, &viewer->analysis, &viewer->filter, &stacks,
	                        &diff->wall, &viewer->notices)
	            : named_stacks_read(named, &viewer->analysis, &viewer->filter, &stacks));
	progress_finish(&viewer->progress);
	if (!named->stacks.count)
		TRY(viewer_explain_emptiness(viewer));
	diff->both.color = viewer->color;
	diff->both.no_pager = viewer->no_pager;
	TRY(viewer_pass_notices(viewer, &diff->both.notices));
	return diff->wall_words.is_wanted
	               ? NULL
	               : hybrid_find(&diff->hybrids[side], named, viewer->analysis.header);
}

static struct pmukit_error *compare_sides(struct diff *diff, char **paths, bool merges)
{
	struct difference *difference = &diff->difference;
	struct notices *notices = &diff->both.notices;

	if (merges && diff->hybrids[BEFORE].has_partners && diff->hybrids[AFTER].has_partners)
		for (int side = BEFORE; side <= AFTER; side++)
			TRY(hybrid_merge(&diff->hybrids[side], &diff->sides[side]));
	TRY(difference_find(diff->sides, difference));
	vector_for_each(name, &difference->unpaired)
		TRY(notices_add(notices, NOTICE_NO_SAMPLES, NULL,
		                "only one of the recordings has samples of %s", *name));
	if (difference->events.count)
		return NULL;
	notices_print(notices, stderr);
	return error_new(PMUKIT_INVALID,
	                 difference->unpaired.count ? "%s and %s have no sampled event in common"
	                                            : "neither %s nor %s has any samples",
	                 paths[BEFORE], paths[AFTER]);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(diff_free) struct diff diff = { 0 };
	struct output *output = &diff.both.output;
	struct analysis_options options = { 0 };
	struct output_options wanted = { 0 };
	struct core_merging merging = { 0 };
	char *usual[] = { "perf.data.old", "perf.data" };
	struct operands operands;
	int limit = 30;
	const struct option_spec specs[] = {
		OPTION_NUMBER('n', "limit", "N", &limit, 0, INT32_MAX,
		              "rows in a table (30); 0 is all"),
		OPTIONS_WALL_TIME(&diff.wall_words, &options),
		OPTIONS_CORE_MERGING(&merging),
		OPTIONS_FORMAT(&wanted, "table, csv or json"),
		OPTION_OUTPUT(&wanted),
		OPTIONS_READING(&options),
		{ 0 },
	};

	(void)status;
	TRY(options_parse(&diff_command, specs, argc, argv, &operands));
	TRY(wall_words_parse(&diff.wall_words, &options, &diff.wall));
	TRY(format_choose(&wanted, TABLE_FORMATS, &output->format));
	if (operands.count && operands.count != 2)
		return error_new(PMUKIT_INVALID, "name two recordings: pmukit diff BEFORE AFTER");

	char **paths = operands.count ? operands.words : usual;

	TRY(viewer_open_output(&diff.both, wanted.path));
	for (int side = BEFORE; side <= AFTER; side++)
		TRY(read_side(&diff, side, &options, paths + side, wanted.path));
	TRY(compare_sides(&diff, paths, merges_cores(&merging, output->format)));
	TRY(viewer_start_output(&diff.both));
	TRY(difference_write(&diff.difference, limit ? (size_t)limit : SIZE_MAX, &diff.both.notices,
	                     output));
	return viewer_close(&diff.both);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show which symbols gained or lost between two recordings",
	.usage = "diff [OPTIONS] [BEFORE AFTER]",
	.examples = "  pmukit diff                     # perf.data.old and perf.data\n"
		    "  pmukit diff old.data new.data --dsos app --json\n",
	.run = run,
};
