/* Fails the allocation whose number is FAIL_ALLOCATION, from 1. With 0 it prints how many there
 * are. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN: the names are the C library's.
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *pointer, size_t size);

static long made, victim;

__attribute__((constructor)) static void start(void)
{
	victim = atol(getenv("FAIL_ALLOCATION") ?: "0");
	unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void finish(void)
{
	if (!victim)
		fprintf(stderr, "allocations: %ld\n", made);
}

static int fails(void)
{
	if (++made != victim)
		return 0;
	errno = ENOMEM;
	return 1;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *pointer, size_t size)
{
	return fails() ? NULL : __libc_realloc(pointer, size);
}
// NOLINTEND
