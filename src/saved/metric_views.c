#include "saved/metrics.h"

struct pmukit_value saved_count_value(const struct saved_count *count)
{
	struct pmukit_value value = { count->event, count->unit, .value = count->value,
		                      .scale = 1 };

	if (count->status == SAVED_NOT_COUNTED) {
		value.status = PMUKIT_NEVER_RAN;
		value.reason = "it was not counted, or not throughout";
	} else if (count->status == SAVED_NOT_SUPPORTED) {
		value.status = PMUKIT_UNAVAILABLE;
		value.reason = count->is_repeated ? "each thread's row repeats its core's count; "
		                                    "save it without --percore-show-thread"
		                                  : "the file says <not supported>";
	} else {
		value.status = count->is_simulated ? PMUKIT_SIMULATED
		               : count->is_scaled  ? PMUKIT_SCALED
		                                   : PMUKIT_MEASURED;
		value.coverage = count->coverage;
	}
	return value;
}

struct pmukit_error *saved_for_each_view(const struct saved_file *file, struct evaluator *evaluator,
                                         enum view_set set, view_taker *take, void *context)
{
	vector_for_each(run, &file->runs) {
		size_t parts = set == VIEW_TOTALS ? 0 : run->parts.count;
		bool has_totals =
			set == VIEW_TOTALS || (set == VIEW_BOTH && parts > run->totals.count);

		for (size_t i = 0; i < parts + (has_totals ? run->totals.count : 0); i++) {
			const struct saved_part *part =
				i < parts ? &run->parts.items[i] : &run->totals.items[i - parts];
			AUTO(evaluator_lines_free) struct evaluator_lines lines = { 0 };

			if (part->is_summary && !run->parts.items->is_summary)
				continue;
			if (evaluator)
				TRY(evaluator_evaluate(evaluator, part,
				                       i < parts ? run->split : SAVED_WHOLE,
				                       &lines));
			TRY(take(context, &(struct saved_view){ run, run - file->runs.items + 1,
			                                        part, i >= parts, lines }));
		}
	}
	return NULL;
}
