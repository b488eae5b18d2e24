#include "report/records.h"

#include "report/task_tree.h"
#include "script/script.h"

static struct pmukit_error *list_tasks(struct viewer *viewer)
{
	AUTO(task_tree_free) struct task_tree tree = { 0 };

	TRY(task_tree_read(&tree, &viewer->analysis));
	progress_finish(&viewer->progress);
	TRY(viewer_start_output(viewer));
	return task_tree_write(&tree, &viewer->filter, &viewer->notices, &viewer->output);
}

/* As in perf, the number of each type follows. */
static struct pmukit_error *dump_records(struct viewer *viewer)
{
	struct script_settings settings = { .dumps_records = true };
	struct report totals = { .settings.stats = true, .analysis = &viewer->analysis };

	array_for_each(type, settings.fields.types)
		type->replaces_defaults = true;
	TRY(viewer_start_output(viewer));
	TRY(script_print(&viewer->analysis, &viewer->filter, &settings, &viewer->output,
	                 &viewer->notices));
	putc('\n', viewer->output.stream);
	return report_write(&totals, &viewer->output);
}

struct pmukit_error *report_records(const struct report_options *options, struct viewer *viewer)
{
	const struct filter_options *filter = &options->analysis.filter;
	char *words[] = { options->inputs.count ? (char *)*options->inputs.items : NULL, NULL };

	if (filter->cpus || filter->dsos || filter->symbols || filter->cgroups || filter->time ||
	    (options->dumps_records && (filter->comms || filter->pids || filter->tids)))
		return error_new(PMUKIT_INVALID,
		                 options->dumps_records
		                         ? "-D shows every record, and takes no filter"
		                         : "--tasks filters only by --comms, --pid and --tid");
	TRY(viewer_open(viewer, &options->analysis, &(struct operands){ words, *words != NULL }));
	TRY(viewer_open_output(viewer, options->output.path));
	viewer->ignores_symbols = true;
	TRY(options->dumps_records ? dump_records(viewer) : list_tasks(viewer));
	return viewer_close(viewer);
}
