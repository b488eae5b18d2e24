/* Allocates in the way that its argument names, and prints what a heap log must say at each step.
 */
#include "../../src/base/clock.h"
#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): blocks stay live on purpose.

/* A real sample lies microseconds from any call, and the log's times are no more exact. */
static void keep_clear(void)
{
	for (uint64_t start = monotonic_time(); monotonic_time() - start < 20000;)
		continue;
}

/* "PID TIME START SIZE", with a size of 0 where there must be no block. */
static uintptr_t expect(uintptr_t start, size_t size)
{
	char line[100];

	keep_clear();

	int length = snprintf(line, sizeof(line), "%d %" PRIu64 " %" PRIuPTR " %zu\n", getpid(),
	                      monotonic_time(), start, size);

	keep_clear();
	if (write(STDOUT_FILENO, line, length) != length)
		abort();
	return start;
}

static void use(void *block, size_t size)
{
	uintptr_t start = expect((uintptr_t)block, size);

	free(block);
	expect(start, 0);
}

static void churn(int count)
{
	for (int i = 0; i < count; i++) {
		void *volatile block = malloc(500);

		free(block);
	}
}

static void allocators(void)
{
	volatile size_t too_much = SIZE_MAX / 2;
	void *volatile block = malloc(10);
	uintptr_t start = (uintptr_t)block;
	void *aligned = NULL;

	if (realloc(block, too_much) || posix_memalign(&aligned, 64, 70))
		abort();
	expect(start, 10);
	use(realloc(block, 1 << 20), 1 << 20);
	expect(start, 0);
	use(aligned, 70);
	use(calloc(3, 7), 21);
	use(reallocarray(NULL, 5, 9), 45);
	use(aligned_alloc(128, 256), 256);
	use(memalign(32, 33), 33);
	use(valloc(99), 99);
	use(strdup("four"), 5);
	use(strndup("four", 2), 3);
}

static void *swap_blocks(void *size)
{
	static void *shared;

	for (int i = 0; i < 500; i++) {
		void *block = malloc((size_t)size);

		expect((uintptr_t)block, (size_t)size);
		free(__atomic_exchange_n(&shared, block, __ATOMIC_ACQ_REL));
		if (i % 4 == 0)
			sched_yield();
	}
	return NULL;
}

static void threads(void)
{
	pthread_t ids[4];

	for (size_t i = 0; i < 4; i++)
		pthread_create(&ids[i], NULL, swap_blocks, (void *)(100 + i));
	for (size_t i = 0; i < 4; i++)
		pthread_join(ids[i], NULL);
}

static void forks(char *self)
{
	void *kept = malloc(3000), *dropped = malloc(4000);
	char address[32];

	snprintf(address, sizeof(address), "%" PRIuPTR, (uintptr_t)kept);
	if (fork() == 0) {
		use(dropped, 4000);
		expect((uintptr_t)kept, 3000);
		execl(self, self, "gone", address, NULL);
		abort();
	}
	wait(NULL);
	/* _Fork() runs no handlers. */
	if (_Fork() == 0) {
		use(malloc(77), 77);
		_exit(0);
	}
	wait(NULL);
	use(dropped, 4000);
	use(kept, 3000);
}

static void killed(void)
{
	for (int fd = 3; fd < 100; fd++)
		close(fd);
	churn(20000);
	expect((uintptr_t)malloc(123), 123);
	raise(SIGKILL);
}

static void full(void)
{
	uintptr_t start = expect((uintptr_t)malloc(50), 50);

	churn(2000000);
	expect(start, 0);
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (strcmp(name, "allocators") == 0)
		allocators();
	else if (strcmp(name, "threads") == 0)
		threads();
	else if (strcmp(name, "forks") == 0)
		forks(argv[0]);
	else if (strcmp(name, "gone") == 0)
		expect(strtoull(argv[2], NULL, 10), 0);
	else if (strcmp(name, "killed") == 0)
		killed();
	else if (strcmp(name, "full") == 0)
		full();
	return 0;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
