/* Usage: regions read|any|unnamed TURNS. Prints "PATH DIRECT_CALLS STATUS INSTRUCTIONS" for each
 * region. */
#include <inttypes.h>
#include <pmukit/regions.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(struct pmukit_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", pmukit_error_message(error));
		exit(1);
	}
}

/* Two instructions a turn. */
static __attribute__((noinline)) void count_loop(struct pmukit_regions *regions, const char *name,
                                                 uint64_t turns)
{
	check(pmukit_region_begin(regions, name));
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
	check(pmukit_region_end(regions, name));
}

int main(int argc, char **argv)
{
	struct pmukit_regions_options options = { .size = sizeof(options),
		                                  .events = "instructions:u,cycles:u,task-clock" };
	const struct pmukit_region_total *total;
	struct pmukit_regions_totals *totals;
	struct pmukit_regions *regions;

	if (argc != 3)
		return 2;
	if (!strcmp(argv[1], "read"))
		options.flags = PMUKIT_REGIONS_FORCE_READ;
	if (!strcmp(argv[1], "unnamed"))
		options.events = NULL;
	check(pmukit_regions_open(&options, &regions));
	/* The first call also binds the library's functions. */
	count_loop(regions, "first", 1);
	count_loop(regions, "short", 1000);
	count_loop(regions, "long", 1000 + strtoull(argv[2], NULL, 10));
	check(pmukit_regions_read(regions, &totals));
	for (size_t i = 0; (total = pmukit_regions_total(totals, i)); i++) {
		const struct pmukit_region_value *count = pmukit_region_event(total, 0);

		printf("%s %" PRIu64 " %d %" PRIu64 "\n", total->path, total->direct_calls,
		       count->status, count->count);
	}
	pmukit_regions_totals_free(totals);
	pmukit_regions_free(regions);
	return 0;
}
