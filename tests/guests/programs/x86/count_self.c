/*
 * Usage: count_self EVENTS METRICS. Counts itself for 0.3 s on CPU 0 and 0.6 s on CPU 1, first in a
 * region and then with a counter set. Prints lines of WAY, NAME, VALUE and STATUS, between tabs.
 */
#include <pmukit/pmukit.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST_EVENTS 64

static void check(struct pmukit_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", pmukit_error_message(error));
		exit(1);
	}
}

static void work(void)
{
	for (int cpu = 0; cpu < 2; cpu++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		sched_setaffinity(0, sizeof(set), &set);
		for (clock_t end = clock() + (cpu + 1) * 3 * CLOCKS_PER_SEC / 10; clock() < end;)
			for (volatile int i = 0; i < 20000; i++)
				;
	}
}

static void print(const char *way, const char *name, double value, int status)
{
	printf("%s\t%s\t%.9g\t%s\n", way, name, value, pmukit_status_name(status));
}

static void count_region(const char *events, const char *metrics)
{
	struct pmukit_regions_options options = { sizeof(options), events, metrics, 0 };
	const struct pmukit_region_value *value;
	struct pmukit_regions_totals *totals;
	struct pmukit_regions *regions;

	check(pmukit_regions_open(&options, &regions));
	check(pmukit_region_begin(regions, "work"));
	work();
	check(pmukit_region_end(regions, "work"));
	check(pmukit_regions_read(regions, &totals));
	for (size_t i = 0; (value = pmukit_region_metric(pmukit_regions_total(totals, 0), i)); i++)
		print("region", value->name, value->value, (int)value->status);
	pmukit_regions_totals_free(totals);
	pmukit_regions_free(regions);
}

static void count_set(const char *events, const char *metrics)
{
	struct pmukit_counters_options options = { sizeof(options), events, .metrics = metrics };
	struct pmukit_count counts[MOST_EVENTS];
	struct pmukit_counters *counters;
	const struct pmukit_value *value;

	check(pmukit_counters_open(&options, &counters));
	check(pmukit_counters_start(counters));
	work();
	check(pmukit_counters_read(counters, counts, pmukit_counters_event_count(counters)));
	check(pmukit_counters_stop(counters));
	check(pmukit_counters_evaluate(counters));
	for (size_t i = 0; (value = pmukit_counters_event(counters, i)); i++) {
		print("read", value->name, (double)counts[i].value, counts[i].status);
		print("set", value->name, value->value, value->status);
	}
	for (size_t i = 0; (value = pmukit_counters_metric(counters, i)); i++)
		print("set", value->name, value->value, value->status);
	pmukit_counters_free(counters);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	count_region(argv[1], argv[2]);
	count_set(argv[1], argv[2]);
	return 0;
}
