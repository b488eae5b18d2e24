/* The formats for programs. */
#include "compare/print.h"
#include "output/escape.h"
#include "output/json.h"
#include <math.h>

static const char *const verdict_words[] = { "pass", "inconclusive", "regression" };
static const char *const number_names[] = { "baseline", "value", "change_percent", "low_percent",
	                                    "high_percent" };

struct numbers {
	double values[ARRAY_SIZE(number_names)];
};

const char *finding_gate_word(const struct measured_change *finding,
                              const struct compare_settings *settings)
{
	return settings->is_gate && finding->is_focus ? verdict_words[finding->verdict] : NULL;
}

static struct numbers numbers_of(const struct measured_change *finding)
{
	const struct change *change = &finding->change;

	return (struct numbers){ { change->baseline, change->candidate, change->estimate * 100,
		                   change->low * 100, change->high * 100 } };
}

static void put_finding(struct json_writer *json, const struct comparison *comparison,
                        const struct measured_change *finding)
{
	const struct compare_side *baseline = comparison->sides.list.items;
	const char *mean = finding->change.is_geometric ? "geometric" : "arithmetic";
	struct numbers numbers = numbers_of(finding);

	json_begin_object(json, NULL);
	json_put_int(json, "command", finding->side - baseline);
	json_put_string(json, "name", finding->name);
	json_put_string(json, "unit", finding->unit);
	for (size_t i = 0; i < ARRAY_SIZE(number_names); i++)
		json_put_double(json, number_names[i], numbers.values[i]);
	json_put_string(json, "mean", finding->reason ? NULL : mean);
	json_put_bool(json, "interleaved", sides_are_paired(baseline, finding->side));
	json_put_bool(json, "higher_is_better", finding->higher_is_better);
	json_put_string(json, "verdict", finding_gate_word(finding, comparison->settings));
	json_put_string(json, "unavailable", finding->reason);
	json_end_object(json);
}

void comparison_print_json(const struct comparison *comparison, FILE *out)
{
	static const char *const stops[] = { NULL, "clear", "time-budget", "max-runs",
		                             "interrupted" };
	const struct compare_settings *settings = comparison->settings;
	struct json_writer json = { .out = out };

	json_begin_object(&json, NULL);
	json_put_string(&json, "verdict",
	                settings->is_gate ? verdict_words[comparison->judgement.verdict] : NULL);
	json_put_double(&json, "fail_above_percent",
	                settings->is_gate ? settings->threshold_percent : NAN);
	json_put_double(&json, "confidence_percent", settings->confidence_percent);
	json_put_string(&json, "stopped", stops[comparison->stop]);
	json_begin_array(&json, "commands");
	vector_for_each(side, &comparison->sides.list) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "command", side->label);
		json_put_string(&json, "file", side->path);
		json_put_uint(&json, "runs", side->runs);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_begin_array(&json, "measures");
	vector_for_each(finding, &comparison->judgement.findings)
		put_finding(&json, comparison, finding);
	json_end_array(&json);
	json_begin_array(&json, "warnings");
	vector_for_each(warning, &comparison->warnings.keys)
		json_put_string(&json, NULL, warning->bytes);
	json_end_array(&json);
	json_end_object(&json);
}

static void put_field(FILE *out, const char *text, char end)
{
	print_csv_text(out, text ?: "", ",");
	putc(end, out);
}

void comparison_print_csv(const struct comparison *comparison, FILE *out)
{
	fputs("baseline_command,command,name,unit,", out);
	array_for_each(name, number_names)
		put_field(out, *name, ',');
	fputs("verdict,unavailable\n", out);
	vector_for_each(finding, &comparison->judgement.findings) {
		struct numbers numbers = numbers_of(finding);

		put_field(out, comparison->sides.list.items->label, ',');
		put_field(out, finding->side->label, ',');
		put_field(out, finding->name, ',');
		put_field(out, finding->unit, ',');
		array_for_each(number, numbers.values) {
			if (isfinite(*number))
				fprintf(out, "%.12g", *number);
			putc(',', out);
		}
		put_field(out, finding_gate_word(finding, comparison->settings), ',');
		put_field(out, finding->reason, '\n');
	}
	vector_for_each(warning, &comparison->warnings.keys)
		print_notice("%s", warning->bytes);
}
