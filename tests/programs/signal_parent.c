/*
 * signal_parent SIGNAL [THREADS]: starts that many more threads, prints a line, sends SIGNAL (0 for
 * none) to its parent, and waits for ever.
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_BYTES ((size_t)256 * 1024)

static void *wait_for_ever(void *unused)
{
	for (;;)
		pause();
	return unused;
}

int main(int argc, char **argv)
{
	static const char line[] = "running\n";
	pthread_attr_t small;
	pthread_t thread;

	if (argc < 2)
		return 1;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	for (long left = argc > 2 ? strtol(argv[2], NULL, 10) : 0; left > 0; left--)
		if (pthread_create(&thread, &small, wait_for_ever, NULL))
			return 1;
	if (write(STDOUT_FILENO, line, sizeof(line) - 1) < 0)
		return 1;
	kill(getppid(), (int)strtol(argv[1], NULL, 10));
	wait_for_ever(NULL);
}
