#include "compare/print.h"

#include "compare/cause_stacks.h"
#include "compare/cause_tables.h"
#include "output/escape.h"
#include "report/diff_page.h"
#include <math.h>

#define ONLY_IN_OUTLOOK .left_out = BIT(FORMAT_CSV), .group = "outlook"

static const char *const verdict_words[] = { "pass", "inconclusive", "regression" };

static const struct table_column columns[] = {
	{ .name = "baseline_command", .left_out = BIT(FORMAT_JSON) },
	{ .name = "command", .left_out = BIT(FORMAT_JSON) },
	{ .name = "command", .kind = COLUMN_INTEGER, .left_out = BIT(FORMAT_CSV) },
	{ .name = "name", .title = "Measure" },
	{ .name = "unit" },
	{ .name = "baseline", .title = "Baseline", .kind = COLUMN_REAL },
	{ .name = "value", .title = "Candidate", .kind = COLUMN_REAL },
	{ .name = "change_percent", .title = "Change", .kind = COLUMN_REAL },
	{ .name = "low_percent", .kind = COLUMN_REAL },
	{ .name = "high_percent", .kind = COLUMN_REAL },
	{ .title = "Interval" },
	{ .name = "mean", .left_out = BIT(FORMAT_CSV) },
	{ .name = "interleaved", .kind = COLUMN_FLAG, .left_out = BIT(FORMAT_CSV) },
	{ .name = "higher_is_better", .kind = COLUMN_FLAG, .left_out = BIT(FORMAT_CSV) },
	{ .name = "verdict", .title = "Verdict" },
	{ .name = "unavailable" },
	{ .name = "status", .left_out = BIT(FORMAT_CSV) },
	{ .name = "detectable_percent", .kind = COLUMN_REAL, ONLY_IN_OUTLOOK },
	{ .name = "runs_needed", .kind = COLUMN_REAL, ONLY_IN_OUTLOOK },
	{ .name = "seconds_needed", .kind = COLUMN_REAL, ONLY_IN_OUTLOOK },
	{ .name = "steadier", ONLY_IN_OUTLOOK },
};

static void add_value(struct table *table, double value, const struct measured_change *finding)
{
	const char *unit = finding->unit;

	table_add_real(table, value);
	if (!strcmp(unit, "bytes")) {
		value /= 1 << 20;
		unit = "MiB";
	} else if (!strcmp(unit, "s") && finding->change.baseline < 1) {
		value *= 1e3;
		unit = "msec";
	}
	if (!isnan(value))
		table_show(table, fabs(value) >= 1000 ? "%.0f%s%s" : "%.4g%s%s", value,
		           *unit ? " " : "", unit);
}

static void add_change(struct table *table, const struct measured_change *finding)
{
	const struct change *change = &finding->change;

	table_add_real(table, change->estimate * 100);
	if (isfinite(change->estimate))
		table_show(table, "%+.2f%%", change->estimate * 100);
	else if (!finding->reason && change->baseline == 0)
		table_show(table, "from 0");
	table_add_real(table, change->low * 100);
	table_add_real(table, change->high * 100);
	if (isfinite(change->low) && isfinite(change->high))
		table_printf(table, "%+.2f%% to %+.2f%%", change->low * 100, change->high * 100);
	else if (isfinite(change->low))
		table_printf(table, "at least %+.2f%%", change->low * 100);
	else if (isfinite(change->high))
		table_printf(table, "at most %+.2f%%", change->high * 100);
	else
		table_add_static(table, finding->reason ? NULL : "none");
}

static void add_outlook(struct table *table, const struct comparison *comparison,
                        const struct measured_change *finding)
{
	struct outlook outlook = outlook_find(&comparison->judgement, finding, comparison->options,
	                                      comparison->rounds.round_seconds);

	table_add_real(table, 100 * outlook.detectable);
	table_add_real(table, outlook.runs);
	table_add_real(table, outlook.seconds);
	table_add_static(table, outlook.steadier ? outlook.steadier->name : NULL);
}

