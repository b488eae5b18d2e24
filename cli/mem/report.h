/* What the parts of `mem report` share. */
#pragma once

#include "analysis_options.h"
#include "memory/mem_rows.h"

/* The tables of a report with no --sort. */
enum overview_part {
	PART_LEVELS,
	PART_OBJECTS,
	PART_FIELDS,
	PART_CODE,
	PART_COUNT,
};

struct mem_report {
	struct reading reading;
	struct mem_profile profile;
	bool is_overview; /* The views are the parts above. Otherwise there is one. */
	bool show_samples;
	bool has_percent_limit;
	double percent_limit;
};

/* A value that is missing is a word for the cause. */
const char *mem_value_text(enum mem_key key, const struct mem_value *value, char buffer[32]);
/* Whether its share of the period, or of the wait, reaches --percent-limit. */
bool mem_report_shows(const struct mem_report *report, const struct mem_row *row);

MUST_CHECK struct pmukit_error *mem_report_print_tables(const struct mem_report *report);
void mem_report_print_csv(const struct mem_report *report);
void mem_report_print_json(const struct mem_report *report);

/* Members of an open object. */
struct json_writer;
void mem_put_cost(struct json_writer *json, const struct mem_cost *cost,
                  const struct latency_summary *latency);
void mem_put_event_summary(struct json_writer *json, const struct mem_event *event);
