/* Counts a loop in this thread: twice quickly, and then with units, metrics and reasons. */
#include <inttypes.h>
#include <pmukit/pmukit.h>
#include <stdio.h>

static void work(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

static void print_value(const struct pmukit_value *value)
{
	if (value->reason)
		printf("%s: %s\n", value->name, value->reason);
	else
		printf("%s: %.10g %s (%s)\n", value->name, value->value, value->unit,
		       pmukit_status_name(value->status));
}

static struct pmukit_error *count(struct pmukit_counters *counters)
{
	struct pmukit_error *error = pmukit_counters_start(counters);
	const struct pmukit_value *value;
	struct pmukit_count clock;

	for (int round = 1; !error && round <= 2; round++) {
		work();
		if (!(error = pmukit_counters_read(counters, &clock, 1)))
			printf("after round %d: %" PRIu64 " ns\n", round, clock.value);
	}
	if (!error)
		error = pmukit_counters_stop(counters);
	if (!error)
		error = pmukit_counters_evaluate(counters);
	for (size_t i = 0; !error && (value = pmukit_counters_event(counters, i)); i++)
		print_value(value);
	for (size_t i = 0; !error && (value = pmukit_counters_metric(counters, i)); i++)
		print_value(value);
	return error;
}

int main(void)
{
	struct pmukit_counters_options options = {
		.size = sizeof(options),
		.events = "task-clock,perf::PAGE-FAULTS,PAPI_TOT_INS",
		.metrics = "ipc,cpus_utilized",
		.flags = PMUKIT_COUNTERS_ALLOW_MISSING,
	};
	struct pmukit_counters *counters = NULL;
	struct pmukit_error *error = pmukit_counters_open(&options, &counters);
	int status = 0;

	if (error || (error = count(counters))) {
		fprintf(stderr, "%s\n", pmukit_error_message(error));
		status = 2;
	}
	pmukit_error_free(error);
	pmukit_counters_free(counters);
	return status;
}
