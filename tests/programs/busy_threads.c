/* Threads that spend their time in the program, in libc, in the vDSO and in the kernel. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void *churn(void *unused)
{
	struct timespec now;
	char text[32];

	for (long i = 0; i < 100000; i++) {
		clock_gettime(CLOCK_MONOTONIC, &now);
		snprintf(text, sizeof(text), "%ld", now.tv_nsec + getppid());
		if (strtol(text, NULL, 10) < 0)
			abort();
	}
	return unused;
}

int main(void)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		if (pthread_create(&threads[i], NULL, churn, NULL))
			return 1;
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
