/*
 * Usage: known_regions OUTSIDE INSIDE [WAY]. Loops OUTSIDE times before its regions. In each of two
 * threads it then loops INSIDE times in "outer", and twice that in "inner" within it. WAY is "fork"
 * for a child of "outer" that loops OUTSIDE times too, or "all" for regions of all threads.
 */
#include <pmukit/regions.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct pmukit_regions *regions;
static long outside, inside;
static const char *way;

__attribute__((noinline)) static void loop(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		;
}

static void check(const struct pmukit_error *error)
{
	if (error)
		abort();
}

static void *work(void *forks)
{
	check(pmukit_region_begin(regions, "outer"));
	loop(inside);
	if (forks && !fork()) {
		loop(outside);
		_exit(0);
	}
	check(pmukit_region_begin(regions, "inner"));
	loop(2 * inside);
	check(pmukit_region_end(regions, "inner"));
	check(pmukit_region_end(regions, "outer"));
	return NULL;
}

int main(int argc, char **argv)
{
	struct pmukit_regions_options options = { sizeof(options), .events = "duration_time" };
	pthread_t thread;

	if (argc < 3)
		return 2;
	outside = strtol(argv[1], NULL, 10);
	inside = strtol(argv[2], NULL, 10);
	way = argc > 3 ? argv[3] : "";
	options.flags = strcmp(way, "all") ? 0 : PMUKIT_REGIONS_ALL_THREADS;
	check(pmukit_regions_open(&options, &regions));
	loop(outside);
	work(strcmp(way, "fork") ? NULL : &thread);
	if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL))
		return 1;
	wait(NULL);
	pmukit_regions_free(regions);
	return 0;
}
