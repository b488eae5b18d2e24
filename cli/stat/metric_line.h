/* A metric's result as text, CSV and JSON, wherever its counts came from. */
#pragma once

#include "metric/metric.h"
#include "output/json.h"

struct metric_line {
	const struct metric *metric;
	struct metric_result result;
	bool is_scaled;  /* An operand was extrapolated. */
	double coverage; /* The least of its operands', from 0 to 1. */
};

/* "measured", "scaled", or why it has no value. */
const char *metric_line_status(const struct metric_line *line);
/* Value, unit, name (indented by its level in a tree) and marks, with no line end. */
void metric_line_print_text(FILE *out, const struct metric_line *line);
/* perf's last two fields, the value and "UNIT  NAME", with no line end. */
MUST_CHECK struct pmukit_error *metric_line_print_csv(FILE *out, const struct metric_line *line,
                                                      const char *separator);
/* Members of an open object: perf's metric-value and metric-unit, then status, reason and so on. */
MUST_CHECK struct pmukit_error *metric_line_put_json(struct json_writer *json,
                                                     const struct metric_line *line);
