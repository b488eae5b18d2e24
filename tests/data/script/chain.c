/* A known call chain. The tests find lines by the names in their comments. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define INLINED static inline __attribute__((always_inline))
#define CALLED __attribute__((noinline))
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static volatile unsigned long total;
static volatile unsigned long rounds = 30000000;

INLINED void innermost(void)
{
	for (unsigned long left = rounds; left; left--) /* loop */
		total += left;                          /* sum */
}

INLINED void wrapper(void)
{
	innermost(); /* calls innermost */
	total++;
}

CALLED void leaf(void)
{
	wrapper(); /* calls wrapper */
}

/* Its frame's size is not fixed, so unwinding needs a register besides the stack pointer. */
CALLED void middle(int size)
{
	volatile char *room = __builtin_alloca(size); // NOLINT(bugprone-signal-handler)

	room[0] = 1;
	leaf(); /* calls leaf */
	total += room[0];
}

CALLED void handler(int number)
{
	middle(number);
	total++;
}

CALLED __attribute__((noreturn)) void finish(int by_signal)
{
	signal(SIGUSR1, handler);
	if (by_signal)
		raise(SIGUSR1);
	else
		middle(100 + by_signal);
	exit(0);
}

/* The call is its last instruction, so the return address lies outside it. */
CALLED void outer(int by_signal)
{
	finish(by_signal);
}

int main(int argc, char **argv)
{
	outer(argc > 1 && strcmp(argv[1], "signal") == 0);
}
