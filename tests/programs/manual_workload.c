/* Stands in for the programs that the manual's examples run: a little of everything, quickly. */
#include <stdlib.h>
#include <time.h>

#define SLOTS (1 << 20)

int main(void)
{
	volatile unsigned *table = calloc(SLOTS, sizeof(*table));

	if (!table)
		return 1;
	for (unsigned i = 0; clock() < CLOCKS_PER_SEC / 50;)
		for (int step = 0; step < 10000; step++, i += 4099)
			table[i % SLOTS]++;
	free((void *)table);
	return 0;
}
