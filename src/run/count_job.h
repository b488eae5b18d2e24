/* Counting while a workload runs, or until a time, a signal or a command ends it. */
#pragma once

#include "measure/results.h"
#include "run/control.h"
#include "run/region_inbox.h"
#include "run/simulator.h"

#define REPEAT_FOR_EVER 0
#define START_DISABLED (-1)

struct count_job;

/* Sees the readings behind the results. Zero is none. */
struct count_observer {
	/* Before the first run, and with signals under the supervisor's control. */
	struct pmukit_error *(*prepare)(void *context, const struct count_job *job);
	/* `timestamp` is 0 unless the pass has ended an interval. */
	struct pmukit_error *(*take_pass)(void *context, const struct count_job *job,
	                                  const struct pass *pass, uint64_t timestamp);
	void *context;
};

struct count_job_options {
	char **command; /* NULL if there is no workload. */
	int interval_ms, interval_count, delay_ms, timeout_ms;
	const char *before, *after; /* Shell commands around each run of the workload, or NULL. */
	bool syncs, sums_intervals;
	bool has_perf_statuses; /* 0 for a workload that a signal ended, 255 if it never started. */
	bool simulates;         /* A whole run of the command, and no other target. */
	const char *simulated_regions; /* See simulator_open(). */
	notifier *notify;
	bool is_verbose;    /* Tell each attr as opened, and its raw readings. */
	bool hides_signals; /* Do not say which one killed the workload. */
	/* Gets the results of each interval, and of each run that is repeated for ever. */
	struct pmukit_error *(*take_results)(void *context, struct results *results);
	void *context;
	struct count_observer observer;
};

/* What lasts from one run to the next. */
struct count_job {
	struct count_job_options options;
	struct measurement measurement;
	struct supervisor supervisor;
	struct control control;
	struct region_inbox regions;
	struct simulator simulator;
	struct results summary;   /* Of the intervals so far. */
	VECTOR(double) run_times; /* Nanoseconds, of each run in the total. */
	bool has_run;
};

/* Zero would stand for standard input in each of these parts' descriptors. */
#define COUNT_JOB_INIT \
	{ \
		.supervisor = SUPERVISOR_INIT, .control = CONTROL_INIT, \
		.regions = REGION_INBOX_INIT \
	}

struct run_outcome {
	int status;   /* That of the first pass that failed, or 0. */
	bool started; /* False if the workload could not be executed, or a signal came first. */
	bool stopped; /* By the control channel. */
};

/* Picks the options' backend. Start the supervisor before any run. */
MUST_CHECK struct pmukit_error *count_job_plan(struct count_job *job,
                                               struct measure_options *options);
void count_job_free(struct count_job *job);

/* Runs each pass once. With intervals that are not summed, or if the workload never starts,
 * `results` stays empty. */
MUST_CHECK struct pmukit_error *count_job_run(struct count_job *job, struct results *results,
                                              struct run_outcome *outcome);
/* `total` keeps the runs before a failure. `*status` is that of the first run that failed. */
MUST_CHECK struct pmukit_error *count_job_repeat(struct count_job *job, int repeats,
                                                 struct results *total, int *status);
