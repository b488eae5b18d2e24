/* A plan, or a verdict on each of some groups, written out. */
#pragma once

#include "metric/metric.h"
#include "output/table.h"
#include "plan/plan.h"

struct plan_request {
	struct platform *platform;
	struct planner *planner;
	struct rule_options rules;
	struct string_vector event_lists;
	struct string_vector metric_lists;
	const char *batch;
	struct output output;
};

struct plan_report {
	const struct plan_request *request;
	struct event_list list;
	struct metric_list selected;
	struct plan plan;
};

/* A conflict is worse than an unknown verdict. */
MUST_CHECK struct pmukit_error *check_groups(const struct plan_request *request,
                                             enum verdict *worst);

/* Plans the request's events and metrics. Set only `request`, and free it even if this fails. */
MUST_CHECK struct pmukit_error *plan_report_make(struct plan_report *report);
void plan_report_free(struct plan_report *report);
MUST_CHECK struct pmukit_error *plan_report_write(const struct plan_report *report);

MUST_CHECK struct pmukit_error *print_plan_text(const struct plan_report *report, FILE *out);

/* What all the formats say. */
extern const char *const rule_set_names[];
bool took_alternative(const struct plan_report *report, const struct planned_event *planned);
/* Adds the groups, from 0, that its events are read from. False if a PMU's are not in just one. */
MUST_CHECK struct pmukit_error *metric_groups(const struct plan_report *report,
                                              const struct metric *metric,
                                              struct index_vector *groups, bool *together);
/* Appends the argument of perf's -e, or the whole command. Both are empty for an empty plan. */
void spell_perf_events(const struct plan_report *report, struct text *events);
void spell_perf_command(const struct plan_report *report, struct text *command);
