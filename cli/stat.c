#include "command.h"
#include "count/trial.h"
#include "stat/run.h"

static void context_free(struct stat_context *context)
{
	region_inbox_free(&context->regions);
	printer_free(&context->printer);
	control_free(&context->control);
	supervisor_free(&context->supervisor);
	selection_free(&context->selection);
	target_free(&context->target);
}

static struct pmukit_error *keep_run(struct stat_context *context, struct results *total,
                                     struct results *run)
{
	if (!run->elapsed.count)
		return NULL;
	if (context->settings->repeats == REPEAT_FOR_EVER)
		return printer_print(&context->printer, &context->selection, run);
	if (!total->elapsed.count) {
		*total = *run;
		*run = (struct results){ 0 };
		return NULL;
	}
	/* A run that was cut short would drag the mean down. */
	return context->supervisor.interruption ? NULL : results_add_run(total, run);
}

/* The status is that of the first run that failed. */
static struct pmukit_error *repeat_runs(struct stat_context *context, struct results *total,
                                        int *status)
{
	int left = context->settings->repeats;

	do {
		AUTO(results_free) struct results run = { 0 };
		struct run_outcome outcome;

		TRY(stat_run(context, &run, &outcome));
		TRY(keep_run(context, total, &run));
		if (!*status)
			*status = outcome.status;
		if (!stat_may_go_on(context, &outcome))
			break;
	} while (left == REPEAT_FOR_EVER || --left);
	return NULL;
}

static struct pmukit_error *count_and_print(struct stat_context *context, int *status)
{
	AUTO(results_free) struct results total = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = repeat_runs(context, &total, status);

	/* The runs before a failure are still worth having. */
	if (total.elapsed.count)
		TRY(printer_print(&context->printer, &context->selection, &total));
	if (error)
		return TAKE(error);
	TRY(regions_print(&context->printer, &context->regions));
	return printer_close(&context->printer);
}

static struct pmukit_error *run_stat(int argc, char **argv, int *status)
{
	AUTO(stat_settings_free) struct stat_settings settings = { 0 };
	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(context_free) struct stat_context context = STAT_CONTEXT_INIT;

	context.settings = &settings;
	TRY(stat_settings_parse(&settings, argc, argv));
	/* Before anything else is opened, which could take the number that the user gave. */
	if (settings.log_fd >= 0)
		TRY(printer_open(&context.printer, &settings));
	if (settings.control)
		TRY(control_open(&context.control, settings.control));
	TRY(platform_open(&(struct platform_options){ 0 }, &platform));
	context.platform = platform;
	TRY(target_resolve(&context.target, &settings.target, platform_machine(platform)));
	context.is_forbidden = trial_is_killed_by_seccomp();
	/* Planning tries its groups on the kernel. */
	if (context.is_forbidden)
		settings.plan = settings.rerun = false;
	TRY(selection_make(&context.selection, &settings, platform, &context.target));
	/* While Ctrl-C still works: a FIFO waits here for its reader. */
	if (settings.log_fd < 0)
		TRY(printer_open(&context.printer, &settings));
	context.supervisor.notify = (settings.json || settings.separator) && !settings.output_path
	                                    ? NULL
	                                    : print_notice;
	TRY(supervisor_start(&context.supervisor));
	if (settings.command)
		TRY(region_inbox_open(&context.regions, &settings));
	return count_and_print(&context, status);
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
