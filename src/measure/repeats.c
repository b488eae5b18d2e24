/* The mean and spread of several runs. */
#include "measure/results.h"

#include <math.h>

void series_add(struct series *series, double value)
{
	double distance = value - series->mean;

	series->mean += distance / (double)++series->count;
	series->squared_distances += distance * (value - series->mean);
}

double series_error(const struct series *series)
{
	double count = (double)series->count;

	return count < 2 ? 0 : sqrt(series->squared_distances / (count - 1) / count);
}

double series_error_percent(const struct series *series)
{
	return series->mean ? 100 * series_error(series) / series->mean : 0;
}

struct pmukit_error *results_add_run(struct results *total, const struct results *run)
{
	if (total->rows.count != run->rows.count)
		return error_new(PMUKIT_UNSUPPORTED, "the counters changed between two runs");
	for (size_t i = 0; i < run->rows.count; i++) {
		struct count_row *sum = &total->rows.items[i];
		const struct count_row *row = &run->rows.items[i];

		if (row->count.status > sum->count.status) {
			sum->value.reason = NULL;
			if (row->value.reason)
				TRY_ALLOC(sum->value.reason =
				                  arena_string(&total->arena, row->value.reason));
		}
		if (!sum->value.note && row->value.note)
			TRY_ALLOC(sum->value.note = arena_string(&total->arena, row->value.note));
		count_add(&sum->count, &row->count);
		if (row->values.count)
			series_add(&sum->values, row->values.mean);
	}
	series_add(&total->elapsed, run->elapsed.mean);
	/* In a run where the target was never on this CPU or kind of core, the count was zero. */
	vector_for_each(sum, &total->rows)
		while (!sum->count.unobserved && sum->values.count &&
		       sum->values.count < total->elapsed.count)
			series_add(&sum->values, 0);
	series_add(&total->user_time, run->user_time.mean);
	series_add(&total->system_time, run->system_time.mean);
	series_add(&total->peak_kibibytes, run->peak_kibibytes.mean);
	return NULL;
}

struct pmukit_error *results_add_interval(struct results *total, const struct results *interval)
{
	double elapsed = total->elapsed.mean + interval->elapsed.mean;

	TRY(results_add_run(total, interval));
	total->elapsed = (struct series){ .count = 1, .mean = elapsed };
	vector_for_each(row, &total->rows) {
		row->values = (struct series){ 0 };
		if (count_has_value(&row->count))
			series_add(&row->values, (double)count_total(&row->count));
	}
	return NULL;
}
