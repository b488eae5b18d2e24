/* A workload with many distinct stacks: threads that wander through a web of 64 functions. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#define THREADS 2
#define FUNCTIONS 64

typedef uint64_t step(uint64_t state, unsigned depth);
static step *const steps[FUNCTIONS];

static inline __attribute__((always_inline)) uint64_t wander(unsigned self, uint64_t state,
                                                             unsigned depth)
{
	for (int i = 0; i < 40; i++)
		state = state * UINT64_C(6364136223846793005) + self;
	if (!depth)
		return state;
	/* One likely callee and two rare ones, as in real code. */
	unsigned choice = state >> 61;

	return steps[(self * 5 + (choice < 6 ? 1 : choice * 3)) % FUNCTIONS](state + 1, depth - 1) +
	       1;
}

// clang-format off
#define EIGHT(macro, n) macro(n##0) macro(n##1) macro(n##2) macro(n##3) \
	macro(n##4) macro(n##5) macro(n##6) macro(n##7)
#define ALL(macro) EIGHT(macro, 00) EIGHT(macro, 01) EIGHT(macro, 02) EIGHT(macro, 03) \
	EIGHT(macro, 04) EIGHT(macro, 05) EIGHT(macro, 06) EIGHT(macro, 07)
#define DEFINE(n) static uint64_t step_##n(uint64_t state, unsigned depth) \
	{ return wander(n, state, depth); }
#define NAME(n) step_##n,

ALL(DEFINE)
static step *const steps[FUNCTIONS] = { ALL(NAME) };
// clang-format on

static void *run(void *seconds)
{
	struct timespec used = { 0 };
	uint64_t state = pthread_self();

	while (used.tv_sec < *(long *)seconds) {
		for (int i = 0; i < 10000; i++)
			state = steps[state >> 61](state, 9);
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	}
	return (void *)(uintptr_t)state;
}

/* Usage: call_tree SECONDS-OF-CPU-A-THREAD */
int main(int argc, char **argv)
{
	long seconds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, run, &seconds))
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
