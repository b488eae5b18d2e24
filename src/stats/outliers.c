#include "stats/outliers.h"

#include <math.h>
#include <string.h>

#define FAR 10

static int compare_doubles(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static double sort_for_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

struct pmukit_error *outliers_count(const double *values, size_t count, double step,
                                    size_t *outliers)
{
	*outliers = 0;
	if (!count)
		return NULL;

	AUTO_FREE double *copy = calloc(count, sizeof(*copy));

	TRY_ALLOC(copy);
	memcpy(copy, values, count * sizeof(*copy));

	double median = sort_for_median(copy, count);

	for (size_t i = 0; i < count; i++)
		copy[i] = fabs(copy[i] - median);

	double limit = fmax(FAR * fmax(sort_for_median(copy, count), step), fabs(median) / FAR);

	for (size_t i = 0; i < count; i++)
		*outliers += copy[i] > limit;
	return NULL;
}
