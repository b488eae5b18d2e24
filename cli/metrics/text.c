#include "metrics/print.h"

#include "output/escape.h"
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define UNIT_WIDTH 4
#define NAME_WIDTH 32

struct page {
	const struct saved_file *file;
	size_t run_number;
	struct intern_table reasons; /* Each is given once, at the end. */
};

static void page_free(struct page *page)
{
	intern_table_free(&page->reasons);
}

static void print_run_heading(const struct page *page, const struct view *view)
{
	const struct saved_run *run = view->run;

	fputs("\nRun", stdout);
	if (page->file->runs.count > 1)
		printf(" %zu", view->run_number);
	if (*run->title) {
		fputs(" of '", stdout);
		print_visible(stdout, run->title);
		putchar('\'');
	}
	if (*run->source) {
		fputs(" from ", stdout);
		print_visible(stdout, run->source);
	}
	if (run->repeats > 1)
		printf(", mean of %u", run->repeats);
	if (isnan(run->elapsed))
		puts(", with no elapsed time");
	else
		printf(", %.6g s\n", run->elapsed);
}

static struct pmukit_error *print_part_heading(const struct view *view)
{
	const struct saved_part *part = view->part;
	AUTO_TEXT struct text heading = { 0 };

	if (view->is_total && view->run->parts.count > view->run->totals.count)
		text_add(&heading, "Total");
	if (!isnan(part->time))
		text_printf(&heading, "Until %.9g s", part->time);
	if (*part->place) {
		text_separate(&heading, ", ");
		text_add(&heading, part->place);
	}
	if (*part->cgroup) {
		text_separate(&heading, ", ");
		text_printf(&heading, "cgroup %s", part->cgroup);
	}
	putchar('\n');
	if (heading.length) {
		putchar(' ');
		print_visible(stdout, heading.data);
		puts(":");
	}
	return text_check(&heading);
}

static void print_count(const struct saved_count *count)
{
	bool is_scaled = !count->status && count->coverage < 1;

	if (count->status)
		printf("%18s ",
		       count->status == SAVED_NOT_COUNTED ? "<not counted>" : "<not supported>");
	else if (count->value == floor(count->value) && count->value < 0x1p64)
		printf("%18" PRIu64 " ", (uint64_t)count->value);
	else
		printf("%18.12g ", count->value);

	int used = (int)print_visible(stdout, count->unit);

	printf("%*s", MAX(UNIT_WIDTH - used, 0) + 1, "");
	used = (int)print_visible(stdout, count->event);
	if (is_scaled || !isnan(count->spread))
		printf("%*s", MAX(NAME_WIDTH - used, 0), "");
	if (!isnan(count->spread))
		printf(" (+- %.2f%%)", 100 * count->spread);
	if (is_scaled)
		printf(" (scaled, coverage %.2f%%)", 100 * count->coverage);
	putchar('\n');
}

static struct pmukit_error *note_reason(struct page *page, const struct metric_line *line)
{
	AUTO_TEXT struct text note = { 0 };
	uint32_t id;

	text_printf(&note, "%s: %s", line->metric->label, line->result.reason);
	return text_check(&note) ?: intern_add(&page->reasons, note.data, note.length, &id);
}

static struct pmukit_error *print_view(void *context, const struct view *view,
                                       const struct evaluator_lines *lines)
{
	struct page *page = context;

	if (page->run_number != view->run_number)
		print_run_heading(page, view);
	page->run_number = view->run_number;
	TRY(print_part_heading(view));
	vector_for_each(count, &view->part->counts)
		print_count(count);
	if (lines->count)
		putchar('\n');
	vector_for_each(line, lines) {
		metric_line_print_text(stdout, &line->line);
		putchar('\n');
		if (line->line.result.status != METRIC_OK)
			TRY(note_reason(page, &line->line));
	}
	return NULL;
}

struct pmukit_error *metrics_print_text(const struct print_job *job)
{
	AUTO(page_free) struct page page = { .file = job->file };

	fputs("Metrics for ", stdout);
	print_visible(stdout, platform_name(job->evaluator->plan.platform));
	putchar('\n');
	TRY(for_each_view(job, VIEW_BOTH, true, print_view, &page));
	if (page.reasons.keys.count)
		putchar('\n');
	vector_for_each(reason, &page.reasons.keys) {
		putchar(' ');
		print_visible(stdout, reason->bytes);
		putchar('\n');
	}
	if (!job->evaluator->metrics.count)
		puts("\n No metric has all its events in the file; -M NAME says what one lacks.");
	return NULL;
}
