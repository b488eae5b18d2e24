/*
 * Usage: known_work N [WAY]. Loops a million times in steady(), and N times in varies(). WAY is
 * "thread" or "fork" to do the latter there, "random" to add to N, or "avx512" for one instruction.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long rounds;

__attribute__((noinline)) static void steady(void)
{
	for (volatile long i = 0; i < 1000000; i++)
		;
}

__attribute__((noinline)) static void *varies(void *unused)
{
	for (volatile long i = 0; i < rounds; i++)
		;
	return unused;
}

int main(int argc, char **argv)
{
	const char *way = argc > 2 ? argv[2] : "";
	struct timespec now;
	pthread_t thread;

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	if (!strcmp(way, "random") && !clock_gettime(CLOCK_MONOTONIC, &now))
		rounds += now.tv_nsec % 500000;
#ifdef __x86_64__
	if (!strcmp(way, "avx512"))
		__asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0");
#endif
	steady();
	if (!strcmp(way, "thread"))
		return pthread_create(&thread, NULL, varies, NULL) || pthread_join(thread, NULL);
	if (!strcmp(way, "fork") && fork() > 0)
		return wait(NULL) < 0;
	varies(NULL);
	return 0;
}
