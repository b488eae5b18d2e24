#include "mem/record.h"
#include "base/scan.h"
#include "heap/session.h"
#include "record/job.h"
#include "recovery/x86_decode.h"
#include <string.h>

#define MAX_LOAD_LATENCY 65535

const char *const memory_method_names[] = { "auto", "hardware", "timer", "faults", NULL };

struct memory_options {
	struct memory_request request;
	struct platform_options machine;
	enum output_format format;
	bool heap, dry_run;
};

struct pmukit_error *parse_access_types(const char *list, struct memory_request *request)
{
	AUTO_FREE char *copy = strdup(list);

	TRY_ALLOC(copy);
	for (char *rest = copy; rest;) {
		const char *word = trim(strsep(&rest, ","));

		if (name_equal(word, "load") || name_equal(word, "loads"))
			request->loads = true;
		else if (name_equal(word, "store") || name_equal(word, "stores"))
			request->stores = true;
		else
			return error_new(PMUKIT_INVALID,
			                 "--type takes load, store or load,store, not '%s'", list);
	}
	return NULL;
}

static struct pmukit_error *parse(const struct command *command, int argc, char **argv,
                                  struct record_job *job, struct memory_options *options)
{
	struct memory_request *request = &options->request;
	struct target_options *target = &job->settings.target;
	const char *types = "load,store", *method_name = NULL;
	struct output_options output = { 0 };
	int method = METHOD_AUTO;
	bool weight = false, cpu = false;
	AUTO_VECTOR struct spec_vector all = { 0 };
	struct perf_spellings given = { 0 };
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_STRING('t', "type", "KINDS", &types, "load, store, or both (load,store)"),
		OPTION_NUMBER('l', "ldlat", "CYCLES", &request->load_latency, 0, MAX_LOAD_LATENCY, "on Intel, leave out quicker loads (30)"),
		OPTION_STRING(0, "method", "METHOD", &method_name, "auto, hardware, timer or faults (auto)"),
		OPTION_FLAG(0, "heap", &options->heap, "log allocations, so that reports name heap objects"),
		OPTION_FLAG(0, "embed", &job->settings.embeds, "add the names of code and data, so that reports need no other file"),
		OPTION_FLAG(0, "dry-run", &options->dry_run, "show the events and their attrs, and run nothing"),
		OPTIONS_FORMAT(&output, "for --dry-run: table, csv or json"),
		OPTIONS_MACHINE(&options->machine),
		OPTION_STRING('C', "cpus", "CPUS", &target->cpus, "sample everything on these CPUs"),
		OPTION_STRING(0, "tid", "TIDS", &target->tids, "sample running threads"),
		OPTION_ACCEPTED('d', "data", NULL),
		OPTION_FLAG('W', "weight", &weight, NULL),
		OPTION_FLAG(0, "sample-cpu", &cpu, NULL),
	};
	// clang-format on

	array_for_each(spec, specs)
		TRY(vector_push(&all, *spec));
	TRY(record_add_perf_options(&job->settings, &given, &all));
	/* c2c has its own -u. */
	vector_for_each(spec, &all)
		if (spec->letter == 'u' && command == &c2c_record_command)
			spec->letter = 0;
	TRY(vector_push(&all, (struct option_spec){ 0 }));
	request->load_latency = LATENCY_NOT_GIVEN;
	TRY(record_job_parse(job, command, all.items, argc, argv));
	/* Each method has its own way to the addresses, which -d asks for. */
	job->settings.sample_bits |= perf_spellings_sample_bits(&given) |
	                             (weight ? PERF_SAMPLE_WEIGHT : 0) |
	                             (cpu ? PERF_SAMPLE_CPU : 0);
	TRY(parse_access_types(types, request));
	TRY(option_choose("method", method_name, memory_method_names, &method));
	request->method = method;
	if (options->dry_run)
		return format_choose(&output, TABLE_FORMATS, &options->format);
	if (options->machine.cpu || options->machine.sysroot || output.json || output.format)
		return error_new(PMUKIT_INVALID,
		                 "--cpu, --sysroot, --format and --json need --dry-run%s",
		                 options->machine.cpu ? "; -C chooses the CPUs to sample" : "");
	return record_job_check_target(job);
}

static struct pmukit_error *record_memory(const struct command *command, int argc, char **argv,
                                          int *status)
{
	AUTO(record_job_free) struct record_job job = { 0 };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(memory_choice_free) struct memory_choice choice = { 0 };
	AUTO(heap_session_free) struct heap_session heap = { 0 };
	struct memory_options options = { .request.for_sharing = command == &c2c_record_command };

	TRY(parse(command, argc, argv, &job, &options));
	TRY(platform_open(&options.machine, &platform));
	TRY(memory_method_choose(&options.request, platform, &job.settings, &choice));
	if (options.dry_run)
		return print_memory_attrs(&choice, &job.settings, platform, options.format);
	if (options.heap) {
		if (!job.command)
			return error_new(PMUKIT_INVALID,
			                 "--heap needs a command to run: it cannot join a process");
		TRY(heap_session_start(&heap, &job.settings));
		TRY(heap_probes_open(&heap.probes, job.command[0], platform_machine(platform),
		                     &choice.notices));
		job.heap = &heap;
	}
	vector_for_each(notice, &choice.notices)
		if (!job.quiet)
			print_notice("%s", notice->line);
	if (choice.method == METHOD_TIMER && x86_decoder_missing())
		print_notice(
			"warning: %s, so only another build can find this recording's addresses",
			x86_decoder_missing());
	return record_job_run(&job, platform, status);
}

static struct pmukit_error *run_mem_record(int argc, char **argv, int *status)
{
	return record_memory(&mem_record_command, argc, argv, status);
}

static struct pmukit_error *run_c2c_record(int argc, char **argv, int *status)
{
	return record_memory(&c2c_record_command, argc, argv, status);
}

#define USAGE(name) \
	name " [OPTIONS] [--] COMMAND [ARGUMENTS]\n" name \
	     " [OPTIONS] (-a | -C CPUS | -p PIDS | --tid TIDS) [[--] COMMAND [ARGUMENTS]]\n" name \
	     " --dry-run [--cpu NAME | --sysroot DIR] [OPTIONS]"

const struct command mem_record_command = {
	.name = "mem record",
	.summary = "Sample a program's data addresses into perf.data",
	.usage = USAGE("mem record"),
	.examples = "  pmukit mem record --heap ./program\n"
		    "  pmukit mem record -t load --ldlat 100 -p 1234 sleep 10\n"
		    "  pmukit mem record --dry-run --cpu power8\n",
	.runs_workload = true,
	.run = run_mem_record,
};

const struct command c2c_record_command = {
	.name = "c2c record",
	.summary = "Sample the loads and stores of threads into perf.data",
	.usage = USAGE("c2c record"),
	.examples = "  pmukit c2c record --heap ./program\n"
		    "  pmukit c2c record -a sleep 5\n"
		    "  pmukit c2c record --dry-run --cpu broadwell\n",
	.runs_workload = true,
	.run = run_c2c_record,
};
