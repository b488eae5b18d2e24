#include "memory/latency.h"

#define MOST_KEPT 256
#define EXACT_BITS 8
/* Each higher power of two has this many bits' worth of buckets. */
#define STEP_BITS 6

void latency_free(struct latency *latency)
{
	vector_free(&latency->store);
}

static size_t bucket_of(uint64_t value)
{
	if (value < BIT(EXACT_BITS))
		return value;

	unsigned top = 63 - __builtin_clzll(value);

	return BIT(EXACT_BITS) + ((size_t)(top - EXACT_BITS) << STEP_BITS) +
	       ((value >> (top - STEP_BITS)) - BIT(STEP_BITS));
}

static uint64_t middle_of(size_t bucket)
{
	if (bucket < BIT(EXACT_BITS))
		return bucket;
	bucket -= BIT(EXACT_BITS);

	unsigned shift = (bucket >> STEP_BITS) + EXACT_BITS - STEP_BITS;

	return ((BIT(STEP_BITS) + bucket % BIT(STEP_BITS)) << shift) + BIT(shift - 1);
}

static struct pmukit_error *count_in_bucket(struct latency *latency, uint64_t value)
{
	size_t bucket = bucket_of(value);

	while (latency->store.count <= bucket)
		TRY(vector_push(&latency->store, 0));
	latency->store.items[bucket]++;
	return NULL;
}

static struct pmukit_error *change_to_buckets(struct latency *latency)
{
	AUTO(latency_free) struct latency values = *latency;

	latency->store = (__typeof__(latency->store)){ 0 };
	if (latency->count == 1)
		return count_in_bucket(latency, latency->least);
	vector_for_each(value, &values.store)
		TRY(count_in_bucket(latency, *value));
	return NULL;
}

struct pmukit_error *latency_add(struct latency *latency, uint64_t value)
{
	if (latency->count == MOST_KEPT)
		TRY(change_to_buckets(latency));
	if (latency->count == 1)
		TRY(vector_push(&latency->store, latency->least));
	if (latency->count)
		TRY(latency->count < MOST_KEPT ? vector_push(&latency->store, value)
		                               : count_in_bucket(latency, value));
	latency->least = latency->count++ ? MIN(latency->least, value) : value;
	latency->most = MAX(latency->most, value);
	latency->sum += (double)value;
	return NULL;
}

struct pmukit_error *latency_add_all(struct latency *latency, const struct latency *more)
{
	if (more->count == 1)
		return latency_add(latency, more->least);
	if (more->count <= MOST_KEPT) {
		vector_for_each(value, &more->store)
			TRY(latency_add(latency, *value));
		return NULL;
	}
	if (latency->count <= MOST_KEPT)
		TRY(change_to_buckets(latency));
	while (latency->store.count < more->store.count)
		TRY(vector_push(&latency->store, 0));
	for (size_t i = 0; i < more->store.count; i++)
		latency->store.items[i] += more->store.items[i];
	latency->least = latency->count ? MIN(latency->least, more->least) : more->least;
	latency->most = MAX(latency->most, more->most);
	latency->count += more->count;
	latency->sum += more->sum;
	return NULL;
}

static int compare_values(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t percentile(const struct latency *latency, unsigned percent)
{
	uint64_t rank = (latency->count * percent + 99) / 100;
	size_t bucket = 0;

	if (latency->count == 1)
		return latency->least;
	if (latency->count <= MOST_KEPT)
		return latency->store.items[rank - 1];
	for (; latency->store.items[bucket] < rank; bucket++)
		rank -= latency->store.items[bucket];

	uint64_t middle = middle_of(bucket);

	return MIN(MAX(middle, latency->least), latency->most);
}

struct latency_summary latency_summarize(struct latency *latency)
{
	if (!latency->count)
		return (struct latency_summary){ 0 };
	if (latency->count <= MOST_KEPT)
		vector_sort(&latency->store, compare_values);
	return (struct latency_summary){ .count = latency->count,
		                         .sum = latency->sum,
		                         .mean = latency->sum / (double)latency->count,
		                         .p50 = percentile(latency, 50),
		                         .p90 = percentile(latency, 90),
		                         .p99 = percentile(latency, 99) };
}
