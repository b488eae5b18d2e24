#include "metrics/print.h"

#include "output/escape.h"
#include "output/flush.h"
#include "stat/printer.h"
#include <math.h>

struct text_page {
	const struct metrics_job *job;
	FILE *out;
	size_t run_number;
	struct notices *reasons; /* Each is given once, at the end. */
};

static void add_run_heading(const struct text_page *page, const struct saved_view *view,
                            struct text *heading)
{
	const struct saved_run *run = view->run;

	text_add(heading, "Run");
	if (page->job->file->runs.count > 1)
		text_printf(heading, " %zu", view->run_number);
	if (*run->title)
		text_printf(heading, " of '%s'", run->title);
	if (*run->source)
		text_printf(heading, " from %s", run->source);
	if (run->repeats > 1)
		text_printf(heading, ", mean of %u", run->repeats);
	if (isnan(run->elapsed))
		text_add(heading, ", with no elapsed time");
	else
		text_printf(heading, ", %.6g s", run->elapsed);
}

static void add_part_heading(const struct saved_view *view, struct text *heading)
{
	const struct saved_part *part = view->part;

	if (view->is_total && view->run->parts.count > view->run->totals.count)
		text_add(heading, "Total");
	if (!isnan(part->time))
		text_printf(heading, "Until %.9g s", part->time);
	if (*part->place)
		text_printf(heading, "%s%s", heading->length ? ", " : "", part->place);
	if (*part->cgroup)
		text_printf(heading, "%scgroup %s", heading->length ? ", " : "", part->cgroup);
}

static void print_line(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	print_visible(out, text);
	fputs(after, out);
}

static struct pmukit_error *print_view(void *context, const struct saved_view *view)
{
	AUTO_TEXT struct text run = { 0 }, part = { 0 };
	struct text_page *page = context;
	FILE *out = page->out;

	add_run_heading(page, view, &run);
	add_part_heading(view, &part);
	TRY(text_check(&run) ?: text_check(&part));
	if (page->run_number != view->run_number)
		print_line(out, "\n", run.data, "\n");
	page->run_number = view->run_number;
	print_line(out, part.length ? "\n " : "\n", text_string(&part), part.length ? ":\n" : "");
	vector_for_each(count, &view->part->counts) {
		struct pmukit_value value = saved_count_value(count);

		text_print_value(out, &value, false);
		if (!isnan(count->spread))
			fprintf(out, " (+- %.2f%%)", 100 * count->spread);
		putc('\n', out);
	}
	if (view->metrics.count)
		putc('\n', out);
	vector_for_each(line, &view->metrics) {
		text_print_value(out, &line->value, true);
		putc('\n', out);
		if (line->value.reason)
			TRY(notices_add(page->reasons, NOTICE_NOT_COUNTED, NULL, "%s: %s",
			                line->value.name, line->value.reason));
	}
	return ferror(out) ? output_flush(out, "the output") : NULL;
}

struct pmukit_error *metrics_print_text(const struct metrics_job *job)
{
	AUTO_NOTICES struct notices reasons = { 0 };
	FILE *out = job->output->stream;

	print_line(out, "Metrics for ", platform_name(job->evaluator->plan.platform), "\n");
	TRY(saved_for_each_view(job->file, job->evaluator,
	                        job->totals_only ? VIEW_TOTALS : VIEW_BOTH, print_view,
	                        &(struct text_page){ job, out, 0, &reasons }));
	vector_for_each(reason, &reasons)
		print_line(out, reason == reasons.items ? "\n " : " ", reason->line, "\n");
	if (!job->evaluator->metrics.count)
		fputs("\n No metric has all its events in the file; -M NAME says what one lacks.\n",
		      out);
	return NULL;
}
