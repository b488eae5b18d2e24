/* The formats for people: a table for a terminal, and Markdown. */
#include "base/text.h"
#include "compare/print.h"
#include "output/escape.h"
#include "output/table.h"
#include <math.h>
#include <string.h>

static const struct table_column columns[] = {
	{ .title = "Measure" },
	{ .title = "Baseline", .right_aligned = true },
	{ .title = "Candidate", .right_aligned = true },
	{ .title = "Change", .right_aligned = true },
	{ .title = "Interval" },
	{ .title = "Verdict" },
};

struct page {
	FILE *out;
	bool is_markdown;
	const struct comparison *comparison;
};

static struct pmukit_error *print_words(const struct page *page, const char *words)
{
	AUTO_TEXT struct text escaped = { 0 };

	for (const char *at = words; *at; at++) {
		if (page->is_markdown && strchr("\\`*_[]<>|&~$@#", *at))
			text_add_char(&escaped, '\\');
		text_add_char(&escaped, *at);
	}
	print_visible(page->out, text_string(&escaped));
	return text_check(&escaped);
}

static struct pmukit_error *print_side(const struct page *page, const char *role,
                                       const struct compare_side *side)
{
	fprintf(page->out, page->is_markdown ? "- %s " : "%-10s ", role);
	TRY(print_words(page, side->label));
	fprintf(page->out, " (%zu run%s", side->runs, side->runs == 1 ? "" : "s");
	if (side->path && side->path != side->label) {
		fputs(", from ", page->out);
		TRY(print_words(page, side->path));
	}
	fputs(")\n", page->out);
	return NULL;
}

static void add_value(struct table *table, double value, const struct measured_change *finding)
{
	const char *unit = finding->unit;

	if (isnan(value)) {
		table_add(table, "-");
		return;
	}
	if (!strcmp(unit, "bytes")) {
		value /= 1 << 20;
		unit = "MiB";
	} else if (!strcmp(unit, "s") && finding->change.baseline < 1) {
		value *= 1e3;
		unit = "msec";
	}
	table_printf(table, fabs(value) >= 1000 ? "%.0f%s%s" : "%.4g%s%s", value, *unit ? " " : "",
	             unit);
}

static const char *direction_word(const struct change *change)
{
	if (change->low > 0)
		return "higher";
	return change->high < 0 ? "lower" : "";
}

static void add_finding(struct table *table, const struct measured_change *finding,
                        const struct compare_settings *settings)
{
	const struct change *change = &finding->change;
	const char *gate = finding_gate_word(finding, settings);

	table_add(table, finding->name);
	add_value(table, change->baseline, finding);
	add_value(table, change->candidate, finding);
	if (finding->reason) {
		table_add(table, "-");
		table_add(table, "-");
		table_add(table, "unavailable");
		return;
	}
	if (isfinite(change->estimate))
		table_printf(table, "%+.2f%%", change->estimate * 100);
	else
		table_add(table, change->baseline == 0 ? "from 0" : "-");
	if (isfinite(change->low) && isfinite(change->high))
		table_printf(table, "%+.2f%% to %+.2f%%", change->low * 100, change->high * 100);
	else if (isfinite(change->low))
		table_printf(table, "at least %+.2f%%", change->low * 100);
	else if (isfinite(change->high))
		table_printf(table, "at most %+.2f%%", change->high * 100);
	else
		table_add(table, "none");
	table_printf(table, "%s%s", gate ?: direction_word(change),
	             gate && finding->higher_is_better ? " (higher is better)" : "");
}

static struct pmukit_error *print_candidate(const struct page *page,
                                            const struct compare_side *side)
{
	AUTO_TABLE struct table table = TABLE(columns);

	TRY(print_side(page, "Candidate:", side));
	putc('\n', page->out);
	vector_for_each(finding, &page->comparison->judgement.findings)
		if (finding->side == side)
			add_finding(&table, finding, page->comparison->settings);
	TRY(table_write(&table,
	                &(struct output){ page->is_markdown ? FORMAT_MARKDOWN : FORMAT_TABLE,
	                                  .stream = page->out }));
	putc('\n', page->out);
	return NULL;
}

static void print_conclusion(const struct comparison *comparison, FILE *out)
{
	static const char *const stops[] = { "", " Stopped once the answer was clear.",
		                             " Stopped by the time budget.",
		                             " Stopped by --max-runs.", " Interrupted." };
	static const char *const verdicts[][2] = {
		{ "Pass", "ruled out" },
		{ "Inconclusive", "neither shown nor ruled out; more runs may settle it" },
		{ "Fail", "shown" },
	};
	const struct compare_settings *settings = comparison->settings;
	const char *const *verdict = verdicts[comparison->judgement.verdict];

	fprintf(out, "Intervals have %g%% confidence.%s\n", settings->confidence_percent,
	        stops[comparison->stop]);
	if (settings->is_gate)
		fprintf(out, "%s: a regression above %g%% is %s.\n", verdict[0],
		        settings->threshold_percent, verdict[1]);
}

struct pmukit_error *comparison_print_text(const struct comparison *comparison, FILE *out)
{
	const struct page page = { out, comparison->settings->format == COMPARE_MARKDOWN,
		                   comparison };

	TRY(print_side(&page, "Baseline:", comparison->sides.list.items));
	for (size_t i = 1; i < comparison->sides.list.count; i++)
		TRY(print_candidate(&page, &comparison->sides.list.items[i]));
	vector_for_each(warning, &comparison->warnings.keys) {
		fputs(page.is_markdown ? "- Note: " : "Note: ", out);
		TRY(print_words(&page, warning->bytes));
		putc('\n', out);
	}
	if (comparison->warnings.keys.count)
		putc('\n', out);
	print_conclusion(comparison, out);
	return NULL;
}
