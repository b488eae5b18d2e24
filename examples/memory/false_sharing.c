/* Two threads each write a counter of their own, but both counters lie in one cache line. */
#define _GNU_SOURCE 1 /* NOLINT(bugprone-reserved-identifier) */
#include "start_thread.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

struct counters {
	atomic_long produced;
	atomic_long consumed;
};

static _Alignas(128) struct counters counters;
static long steps;

static void *produce(void *unused)
{
	for (long left = steps; left > 0; left--)
		atomic_fetch_add(&counters.produced, 1);
	return unused;
}

static void *consume(void *unused)
{
	for (long left = steps; left > 0; left--)
		atomic_fetch_add(&counters.consumed, 1);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t producer, consumer;

	steps = (long)(1e8 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	if (start_thread(&producer, 0, produce) || start_thread(&consumer, 1, consume))
		return 1;
	pthread_join(producer, NULL);
	pthread_join(consumer, NULL);
	printf("%ld\n", counters.produced + counters.consumed);
	return 0;
}
