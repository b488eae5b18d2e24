#include "catalog/perfmon_operands.h"

#include "base/scan.h"
#include <inttypes.h>
#include <string.h>

#define MAX_DECLARATION_LENGTH 511

struct equivalent {
	const char *name, *formula;
};

static const struct equivalent constants[] = {
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "(1 + #smt_on)" },
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "(duration_time * 1000)" },
	{ "SYSTEM_TSC_FREQ", "#system_tsc_freq" },
	{ "TSC", "TSC" },
	{ "SOCKET_COUNT", "#num_packages" },
	{ "CORES_PER_SOCKET", "(#num_cores / #num_packages)" },
	{ "NUM_CPUS", "#num_cpus_online" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus_online" },
};

/* Linux counts energy in steps of 2^-32 joules, and Intel's formulas in 61 and 15.6 microjoules. */
#define PACKAGE_ENERGY "(power@energy\\-pkg@ / 4294967296 / 61e-6)"
#define MEMORY_ENERGY "(power@energy\\-ram@ / 4294967296 / 15.6e-6)"

/* These are in no event file, and Linux's drivers publish them under other names. */
static const struct equivalent driver_events[] = {
	{ "TSC", "TSC" },
	{ "TOPDOWN.SLOTS:perf_metrics", "slots" },
	{ "PERF_METRICS.RETIRING", "topdown\\-retiring" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
	{ "UNC_PKG_ENERGY_STATUS", PACKAGE_ENERGY },
	{ "FREERUN_PKG_ENERGY_STATUS", PACKAGE_ENERGY },
	{ "UNC_DRAM_ENERGY_STATUS", MEMORY_ENERGY },
	{ "FREERUN_DRAM_ENERGY_STATUS", MEMORY_ENERGY },
};

/* A number follows each prefix. A field is NULL where that kind of PMU has none. */
static const struct {
	const char *prefix, *core_field, *uncore_field;
	unsigned shift;
} event_options[] = {
	{ "c", "cmask", "thresh", 0 },
	{ "e", "edge", "edge", 0 },
	{ "i", "inv", "inv", 0 },
	{ "u", "umask", "umask", 0 },
	{ "eq", "eq", NULL, 0 },
	{ "ocr_msr_val=", "offcore_rsp", NULL, 0 },
	{ "opc=", NULL, "filter_opc", 0 },
	{ "tid=", NULL, "filter_tid", 0 },
	{ "filter1=", NULL, "config1", 32 },
};

const char *perfmon_member(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "";
}

static bool add_equivalent(const struct equivalent *table, size_t count, const char *name,
                           struct text *formula)
{
	for (size_t i = 0; i < count; i++) {
		if (name_equal(name, table[i].name)) {
			text_add(formula, table[i].formula);
			return true;
		}
	}
	return false;
}

static bool is_uncore(const struct catalog_event *event)
{
	return skip_prefix(event->pmu, "uncore_");
}

/* Any of the model's cache agents' events has one source for each agent of a socket. */
static bool add_agent_count(const struct perfmon_scope *scope, struct text *formula)
{
	const char *clock = "UNC_CHA_CLOCKTICKS";

	text_printf(formula, "source_count(%s)", clock);
	return tree_find_event(scope->context->model, clock);
}

bool perfmon_add_constant(const struct perfmon_scope *scope, const char *name, struct text *formula)
{
	/* Top-down metrics use this name for the ticks counted, as their BaseFormula shows. */
	if (name_equal(name, "SYSTEM_TSC_FREQ") &&
	    !strcmp(perfmon_member(scope->metric, "Category"), "TMA"))
		name = "TSC";
	if (name_equal(name, "CHAS_PER_SOCKET"))
		return add_agent_count(scope, formula);
	if (add_equivalent(constants, ARRAY_SIZE(constants), name, formula))
		return true;
	text_add(formula, name);
	return ascii_is_digit(*name) && !name[strspn(name, "0123456789.")];
}

bool perfmon_add_unit_mean(const struct perfmon_scope *scope, const char *name,
                           struct text *formula)
{
	const struct catalog_event *event = tree_find_event(scope->context->model, name);

	text_printf(formula, "(%s / source_count(%s))", name, name);
	return event && is_uncore(event);
}

static bool add_term(const struct catalog_event *event, const char *option, struct text *terms)
{
	array_for_each(known, event_options) {
		const char *field = is_uncore(event) ? known->uncore_field : known->core_field;
		size_t length = strlen(known->prefix);
		uint64_t value;

		if (!field || strncasecmp(option, known->prefix, length) != 0 ||
		    !parse_u64(option + length, &value) || value > UINT64_MAX >> known->shift)
			continue;
		/* A client CPU's arbiter names its fields as a core does. */
		if (!strcmp(event->pmu, "uncore_arb"))
			field = known->core_field ?: field;
		text_printf(terms, "\\,%s\\=%" PRIu64, field, value << known->shift);
		return true;
	}
	return false;
}

static void add_selector(const struct perfmon_scope *scope, const struct catalog_event *event,
                         const char *terms, const char *modifier, struct text *formula)
{
	const char *pmu = is_uncore(event) ? "" : scope->context->core_pmu;

	if (!*pmu && *terms)
		pmu = is_uncore(event) ? event->pmu : "cpu";
	if (*pmu)
		text_printf(formula, "%s@%s%s@%s", pmu, event->name, terms, modifier);
	else
		text_printf(formula, "%s%s%s", event->name, *modifier ? ":" : "", modifier);
}

/*
 * Only sampling gives a retirement latency. Intel publishes typical ones for some CPUs, and where a
 * formula finds a negative one it takes a fixed cost.
 */
static void add_latency(const struct perfmon_scope *scope, const struct catalog_event *event,
                        bool is_tested, struct text *formula)
{
	const char *mean =
		perfmon_member(json_object_object_get(scope->latencies, event->name), "MEAN");

	if (ascii_is_digit(*mean) && !mean[strspn(mean, "0123456789.")])
		text_add(formula, mean);
	else if (is_tested)
		text_add(formula, "-1");
	else
		add_selector(scope, event, "", "R", formula);
}

/* "UOPS_EXECUTED.CORE:c1:SUP" becomes "cpu@UOPS_EXECUTED.CORE\,cmask\=1@k". */
static bool add_with_options(const struct perfmon_scope *scope, const struct catalog_event *event,
                             char *options, struct text *formula)
{
	AUTO_TEXT struct text terms = { 0 };
	const char *modifier = "";

	for (const char *option; (option = strsep(&options, ":"));) {
		if (name_equal(option, "SUP") || name_equal(option, "USER"))
			modifier = name_equal(option, "SUP") ? "k" : "u";
		else if (!add_term(event, option, &terms))
			return false;
	}
	add_selector(scope, event, text_string(&terms), modifier, formula);
	formula->failed |= terms.failed;
	return true;
}

bool perfmon_add_event(const struct perfmon_scope *scope, const char *declaration, bool is_tested,
                       struct text *formula)
{
	char copy[MAX_DECLARATION_LENGTH + 1], *options = copy;

	if (add_equivalent(driver_events, ARRAY_SIZE(driver_events), declaration, formula))
		return true;
	if (strlen(declaration) > MAX_DECLARATION_LENGTH)
		return false;
	memcpy(copy, declaration, strlen(declaration) + 1);

	const struct catalog_event *event =
		tree_find_event(scope->context->model, strsep(&options, ":"));

	if (!event)
		return false;
	if (options && name_equal(options, "retire_latency")) {
		add_latency(scope, event, is_tested, formula);
		return true;
	}
	if (options && name_equal(options, "one_unit")) {
		text_add_char(formula, '(');

		bool is_possible = perfmon_add_unit_mean(scope, event->name, formula);

		text_add(formula, " / #num_packages)");
		return is_possible;
	}
	return add_with_options(scope, event, options, formula);
}
