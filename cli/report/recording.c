/* Reads one recording into a report. */
#include "report.h"

#include "profile/stacks.h"

void report_free(struct report *report)
{
	folded_free(&report->folded);
	merge_free(&report->merge);
	row_table_free(&report->table);
	named_stacks_free(&report->named);
	reading_free(&report->reading);
}

struct pmukit_error *report_read(struct report *report, const char *path)
{
	const struct report_options *options = report->options;
	struct reading *reading = &report->reading;
	char *words[] = { (char *)path, NULL };

	TRY(reading_open(reading, &options->analysis, &(struct operands){ words, path != NULL }));
	TRY(reading_check_output(reading, options->output));
	TRY(report_settle(options, reading->analysis.header, &report->settings));
	if (!options->header_only)
		TRY(named_stacks_read(&report->named, &reading->analysis, &reading->filter,
		                      &report->settings.stacks));
	progress_finish(&reading->progress);
	report->lost_samples = recording_totals(reading->analysis.recording)->lost_samples;
	report->is_unwound = recording_needs_unwinding(reading->analysis.header);
	return NULL;
}

bool report_uses_symbols(const struct report *report)
{
	const struct report_settings *settings = &report->settings;

	for (size_t i = 0; i < settings->order.count; i++)
		if (sort_key_facts[settings->order.keys[i]].kind == VALUE_PLACE)
			return true;
	return settings->stacks.counting.detail == PROFILE_STACKS ||
	       settings->stacks.naming.source_lines || report->options->analysis.filter.symbols;
}

void report_explain_emptiness(const struct report *report)
{
	const struct analysis *analysis = &report->reading.analysis;
	bool of_branches = report->settings.stacks.counting.detail == PROFILE_BRANCHES;

	if (report->named.stacks.count)
		return;
	if (!recording_totals(analysis->recording)->records[PERF_RECORD_SAMPLE])
		print_notice("%s has no samples", analysis->header->path);
	else
		print_notice("no %s in %s passes the filters",
		             of_branches ? "branch record" : "sample", analysis->header->path);
}
