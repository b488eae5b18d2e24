/* Replaces blocks in a pool of live ones, as often as its argument says, and prints the seconds. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define POOL_SIZE 1024

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	static void *volatile pool[POOL_SIZE];
	long pairs = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	double start = seconds();

	for (long i = 0; i < pairs; i++) {
		free(pool[i % POOL_SIZE]);
		pool[i % POOL_SIZE] = malloc(16 + i % 200);
	}
	printf("%.6f\n", seconds() - start);
	return 0;
}
