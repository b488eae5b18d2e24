/* Threads that only make a job quicker. */
#pragma once

#include "base/macros.h"
#include <pthread.h>
#include <sched.h>

/* The usual 8 MiB would count against a limit on the address space. */
#define THREAD_STACK_SIZE (1 << 20)

/* False if there is no second CPU to run it or it cannot be had: the caller then does the work. */
static inline bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	cpu_set_t allowed;

	/* It fails only where there are more CPUs than the set holds. */
	if (!sched_getaffinity(0, sizeof(allowed), &allowed) && CPU_COUNT(&allowed) < 2)
		return false;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_SIZE);

	bool has_started = !pthread_create(thread, &attributes, run, argument);

	pthread_attr_destroy(&attributes);
	return has_started;
}
