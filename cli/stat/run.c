#include "stat/run.h"

#include "as_perf.h"
#include "command.h"
#include "event/builtin.h"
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

/* perf knows names only from PMUs that are there, and its callers try an event by the status. */
static struct pmukit_error *refuse_absent_names(const struct measurement *measurement)
{
	vector_for_each(event, &measurement->events.events)
		if (event->selector < measurement->named_selectors && event->kind == EVENT_PMU &&
		    *event->vendor_name && !builtin_find(event->vendor_name) && event->source &&
		    event->source->pmu->is_modelled)
			return error_new(
				PMUKIT_NOT_FOUND,
				"%s is an event of the PMU %s, which this machine does not "
				"expose; see pmukit doctor",
				event->typed, event->pmu_name);
	return NULL;
}

struct pmukit_error *stat_count(struct stat_settings *settings, int *status)
{
	AUTO(count_job_free) struct count_job job = COUNT_JOB_INIT;
	AUTO(printer_free)
	struct printer printer = { .settings = settings,
		                   .measurement = &job.measurement,
		                   .job = &job };

	job.options = settings->job;
	job.options.notify = print_notice;
	job.options.is_verbose = settings->verbosity;
	job.options.take_results = printer_print;
	job.options.context = &printer;
	/* News must not fall among rows that a program reads. */
	job.options.hides_signals =
		settings->format == FORMAT_CSV || settings->format == FORMAT_JSON;
	if (!job.options.hides_signals || settings->output.path)
		job.supervisor.notify = print_notice;
	/* Before anything else is opened, which could take the number that the user gave. */
	if (settings->log_fd >= 0)
		TRY(printer_open(&printer));
	if (settings->control)
		TRY(control_open(&job.control, settings->control, print_notice));
	TRY(count_job_plan(&job, &settings->measure));
	if (is_called_perf())
		TRY(refuse_absent_names(&job.measurement));
	/* While Ctrl-C still works: a FIFO waits here for its reader. */
	if (settings->log_fd < 0)
		TRY(printer_open(&printer));
	TRY(supervisor_start(&job.supervisor));
	if (job.options.command && !job.options.simulates)
		TRY(region_inbox_open(&job.regions, &settings->measure));
	return count_and_print(&job, &printer, status);
}
