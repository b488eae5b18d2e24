/* Threads that take turns on one CPU do not contend, so each gets a CPU of its own. */
#pragma once

#include <pthread.h>
#include <sched.h>

/* Runs `work` on the allowed CPU of that rank, or on any if there are too few. Returns an errno. */
static int start_thread(pthread_t *thread, int rank, void *(*work)(void *))
{
	pthread_attr_t attributes;
	cpu_set_t allowed, chosen;

	pthread_attr_init(&attributes);
	CPU_ZERO(&allowed);
	CPU_ZERO(&chosen);
	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && rank-- == 0)
			CPU_SET(cpu, &chosen);
	if (CPU_COUNT(&chosen))
		pthread_attr_setaffinity_np(&attributes, sizeof(chosen), &chosen);

	int error = pthread_create(thread, &attributes, work, NULL);

	pthread_attr_destroy(&attributes);
	return error;
}
