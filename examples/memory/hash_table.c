/*
 * Looks up keys in a table with chains. The time goes to `bucket.first`, and to `entry.key`, which
 * is the first field that is read of each entry.
 */
#include "next_random.h"
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define ENTRIES (1 << 20)
#define BUCKETS (ENTRIES / 2)

struct entry {
	long value;
	struct entry *next;
	uint64_t key;
	char note[40];
};

struct bucket {
	long length;
	struct entry *first;
};

static struct bucket *bucket_of(struct bucket *buckets, uint64_t key)
{
	return &buckets[next_random(&key) % BUCKETS];
}

__attribute__((noinline)) static long look_up(struct bucket *buckets, uint64_t key)
{
	const struct bucket *bucket = bucket_of(buckets, key);

	for (const struct entry *entry = bucket->first; entry; entry = entry->next)
		if (entry->key == key)
			return entry->value;
	return 0;
}

int main(int argc, char **argv)
{
	long steps = (long)(5e6 * (argc > 1 ? strtod(argv[1], NULL) : 1));
	struct bucket *buckets = calloc(BUCKETS, sizeof(*buckets));
	struct entry *entries = calloc(ENTRIES, sizeof(*entries));
	uint64_t state = 1;

	if (!buckets || !entries)
		err(1, "table");
	for (long i = 0; i < ENTRIES; i++) {
		struct bucket *bucket = bucket_of(buckets, i);

		entries[i] = (struct entry){ .value = i, .next = bucket->first, .key = i };
		bucket->first = &entries[i];
		bucket->length++;
	}
	while (steps--)
		state += look_up(buckets, next_random(&state) % ENTRIES);
	printf("%lu\n", (unsigned long)state);
	free(entries);
	free(buckets);
	return 0;
}