static void add_finding(struct table *table, const struct comparison *comparison,
                        const struct measured_change *finding)
{
	const struct compare_side *baseline = comparison->sides.list.items;
	const struct change *change = &finding->change;
	bool is_gated = comparison->options->is_gate && finding->is_focus;

	table_add_static(table, baseline->label);
	table_add_static(table, finding->side->label);
	table_add_int(table, finding->side - baseline);
	table_add_static(table, finding->name);
	table_add_static(table, finding->unit);
	add_value(table, change->baseline, finding);
	add_value(table, change->candidate, finding);
	add_change(table, finding);
	table_add_static(table, finding->reason        ? NULL
	                        : change->is_geometric ? "geometric"
	                                               : "arithmetic");
	table_add_uint(table, sides_are_paired(baseline, finding->side));
	table_add_uint(table, finding->higher_is_better);
	table_add_static(table, is_gated ? verdict_words[finding->verdict] : NULL);
	if (!is_gated)
		table_show(table, "%s",
		           finding->reason    ? "unavailable"
		           : change->low > 0  ? "higher"
		           : change->high < 0 ? "lower"
		                              : "");
	else if (finding->higher_is_better)
		table_show(table, "%s (higher is better)", verdict_words[finding->verdict]);
	table_add_static(table, finding->reason);
	table_add_static(table, pmukit_status_name(finding->reason       ? PMUKIT_UNAVAILABLE
	                                           : baseline->simulator ? PMUKIT_SIMULATED
	                                           : MIN(finding->baseline->coverage,
	                                                 finding->candidate->coverage) < 1
	                                                   ? PMUKIT_SCALED
	                                                   : PMUKIT_MEASURED));
	add_outlook(table, comparison, finding);
}

/* Of one side, or with NULL of all. */
static void add_findings(struct table *table, const struct comparison *comparison,
                         const struct compare_side *side)
{
	vector_for_each(finding, &comparison->judgement.findings)
		if (!side || finding->side == side)
			add_finding(table, comparison, finding);
}

static struct pmukit_error *put_members(const void *context, struct json_writer *json)
{
	static const char *const stops[] = { NULL, "clear", "time-budget", "max-runs",
		                             "interrupted" };
	const struct comparison *comparison = context;
	const struct compare_options *options = comparison->options;
	AUTO_TABLE struct table table = TABLE(columns);

	json_put_string(json, "verdict",
	                options->is_gate ? verdict_words[comparison->judgement.verdict] : NULL);
	json_put_double(json, "fail_above_percent",
	                options->is_gate ? options->threshold_percent : NAN);
	json_put_double(json, "confidence_percent", options->confidence_percent);
	json_put_bool(json, "robust", options->is_robust);
	json_put_string(json, "stopped", stops[comparison->rounds.stop]);
	json_begin_array(json, "commands");
	vector_for_each(side, &comparison->sides.list) {
		json_begin_object(json, NULL);
		json_put_string(json, "command", side->label);
		json_put_string(json, "file", side->path);
		json_put_string(json, "simulator", side->simulator);
		json_put_uint(json, "runs", side->runs);
		json_end_object(json);
	}
	json_end_array(json);
	add_findings(&table, comparison, NULL);
	TRY(table_put_rows(&table, json, "measures"));
	return causes_put(comparison, json);
}

static struct pmukit_error *print_page(const struct comparison *comparison, FILE *out)
{
	const struct compare_side *sides = comparison->sides.list.items;
	AUTO(cause_stacks_free) struct cause_stacks stacks = { 0 };
	const struct diff_page page = { { sides[BEFORE].label, sides[AFTER].label },
		                        &comparison->notices,
		                        put_members,
		                        comparison };

	TRY(cause_stacks_make(&stacks, comparison->causes.items));
	return difference_write_page(&stacks.difference, stacks.sides, &page, out);
}

static struct pmukit_error *print_json(const struct comparison *comparison, FILE *out)
{
	struct json_writer json = { .out = out };

	json_begin_object(&json, NULL);
	TRY(put_members(comparison, &json));
	json_begin_array(&json, "warnings");
	vector_for_each(notice, &comparison->notices)
		json_put_string(&json, NULL, notice->line);
	json_end_array(&json);
	notices_put(&comparison->notices, &json);
	json_end_object(&json);
	return NULL;
}

