/* Two processes pass a byte back and forth, which is nothing but context switches. Prints the time.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define ROUND_TRIPS 50000

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(void)
{
	int there[2], back[2];
	char byte = 0;

	if (pipe(there) || pipe(back))
		return 1;

	int is_parent = fork();
	double start = now();

	for (int i = 0; i < ROUND_TRIPS; i++)
		if (is_parent ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1
		              : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			return 1;
	if (is_parent)
		printf("%f\n", now() - start);
	return 0;
}
