/* Usage: spin MILLISECONDS. Keeps one CPU busy for that much of its own time. */
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
	long ticks = argc > 1 ? strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000) : 0;

	for (clock_t start = clock(); clock() - start < ticks;)
		for (volatile int i = 0; i < 20000; i++)
			;
	return 0;
}
