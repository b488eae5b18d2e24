/*
 * Usage: accesses BATCHES ACCESS... Repeats each access in turn, for that many batches. An
 * access is `load` or `store` and the two digits of a line, such as load52. The software PMU
 * reports those digits as SIER's source and detail.
 */
#include <stdlib.h>
#include <string.h>

#define LINE_SIZE 128
#define BATCH 100000

_Alignas(8 * 8 * LINE_SIZE) long lines[8][8][LINE_SIZE / sizeof(long)];

/* QEMU takes an interrupt at the top of a loop, so each of these starts with its access. */
static __attribute__((noinline)) void load_often(const long *place)
{
	asm volatile("mtctr %1; 1: ld 0,0(%0); bdnz 1b" : : "b"(place), "r"(BATCH) : "r0", "ctr");
}

static __attribute__((noinline)) void store_often(long *place)
{
	asm volatile("mtctr %1; 1: std 0,0(%0); bdnz 1b"
	             :
	             : "b"(place), "r"(BATCH)
	             : "ctr", "memory");
}

int main(int argc, char **argv)
{
	for (int i = 2; i < argc; i++) {
		const char *digits = argv[i] + strcspn(argv[i], "01234567");
		long *place = lines[digits[0] - '0'][digits[1] - '0'];

		for (int batches = atoi(argv[1]); batches > 0; batches--) {
			if (*argv[i] == 'l')
				load_often(place);
			else
				store_often(place);
		}
	}
	return 0;
}
