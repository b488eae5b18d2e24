#include "command.h"
#include "event_options.h"
#include "record/flight.h"
#include "record/job.h"
#include "record/off_cpu.h"
#include "record/registers.h"
#include "record/uprobes.h"
#include <limits.h>

static struct pmukit_error *parse(struct record_job *job, int argc, char **argv)
{
	struct record_settings *settings = &job->settings;
	bool addresses = false, weight = false, cpu = false, all_cgroups = false;
	const char *overwrite = NULL, *switch_output = NULL;
	AUTO_VECTOR struct string_vector filters = { 0 };
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "EVENTS", &settings->event_lists, "what to sample (cycles, or else cpu-clock)"),
		OPTION_LIST(0, "filter", "CONDITION", &filters, "keep what matches, of the tracepoints in the -e before it"),
		OPTION_FLAG('d', "data", &addresses, "record data addresses and their sources"),
		OPTION_FLAG('W', "weight", &weight, "record each sample's cost, such as latency"),
		OPTION_FLAG(0, "sample-cpu", &cpu, "record each sample's CPU"),
		OPTION_OPTIONAL_STRING(0, "user-regs", "NAMES", &settings->user_registers, ALL_REGISTERS, "record the user's registers, or only these"),
		OPTION_STRING('C', "cpu", "CPUS", &settings->target.cpus, "sample everything on these CPUs"),
		OPTION_STRING('t', "tid", "TIDS", &settings->target.tids, "sample running threads"),
		OPTION_STRING('u', "uid", "USER", &settings->target.user, "sample this user's running processes"),
		OPTION_LIST('G', "cgroup", "NAMES", &settings->cgroups, "sample only in a cgroup: one for all events, or one each"),
		OPTION_FLAG(0, "all-cgroups", &all_cgroups, "record each sample's cgroup"),
		OPTION_FLAG(0, "off-cpu", &settings->off_cpu, "also record where threads wait, for report --wall"),
		OPTION_FLAG(0, "embed", &settings->embeds, "add names, stacks and lines, so that reports need no binary"),
		OPTION_OPTIONAL_STRING(0, "overwrite", "SIZE|TIME", &overwrite, "usual", "keep only the latest (64M), and write it on SIGUSR2 and at the end"),
		OPTION_OPTIONAL_STRING(0, "switch-output", "SIZE|TIME", &switch_output, "signal", "start a new file on SIGUSR2, and after 100M or 10m"),
		OPTION_NUMBER(0, "switch-max-files", "N", &settings->most_files, 1, INT_MAX, "keep only the latest N of those files"),
		{ 0 },
	};
	// clang-format on

	AUTO_VECTOR struct spec_vector all = { 0 };
	struct perf_spellings given = { 0 };

	TRY(record_add_perf_options(settings, &given, &all));
	array_for_each(spec, specs)
		TRY(vector_push(&all, *spec));
	TRY(record_job_parse(job, &record_command, all.items, argc, argv));
	TRY(place_filters(&settings->event_lists, &filters, argv, &settings->filters));
	settings->data_mappings = addresses;
	settings->sample_bits = (addresses ? PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC : 0) |
	                        (weight ? PERF_SAMPLE_WEIGHT : 0) | (cpu ? PERF_SAMPLE_CPU : 0) |
	                        (all_cgroups ? PERF_SAMPLE_CGROUP : 0) |
	                        perf_spellings_sample_bits(&given);
	if (settings->cgroups.count && target_names_tasks(&settings->target))
		return error_new(PMUKIT_INVALID, "choose cgroups (-G) or tasks (-p, -t), not both");
	settings->target.all_cpus |= settings->cgroups.count && !settings->target.cpus;
	if (settings->off_cpu)
		TRY(off_cpu_settle(settings));
	TRY(amount_parse("--overwrite", overwrite, "usual", &settings->overwrite));
	TRY(amount_parse("--switch-output", switch_output, "signal", &settings->switch_output));
	TRY(flight_check(settings));
	return record_job_check_target(job);
}

static struct pmukit_error *run_record(int argc, char **argv, int *status)
{
	AUTO(uprobes_free) struct uprobes probes = { 0 };
	AUTO(record_job_free) struct record_job job = { 0 };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;

	TRY(parse(&job, argc, argv));
	TRY(uprobes_define(&probes, &job.settings.event_lists, &job.settings.target));
	TRY(platform_open(&(struct platform_options){ 0 }, &platform));
	return record_job_run(&job, platform, status);
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a program into perf.data",
	.usage = "record [OPTIONS] [--] COMMAND [ARGUMENTS]\n"
		 "record [OPTIONS] (-a | -C CPUS | -p PIDS | -t TIDS | -u USER) [[--] COMMAND "
		 "[ARGUMENTS]]",
	.examples = "  pmukit record -g make\n"
		    "  pmukit record --call-graph dwarf -z -F 999 -p 1234 sleep 10\n"
		    "  pmukit record --off-cpu -p 1234 sleep 10    # then report --wall\n"
		    "  pmukit record -g --overwrite=60s -p 1234    # kill -USR2 writes the last "
		    "minute\n"
		    "  pmukit record -e '{cycles,instructions}:S' ./benchmark\n"
		    "  pmukit record -a -e sched:sched_switch -o - sleep 1 | pmukit script -i -\n",
	.runs_workload = true,
	.run = run_record,
};
