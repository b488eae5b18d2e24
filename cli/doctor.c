#include "doctor/findings.h"
#include "options.h"

static void findings_free(struct findings *findings)
{
	probe_report_free(&findings->report);
	vector_free(&findings->models);
	if (findings->catalog)
		catalog_free(findings->catalog);
	platform_free(findings->platform);
}

static struct pmukit_error *add_obstacle(struct findings *findings, const char *name,
                                         const char *cause, const char *fix)
{
	TRY_ALLOC(cause = arena_string(machine_arena(findings->machine), cause));
	return vector_push(&findings->report.obstacles, (struct obstacle){ name, cause, fix });
}

/* A broken catalog is one more finding, not a reason to stop. */
static struct pmukit_error *find_models(struct findings *findings)
{
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = catalog_open(&findings->catalog);
	const struct cpu_identity *identity = findings->identity;

	for (size_t i = 0; i < identity->core_types.count; i++) {
		const struct catalog_model *model = NULL;

		if (!error)
			error = catalog_model_for_cpu(findings->catalog, identity->arch,
			                              identity->core_types.items[i].cpu_id, &model);
		TRY(vector_push(&findings->models, model ? catalog_model_name(model) : NULL));
	}
	return error ? add_obstacle(findings, "catalog", pmukit_error_message(error), "") : NULL;
}

static struct pmukit_error *examine(struct findings *findings)
{
	const struct source_vector *sources;

	TRY(platform_open(&findings->choice, &findings->platform));
	findings->machine = platform_machine(findings->platform);
	/* This gives a model its PMUs. A real machine is judged by those that it shows. */
	if (findings->choice.cpu)
		TRY(platform_sources(findings->platform, &sources));
	TRY(machine_identity(findings->machine, &findings->identity));
	TRY(machine_topology(findings->machine, &findings->topology));
	TRY(machine_pmus(findings->machine, &findings->pmus));
	TRY(probe_machine(findings->machine, &findings->report));
	for (size_t i = 0; i < findings->pmus->count; i++) {
		struct pmu *pmu = findings->pmus->items[i];

		TRY(pmu_load(pmu));
		TRY(pmu_load_aliases(pmu));
		vector_for_each(fault, &pmu->faults)
			TRY(add_obstacle(findings, "sysfs", *fault, ""));
	}
	if (!findings->identity->core_types.count && !findings->choice.cpu)
		TRY(add_obstacle(
			findings, "cpu",
			"/proc/cpuinfo is missing, or has no lines that identify an x86, POWER, "
			"IBM Z, Arm or RISC-V CPU",
			"use the whole file as the kernel wrote it, or give list and encode --cpu "
			"NAME"));
	return find_models(findings);
}

static struct pmukit_error *run_doctor(int argc, char **argv, int *status)
{
	AUTO(findings_free) struct findings findings = { 0 };
	struct operands operands;
	bool json = false;
	const struct option_spec specs[] = {
		OPTIONS_MACHINE(&findings.choice),
		OPTION_FLAG(0, "json", &json, "print JSON"),
		{ .kind = OPTION_END },
	};

	TRY(options_parse(&doctor_command, specs, argc, argv, &operands));
	if (operands.count)
		return error_new(PMUKIT_INVALID, "doctor takes only options, but was given '%s'",
		                 operands.words[0]);
	TRY(examine(&findings));
	if (probe_has_failed(&findings.report.results[PROBE_SOFTWARE]))
		*status = EXIT_NEGATIVE;
	if (!json)
		return findings_print_text(&findings);
	findings_print_json(&findings);
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what this machine can count and sample, and what stands in the way",
	.usage = "doctor [--cpu NAME | --sysroot DIR] [--json]",
	.examples = "  pmukit doctor\n"
		    "  pmukit doctor --json\n"
		    "  pmukit doctor --sysroot ./copy-of-server\n",
	.run = run_doctor,
};
