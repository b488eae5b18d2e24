/* A report on many recordings. Only one is open at a time. */
#include "report.h"

#include <errno.h>
#include <sys/stat.h>

static bool find_identity(const char *path, uint64_t identity[2])
{
	struct stat status;

	if (strcmp(path, "-") ? stat(path, &status) : fstat(STDIN_FILENO, &status))
		return false;
	identity[0] = status.st_dev;
	identity[1] = status.st_ino;
	return true;
}

/* First, so that the last of a thousand names does not fail after minutes. */
static struct pmukit_error *check_paths(const struct report_options *options)
{
	AUTO(intern_table_free) struct intern_table files = { 0 };
	uint64_t identity[2];
	uint32_t id;

	vector_for_each(path, &options->inputs) {
		size_t count = files.keys.count;

		if (!find_identity(*path, identity))
			return error_system(errno, "cannot open %s", *path);
		TRY(intern_add(&files, identity, sizeof(identity), &id));
		if (id < count)
			print_notice("warning: %s is given again, and counts again", *path);
	}
	return NULL;
}

/* Ranks run the same binaries, so most would only repeat the first one's warnings on symbols. */
static struct pmukit_error *warn(struct report *part, struct intern_table *seen)
{
	const struct analysis *analysis = &part->reading.analysis;
	size_t count = seen->keys.count;
	uint32_t id;

	if (report_uses_symbols(part))
		vector_for_each(warning, symbol_store_notices(analysis->symbols))
			TRY(intern_add(seen, warning->line, strlen(warning->line), &id));
	part->reading.ignores_symbols = seen->keys.count == count;
	if (!part->reading.ignores_symbols || recording_totals(analysis->recording)->notices.count)
		print_notice("in %s:", analysis->header->path);
	reading_finish(&part->reading);
	report_explain_emptiness(part);
	return NULL;
}

static struct pmukit_error *add_file(struct report *report, const char *path,
                                     struct intern_table *warnings)
{
	AUTO(report_free) struct report part = { .options = report->options };

	TRY(report_read(&part, path));
	if (part.settings.format == FORMAT_FOLDED) {
		size_t count = report->folded.recordings;

		TRY(folded_add(&report->folded, &part));
		if (count == report->folded.recordings && report->folded.event &&
		    part.named.stacks.count)
			print_notice("warning: %s did not record %s", path, report->folded.event);
	} else {
		TRY(row_table_build(&part.table, &part.named, &part.settings.order,
		                    part.settings.children));
		TRY(merge_add(&report->merge, &report->named, &report->table, &part.table));
	}
	report->settings = part.settings;
	report->lost_samples += part.lost_samples;
	report->named.user_stacks += part.named.user_stacks;
	report->named.broken_stacks += part.named.broken_stacks;
	report->is_unwound |= part.is_unwound;
	report->reading.color = part.reading.color;
	report->reading.no_pager = part.reading.no_pager;
	return warn(&part, warnings);
}

static void warn_of_missing_events(const struct report *report)
{
	for (size_t i = 0; i < report->named.events.count; i++) {
		const struct event_total *event = &report->named.events.items[i];
		uint32_t recordings = report->merge.event_recordings.items[i];

		if (event->kept.samples && recordings < report->merge.recordings)
			print_notice(
				"warning: only %u of the %u files recorded %s; the rest count as 0",
				recordings, report->merge.recordings, event->name);
	}
}

struct pmukit_error *report_merge_files(struct report *report)
{
	const struct report_options *options = report->options;
	AUTO(intern_table_free) struct intern_table warnings = { 0 };

	TRY(check_paths(options));
	vector_for_each(path, &options->inputs)
		TRY(add_file(report, *path, &warnings));
	if (report->settings.format == FORMAT_FOLDED)
		TRY(folded_check_event(&report->folded, options->event));
	TRY(row_table_sort(&report->table));
	warn_of_missing_events(report);
	return reading_redirect_output(&report->reading, options->output);
}
