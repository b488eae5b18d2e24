/* The least that any report must do: visit every sample, and count its address in a hash table. */
#include "perf_data.h"
#include <stdio.h>

#define SLOT_BITS 18

static struct {
	uint64_t address, count;
} slots[1 << SLOT_BITS];

int main(int argc, char **argv)
{
	size_t size, samples = 0, distinct = 0;

	if (argc != 2)
		errx(2, "usage: scan FILE");

	char *file = map_file(argv[1], &size);

	for_each_record(record, file) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;

		uint64_t address = ((uint64_t *)record)[SAMPLE_IP];
		size_t i = address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS);

		while (slots[i].count && slots[i].address != address)
			i = (i + 1) % (1 << SLOT_BITS);
		slots[i].address = address;
		if (!slots[i].count++ && ++distinct == 1 << (SLOT_BITS - 1))
			errx(2, "too many addresses");
		samples++;
	}
	printf("%zu\n", samples);
	return 0;
}
