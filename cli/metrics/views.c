#include "metrics/print.h"

const char *saved_status_name(const struct saved_count *count)
{
	return count->status == SAVED_NOT_COUNTED     ? "never-ran"
	       : count->status == SAVED_NOT_SUPPORTED ? "unavailable"
	       : count->coverage < 1                  ? "scaled"
	                                              : "measured";
}

struct pmukit_error *for_each_view(const struct print_job *job, enum view_set set,
                                   bool with_metrics, view_printer *print, void *context)
{
	AUTO_VECTOR struct evaluator_lines lines = { 0 };

	if (job->totals_only)
		set = VIEW_TOTALS;
	vector_for_each(run, &job->file->runs) {
		size_t parts = set == VIEW_TOTALS ? 0 : run->parts.count;
		bool has_totals =
			set == VIEW_TOTALS || (set == VIEW_BOTH && parts > run->totals.count);

		for (size_t i = 0; i < parts + (has_totals ? run->totals.count : 0); i++) {
			const struct view view = {
				.run = run,
				.run_number = run - job->file->runs.items + 1,
				.part = i < parts ? &run->parts.items[i]
				                  : &run->totals.items[i - parts],
				.is_total = i >= parts,
			};

			/* Nobody is reading; the program says why as it ends. */
			if (ferror(stdout))
				return NULL;
			if (view.part->is_summary && !run->parts.items->is_summary)
				continue;
			if (with_metrics)
				TRY(evaluator_evaluate(job->evaluator, view.part,
				                       view.is_total ? SAVED_WHOLE : run->split,
				                       &lines));
			TRY(print(context, &view, &lines));
		}
	}
	return NULL;
}
