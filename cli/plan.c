#include "explain/plan_report.h"
#include "options.h"

static struct pmukit_error *make_plan(const struct plan_request *request, int *status)
{
	AUTO(plan_report_free) struct plan_report report = { .request = request };

	TRY(plan_report_make(&report));
	if (report.plan.conflicts.count)
		*status = EXIT_NEGATIVE;
	else if (plan_unknown_event(&report.plan, &report.list))
		*status = EXIT_INCONCLUSIVE;
	return plan_report_write(&report);
}

static struct pmukit_error *make_verdicts(const struct plan_request *request, int *status)
{
	enum verdict worst = VERDICT_FITS;

	TRY(check_groups(request, &worst));
	if (worst != VERDICT_FITS)
		*status = worst == VERDICT_CONFLICT ? EXIT_NEGATIVE : EXIT_INCONCLUSIVE;
	return NULL;
}

struct rule_words {
	const char *set, *smt, *watchdog;
	bool per_cpu;
};

static struct pmukit_error *choose_rules(struct platform *platform, const struct rule_words *words,
                                         struct rule_options *rules)
{
	static const char *const switches[] = { "off", "on", NULL };

	TRY(rule_options_detect(platform, rules));

	int set = rules->set, smt = rules->smt, watchdog = rules->watchdog;

	TRY(option_choose("rules", words->set, rule_set_names, &set));
	TRY(option_choose("smt", words->smt, switches, &smt));
	TRY(option_choose("watchdog", words->watchdog, switches, &watchdog));
	*rules = (struct rule_options){ set, words->per_cpu, smt, watchdog };
	return NULL;
}

static struct pmukit_error *check_usage(const struct plan_request *request, bool check)
{
	if (check && request->metric_lists.count)
		return error_new(PMUKIT_INVALID,
		                 "--check judges lists of events; plan metrics without it");
	if (!request->event_lists.count && !request->metric_lists.count && !request->batch)
		return error_new(PMUKIT_INVALID, "name events with -e, or %s",
		                 check ? "a file of groups with --batch" : "metrics with -M");
	return NULL;
}

static void request_free(struct plan_request *request)
{
	planner_free_at(&request->planner);
	platform_free_at(&request->platform);
	vector_free(&request->event_lists);
	vector_free(&request->metric_lists);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(request_free) struct plan_request request = { 0 };
	struct platform_options machine = { 0 };
	struct output_options format = { 0 };
	struct rule_words words = { 0 };
	struct operands operands;
	bool check = false;
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &request.event_lists,
		            "events; braces keep them together"),
		OPTION_LIST('M', "metrics", "LIST", &request.metric_lists,
		            "metrics or metric groups"),
		OPTION_FLAG(0, "check", &check, "only say whether each list fits as one group"),
		OPTION_STRING(0, "batch", "FILE", &request.batch,
		              "check a group a line (- is stdin)"),
		OPTION_FLAG(0, "per-cpu", &words.per_cpu, "for counting on CPUs, not on a task"),
		OPTION_STRING(0, "smt", "on|off", &words.smt,
		              "whether hardware threads share a core"),
		OPTION_STRING(0, "watchdog", "on|off", &words.watchdog,
		              "whether the NMI watchdog runs"),
		OPTION_STRING(0, "rules", "SET", &words.set,
		              "current (the default), original or vendor"),
		OPTIONS_MACHINE(&machine),
		OPTIONS_FORMAT(&format, "table, csv or json"),
		{ 0 },
	};

	TRY(options_parse(&plan_command, specs, argc, argv, &operands));
	TRY(options_choose_output(&format, &request.output));
	for (int i = 0; i < operands.count; i++)
		TRY(vector_push(&request.event_lists, operands.words[i]));
	check |= request.batch != NULL;
	TRY(check_usage(&request, check));
	TRY(platform_open(&machine, &request.platform));
	TRY(choose_rules(request.platform, &words, &request.rules));
	TRY(planner_create(request.platform, &request.rules, &request.planner));
	return check ? make_verdicts(&request, status) : make_plan(&request, status);
}

const struct command plan_command = {
	.name = "plan",
	.summary = "Split events into groups that fit the counters, or say why they do not",
	.usage = "plan [OPTIONS] [-e LIST] [-M METRICS]\nplan --check [OPTIONS] (-e LIST | --batch "
		 "FILE)",
	.examples = "  pmukit plan --cpu power8 -e "
		    "cycles,instructions,branches,branch-misses,PM_CMPLU_STALL\n"
		    "  pmukit plan --cpu broadwell --watchdog on -M TopdownL2\n"
		    "  pmukit plan --cpu broadwell --check -e "
		    "L1D_PEND_MISS.PENDING,CYCLE_ACTIVITY.STALLS_L1D_PENDING\n",
	.run = run,
};