static void print_words(const struct output *output, const char *words)
{
	if (output->format == FORMAT_MARKDOWN)
		print_markdown_text(output->stream, words);
	else
		print_visible(output->stream, words);
}

static void print_side(const struct output *output, const char *role,
                       const struct compare_side *side)
{
	fprintf(output->stream, output->format == FORMAT_MARKDOWN ? "- %s " : "%-10s ", role);
	print_words(output, side->label);
	fprintf(output->stream, " (%zu run%s", side->runs, side->runs == 1 ? "" : "s");
	if (side->path && side->path != side->label) {
		fputs(", from ", output->stream);
		print_words(output, side->path);
	}
	fputs(")\n", output->stream);
}

static const char *const stop_sentences[] = { "", " Stopped once the answer was clear.",
	                                      " Stopped by the time budget.",
	                                      " Stopped by --max-runs.", " Interrupted." };

static void print_verdict(const struct comparison *comparison, const char *front, const char *back,
                          FILE *out)
{
	static const char *const verdicts[][2] = {
		{ "Pass", "ruled out" },
		{ "Inconclusive", "neither shown nor ruled out; more runs may settle it" },
		{ "Fail", "shown" },
	};
	const char *const *verdict = verdicts[comparison->judgement.verdict];

	if (comparison->options->is_gate)
		fprintf(out, "%s%s: a regression above %g%% is %s.%s", front, verdict[0],
		        comparison->options->threshold_percent, verdict[1], back);
}

/* What a runner cannot count is the same in every pull request, so Markdown folds it away. */
static void print_notes(const struct notices *notices, bool folded, const struct output *output)
{
	bool is_markdown = output->format == FORMAT_MARKDOWN, has_any = false;
	FILE *out = output->stream;

	vector_for_each(notice, notices) {
		if (folded != (is_markdown && notice->kind == NOTICE_NOT_COUNTED))
			continue;
		if (folded && !has_any)
			fputs("<details><summary>Why some measures are unavailable</summary>\n\n",
			      out);
		fputs(is_markdown ? "- Note: " : "Note: ", out);
		print_words(output, notice->line);
		putc('\n', out);
		has_any = true;
	}
	if (has_any)
		fputs(folded ? "\n</details>\n\n" : "\n", out);
}

static struct pmukit_error *print_for_people(const struct comparison *comparison,
                                             const struct output *output)
{
	FILE *out = output->stream;

	/* In a pull request the verdict comes first. */
	if (output->format == FORMAT_MARKDOWN)
		print_verdict(comparison, "**", "**\n\n", out);
	print_side(output, "Baseline:", comparison->sides.list.items);
	for (size_t i = 1; i < comparison->sides.list.count; i++) {
		AUTO_TABLE struct table table = TABLE(columns);

		print_side(output, "Candidate:", &comparison->sides.list.items[i]);
		putc('\n', out);
		add_findings(&table, comparison, &comparison->sides.list.items[i]);
		TRY(table_write(&table, output));
		putc('\n', out);
		TRY(causes_print(&comparison->causes.items[i - 1], output));
	}
	print_notes(&comparison->notices, false, output);
	print_notes(&comparison->notices, true, output);
	if (comparison->judgement.is_exact)
		fputs("The counts repeat from run to run.\n", out);
	else
		fprintf(out, "Intervals have %g%% confidence.%s\n",
		        comparison->options->confidence_percent,
		        stop_sentences[comparison->rounds.stop]);
	if (output->format != FORMAT_MARKDOWN)
		print_verdict(comparison, "", "\n", out);
	return NULL;
}

struct pmukit_error *comparison_print(const struct comparison *comparison,
                                      const struct output *output)
{
	AUTO_TABLE struct table table = TABLE(columns);

	if (output->format == FORMAT_JSON)
		return print_json(comparison, output->stream);
	if (output->format == FORMAT_HTML)
		return print_page(comparison, output->stream);
	if (output->format != FORMAT_CSV)
		return print_for_people(comparison, output);
	add_findings(&table, comparison, NULL);
	return table_write(&table, output);
}
