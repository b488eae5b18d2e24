#include "doctor/findings.h"
#include "options.h"

static void findings_free(struct findings *findings)
{
	probe_report_free(&findings->report);
	vector_free(&findings->models);
	vector_free(&findings->self_test);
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

static struct pmukit_error *identify(struct findings *findings)
{
	const struct source_vector *sources;

	TRY(platform_open(&findings->choice, &findings->platform));
	findings->machine = platform_machine(findings->platform);
	/* This gives a model its PMUs. A real machine is judged by those that it shows. */
	if (findings->choice.cpu)
		TRY(platform_sources(findings->platform, &sources));
	TRY(machine_identity(findings->machine, &findings->identity));
	TRY(machine_topology(findings->machine, &findings->topology));
	return machine_pmus(findings->machine, &findings->pmus);
}

static struct pmukit_error *examine(struct findings *findings)
{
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
	return NULL;
}

static struct pmukit_error *print_findings(const struct findings *findings,
                                           const struct output *output, int *status)
{
	if (probe_has_failed(&findings->report.results[PROBE_SOFTWARE]))
		*status = EXIT_NEGATIVE;
	if (output->format == FORMAT_TABLE)
		return findings_print_text(findings, output->stream);
	if (output->format == FORMAT_CSV)
		return findings_print_csv(findings, output);
	findings_print_json(findings, output->stream);
	return NULL;
}

static struct pmukit_error *test_pmu(struct findings *findings, const struct output *output,
                                     int *status)
{
	static const int statuses[] = {
		[SELF_TEST_UNTESTED] = EXIT_INCONCLUSIVE, [SELF_TEST_WRONG] = EXIT_NEGATIVE
	};

	TRY(self_test_run(findings->platform, &findings->self_test));
	*status = statuses[self_test_verdict(&findings->self_test)];
	return findings_print_self_test(findings, output);
}

static struct pmukit_error *run_doctor(int argc, char **argv, int *status)
{
	AUTO(findings_free) struct findings findings = { 0 };
	AUTO_OUTPUT struct output output = { 0 };
	struct output_options options = { 0 };
	struct operands operands;
	bool self_test = false;
	const struct option_spec specs[] = {
		OPTIONS_MACHINE(&findings.choice),
		OPTION_FLAG(0, "self-test", &self_test,
		            "check the PMU's counts and skid on known loops"),
		OPTIONS_FORMAT(&options, "table, csv or json"),
		OPTION_OUTPUT(&options),
		{ .kind = OPTION_END },
	};

	TRY(options_parse(&doctor_command, specs, argc, argv, &operands));
	if (operands.count)
		return error_new(PMUKIT_INVALID, "doctor takes only options, but was given '%s'",
		                 operands.words[0]);
	if (self_test && (findings.choice.cpu || findings.choice.sysroot))
		return error_new(PMUKIT_INVALID,
		                 "--self-test runs on this machine; drop --cpu and --sysroot");
	TRY(format_choose(&options, TABLE_FORMATS, &output.format));
	TRY(output_open(&output, options.path, OUTPUT_WHOLE));
	TRY(identify(&findings));
	if (!self_test)
		TRY(examine(&findings));
	TRY(find_models(&findings));
	TRY((self_test ? test_pmu(&findings, &output, status)
	               : print_findings(&findings, &output, status)));
	return output_close(&output);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what this machine can count and sample, and what stands in the way",
	.usage = "doctor [--self-test | --cpu NAME | --sysroot DIR] [--format FORMAT]",
	.examples = "  pmukit doctor\n"
		    "  pmukit doctor --self-test --json -o self-test.json\n"
		    "  pmukit doctor --sysroot ./copy-of-server\n",
	.run = run_doctor,
};
