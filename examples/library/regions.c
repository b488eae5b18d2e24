/* Counts two nested regions and prints their totals. `pmukit stat` shows them too. */
#include <inttypes.h>
#include <pmukit/regions.h>
#include <stdio.h>
#include <stdlib.h>

#define BYTES (16 << 20)

static void check(struct pmukit_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", pmukit_error_message(error));
		exit(1);
	}
}

static void print_total(const struct pmukit_region_total *total)
{
	const struct pmukit_region_value *event;

	printf("%s, calls: %" PRIu64 "\n", total->path, total->calls);
	for (size_t i = 0; (event = pmukit_region_event(total, i)); i++) {
		if (event->reason)
			printf("  %s: %s\n", event->name, event->reason);
		else
			printf("  %s: %" PRIu64 "\n", event->name, event->count);
	}
}

int main(void)
{
	static volatile char memory[BYTES];
	const struct pmukit_region_total *total;
	struct pmukit_regions_totals *totals;
	struct pmukit_regions *regions;

	check(pmukit_regions_open(NULL, &regions));
	check(pmukit_region_begin(regions, "work"));
	for (int pass = 0; pass < 3; pass++) {
		check(pmukit_region_begin(regions, "fill"));
		for (size_t i = 0; i < BYTES; i += 64)
			memory[i]++;
		check(pmukit_region_end(regions, "fill"));
	}
	check(pmukit_region_end(regions, "work"));

	check(pmukit_regions_read(regions, &totals));
	for (size_t i = 0; (total = pmukit_regions_total(totals, i)); i++)
		print_total(total);
	pmukit_regions_totals_free(totals);
	pmukit_regions_free(regions);
	return 0;
}
