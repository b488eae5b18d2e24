/*
 * One thread spends equal times computing, in one long sleep, in short sleeps and on a mutex. It
 * prints what each really took, in nanoseconds. Another only waits on a pipe. Usage: four_waits
 * MILLISECONDS
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline, used))
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("")

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t is_held;
static long long phase;
static int never_written[2];

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static OWN_FRAME void compute(void)
{
	for (long long end = now() + phase; now() < end;)
		for (volatile int i = 0; i < 20000; i++)
			;
}

static OWN_FRAME void long_sleep(void)
{
	usleep(phase / 1000);
	STAY();
}

static OWN_FRAME void short_sleeps(void)
{
	for (long long end = now() + phase; now() < end;)
		usleep(2000);
}

static OWN_FRAME void await_mutex(void)
{
	pthread_mutex_lock(&mutex);
	STAY();
}

static OWN_FRAME void *hold_mutex(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_barrier_wait(&is_held);
	usleep(phase / 1000);
	pthread_mutex_unlock(&mutex);
	STAY();
	return unused;
}

static OWN_FRAME void *stay_idle(void *unused)
{
	char byte;

	return read(never_written[0], &byte, 1) < 0 ? NULL : unused;
}

static void start(void *(*run)(void *), const char *name)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		exit(1);
	pthread_setname_np(thread, name);
}

static void take(void (*wait)(void), const char *name)
{
	long long start_time = now();

	wait();
	printf("%s %lld\n", name, now() - start_time);
}

int main(int argc, char **argv)
{
	if (argc != 2 || pipe(never_written))
		return 2;
	phase = strtoll(argv[1], NULL, 10) * 1000000;
	pthread_barrier_init(&is_held, NULL, 2);
	start(stay_idle, "idle");
	take(compute, "compute");
	take(long_sleep, "long_sleep");
	take(short_sleeps, "short_sleeps");
	start(hold_mutex, "holder");
	pthread_barrier_wait(&is_held);
	take(await_mutex, "await_mutex");
	return 0;
}
