/* Reads two tables equally often. The time goes to `big_table`, as `small_table` stays cached. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define BIG (1 << 24)
#define SMALL 256

static uint32_t big_table[BIG];
static uint32_t small_table[SMALL];

int main(int argc, char **argv)
{
	long steps = (long)(1e8 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	uint64_t state = 1, sum = 0;

	for (uint32_t i = 0; i < BIG; i++)
		big_table[i] = i;
	for (uint32_t i = 0; i < SMALL; i++)
		small_table[i] = i * i;
	for (long i = 0; i < steps; i++) {
		state = state * 6364136223846793005u + 1442695040888963407u;
		sum += big_table[(state >> 32) % BIG];
		sum += small_table[i % SMALL];
	}
	printf("%llu\n", (unsigned long long)sum);
	return 0;
}
