#include "command.h"
#include "stat/printer.h"

static struct pmukit_error *count_and_print(struct count_job *job, struct printer *printer,
                                            int *status)
{
	AUTO(results_free) struct results total = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error =
		count_job_repeat(job, printer->settings->repeats, &total, status);

	/* The runs before a failure are still worth having. */
	if (total.elapsed.count)
		TRY(printer_print(printer, &total));
	if (error)
		return TAKE(error);
	if (!printer->settings->quiet)
		TRY(regions_print(printer, &job->regions));
	return printer_close(printer);
}

static struct pmukit_error *run_stat(int argc, char **argv, int *status)
{
	AUTO(stat_settings_free) struct stat_settings settings = { 0 };
	AUTO(count_job_free) struct count_job job = COUNT_JOB_INIT;
	AUTO(printer_free)
	struct printer printer = { .settings = &settings,
		                   .measurement = &job.measurement,
		                   .job = &job };

	TRY(stat_settings_parse(&settings, argc, argv));
	job.options = settings.job;
	job.options.notify = print_notice;
	job.options.is_verbose = settings.verbosity;
	job.options.take_results = printer_print;
	job.options.context = &printer;
	/* News must not fall among rows that a program reads. */
	job.options.hides_signals = settings.format == FORMAT_CSV || settings.format == FORMAT_JSON;
	if (!job.options.hides_signals || settings.output.path)
		job.supervisor.notify = print_notice;
	/* Before anything else is opened, which could take the number that the user gave. */
	if (settings.log_fd >= 0)
		TRY(printer_open(&printer));
	if (settings.control)
		TRY(control_open(&job.control, settings.control, print_notice));
	TRY(count_job_plan(&job, &settings.measure));
	/* While Ctrl-C still works: a FIFO waits here for its reader. */
	if (settings.log_fd < 0)
		TRY(printer_open(&printer));
	TRY(supervisor_start(&job.supervisor));
	if (job.options.command && !job.options.simulates)
		TRY(region_inbox_open(&job.regions, &settings.measure));
	return count_and_print(&job, &printer, status);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count events while a program runs",
	.usage = "stat [OPTIONS] [--] COMMAND [ARGUMENTS]\n"
		 "stat [OPTIONS] (-a | -C CPUS | -p PIDS | -t TIDS) [[--] COMMAND [ARGUMENTS]]",
	.examples = "  pmukit stat make\n"
		    "  pmukit stat -r 5 -e '{cycles,instructions},page-faults' ./benchmark\n"
		    "  pmukit stat --rerun -M ipc --topdown --td-level 2 ./benchmark\n"
		    "  pmukit stat -a --per-core -I 1000 -x, -o counts.csv\n"
		    "  pmukit stat -p 1234 --timeout 5000 --json\n",
	.runs_workload = true,
	.run = run_stat,
};
