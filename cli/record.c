#include "command.h"
#include "record/job.h"

static struct pmukit_error *run_record(int argc, char **argv, int *status)
{
	AUTO(record_job_free) struct record_job job = { 0 };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;

	TRY(record_job_parse(&job, argc, argv));
	TRY(platform_open(&(struct platform_options){ 0 }, &platform));
	return record_job_run(&job, platform, status);
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a program into perf.data",
	.usage = "record [OPTIONS] [--] COMMAND [ARGUMENTS]\n"
		 "record [OPTIONS] (-a | -C CPUS | -p PIDS | -t TIDS) [[--] COMMAND [ARGUMENTS]]",
	.examples = "  pmukit record -g make\n"
		    "  pmukit record --call-graph dwarf -z -F 999 -p 1234 sleep 10\n"
		    "  pmukit record -e '{cycles,instructions}:S' ./benchmark\n"
		    "  pmukit record -a -e sched:sched_switch -o - sleep 1 | pmukit script -i -\n",
	.runs_workload = true,
	.run = run_record,
};
