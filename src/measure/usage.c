/* Rows that come from the clock and from the workload's rusage, not from counters. */
#include "measure/results.h"

uint64_t timeval_nanoseconds(struct timeval time)
{
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

static void set_value(struct count_row *row, uint64_t value, uint64_t time)
{
	row->count = (struct count){ COUNT_MEASURED, value, time, time, 0 };
	row->value.reason = NULL;
}

void row_fill_from_tool(struct count_row *row, const struct pass *pass, bool has_command)
{
	const struct rusage *usage = &pass->usage;

	if (event_is_duration(row->event)) {
		set_value(row, pass->elapsed, pass->elapsed);
	} else if (pass->has_usage) {
		set_value(row,
		          timeval_nanoseconds(row->event->attr.config == TOOL_USER_TIME
		                                      ? usage->ru_utime
		                                      : usage->ru_stime),
		          pass->elapsed);
	} else {
		row->count.status = COUNT_UNAVAILABLE;
		row->value.reason = has_command
		                            ? "known only for the whole run of a command; drop "
		                              "-p, -t, -I, -D and --control, or count task-clock"
		                            : "known only for the whole run of a command; use "
		                              "pmukit stat";
	}
}

void row_fill_from_usage(struct count_row *row, const struct pass *pass)
{
	const struct rusage *usage = &pass->usage;
	const struct event *event = row->event;

	/* rusage cannot tell the privilege levels apart. */
	if (!pass->has_usage || event->attr.type != PERF_TYPE_SOFTWARE ||
	    event->attr.exclude_user || event->attr.exclude_kernel)
		return;

	uint64_t time = timeval_nanoseconds(usage->ru_utime) + timeval_nanoseconds(usage->ru_stime);

	switch (event->attr.config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		set_value(row, time, time);
		break;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		set_value(row, usage->ru_nvcsw + usage->ru_nivcsw, time);
		break;
	case PERF_COUNT_SW_PAGE_FAULTS:
		set_value(row, usage->ru_minflt + usage->ru_majflt, time);
		break;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		set_value(row, usage->ru_minflt, time);
		break;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		set_value(row, usage->ru_majflt, time);
		break;
	default:
		return;
	}
	row->from_rusage = true;
	row->value.note =
		"from rusage, since the counter was refused: it runs from the fork, and leaves "
		"out children that were not waited for";
}
