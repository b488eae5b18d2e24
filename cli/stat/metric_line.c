#include "stat/metric_line.h"

#include "output/escape.h"
#include <math.h>
#include <string.h>

#define UNIT_WIDTH 4
#define NAME_WIDTH 32

static bool has_value(const struct metric_line *line)
{
	return line->result.status == METRIC_OK;
}

static bool is_over(const struct metric_line *line)
{
	return has_value(line) && line->result.verdict == THRESHOLD_OVER;
}

static void print_value(FILE *out, const struct metric_line *line)
{
	double value = line->result.value;

	if (!has_value(line))
		fprintf(out, "%18s ", "<no value>");
	else if (value != 0 && fabs(value) < 0.1 && strcmp(line->metric->unit, "%") != 0)
		fprintf(out, "%18.3g ", value);
	else
		fprintf(out, "%18.2f ", value);
}

void metric_line_print_text(FILE *out, const struct metric_line *line)
{
	const struct metric *metric = line->metric;
	int indent = metric->depth ? 2 * ((int)metric->depth - 1) : 0;
	bool is_scaled = has_value(line) && line->is_scaled;

	print_value(out, line);

	int used = (int)print_visible(out, metric->unit);

	fprintf(out, "%*s", MAX(UNIT_WIDTH - used, 0) + 1 + indent, "");
	used = indent + (int)print_visible(out, metric->label);
	if (is_over(line) || is_scaled)
		fprintf(out, "%*s", MAX(NAME_WIDTH - used, 0), "");
	if (is_over(line))
		fputs(" <== over threshold", out);
	if (is_scaled)
		fprintf(out, " (scaled, coverage %.2f%%)", 100 * line->coverage);
}

static struct pmukit_error *name_as_perf(const struct metric *metric, struct text *name)
{
	text_add(name, metric->unit);
	text_separate(name, "  ");
	text_add(name, metric->label);
	return text_check(name);
}

struct pmukit_error *metric_line_print_csv(FILE *out, const struct metric_line *line,
                                           const char *separator)
{
	AUTO_TEXT struct text name = { 0 };

	TRY(name_as_perf(line->metric, &name));
	if (has_value(line))
		fprintf(out, "%.9g", line->result.value);
	fputs(separator, out);
	print_csv_text(out, text_string(&name), separator);
	return NULL;
}

const char *metric_line_status(const struct metric_line *line)
{
	static const char *const names[] = {
		[METRIC_OK] = "measured",
		[METRIC_UNAVAILABLE] = "unavailable",
		[METRIC_NEVER_RAN] = "never-ran",
		[METRIC_ZERO_DENOMINATOR] = "zero-denominator",
	};

	return has_value(line) && line->is_scaled ? "scaled" : names[line->result.status];
}

struct pmukit_error *metric_line_put_json(struct json_writer *json, const struct metric_line *line)
{
	AUTO_TEXT struct text name = { 0 };

	TRY(name_as_perf(line->metric, &name));
	json_put_double(json, "metric-value", line->result.value);
	json_put_string(json, "metric-unit", text_string(&name));
	json_put_string(json, "metric", line->metric->label);
	json_put_string(json, "unit", line->metric->unit);
	if (line->metric->depth)
		json_put_uint(json, "level", line->metric->depth);
	json_put_string(json, "status", metric_line_status(line));
	if (!has_value(line))
		json_put_string(json, "reason", line->result.reason);
	else if (line->result.verdict != THRESHOLD_UNKNOWN)
		json_put_bool(json, "over-threshold", is_over(line));
	return NULL;
}
