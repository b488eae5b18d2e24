/* The parts of `pmukit plan`. */
#pragma once

#include "metric/metric.h"
#include "plan/plan.h"

struct plan_request {
	struct platform *platform;
	struct planner *planner;
	struct rule_options rules;
	struct string_vector event_lists;
	struct string_vector metric_lists;
	const char *batch;
	bool as_json;
};

struct plan_report {
	const struct plan_request *request;
	struct event_list list;
	struct metric_list selected;
	struct plan plan;
};

MUST_CHECK struct pmukit_error *check_groups(const struct plan_request *request, int *status);

MUST_CHECK struct pmukit_error *print_plan_text(const struct plan_report *report);
MUST_CHECK struct pmukit_error *print_plan_json(const struct plan_report *report);

/* What both forms of output say. */
extern const char *const rule_set_names[];
bool took_alternative(const struct plan_report *report, const struct planned_event *planned);
/* Adds the groups, from 0, that its events are read from. False if a PMU's are not in just one. */
MUST_CHECK struct pmukit_error *metric_groups(const struct plan_report *report,
                                              const struct metric *metric,
                                              struct index_vector *groups, bool *together);
/* Appends the argument of perf's -e, or the whole command. Both are empty for an empty plan. */
void spell_perf_events(const struct plan_report *report, struct text *events);
void spell_perf_command(const struct plan_report *report, struct text *command);
