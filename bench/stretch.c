/* Gives a recording an exact number of samples, by repeating or dropping its own. */
#include "perf_data.h"
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define FINISHED_ROUND 68

/* Later passes repeat only samples and rounds, each pass after the one before in time. */
static void write_records(char *file, uint64_t wanted, FILE *out)
{
	uint64_t first = UINT64_MAX, last = 0, written = 0;

	for (int pass = 0; written < wanted; pass++) {
		for_each_record(record, file) {
			uint64_t *time = &((uint64_t *)record)[SAMPLE_TIME];
			bool is_sample = record->type == PERF_RECORD_SAMPLE;

			if (is_sample && pass) {
				*time += last - first + 1;
			} else if (is_sample) {
				first = *time < first ? *time : first;
				last = *time > last ? *time : last;
			}
			/* perf forgets a thread when it exits, and would not name its later
			 * samples. */
			if (is_sample ? written++ < wanted
			              : record->type != PERF_RECORD_EXIT &&
			                        (!pass || record->type == FINISHED_ROUND))
				fwrite(record, record->size, 1, out);
		}
		if (!written)
			errx(2, "the recording has no samples");
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: stretch FROM TO SAMPLES");

	size_t size;
	char *file = map_file(argv[1], &size);
	uint64_t *header = (uint64_t *)file;
	uint64_t old_end = header[DATA_OFFSET] + header[DATA_SIZE];
	uint64_t *feature_offset = (uint64_t *)(file + old_end);
	FILE *out = fopen(argv[2], "w");

	if (!out)
		err(2, "%s", argv[2]);
	fwrite(file, header[DATA_OFFSET], 1, out);
	write_records(file, strtoull(argv[3], NULL, 10), out);

	uint64_t new_end = ftell(out);

	for (int word = FIRST_FEATURE_WORD; word < HEADER_WORDS; word++)
		for (int i = __builtin_popcountll(header[word]); i; i--, feature_offset += 2)
			*feature_offset += new_end - old_end;
	fwrite(file + old_end, size - old_end, 1, out);
	header[DATA_SIZE] = new_end - header[DATA_OFFSET];
	rewind(out);
	fwrite(header, sizeof(*header), HEADER_WORDS, out);
	if (ferror(out) || fclose(out))
		err(2, "%s", argv[2]);
	return 0;
}
