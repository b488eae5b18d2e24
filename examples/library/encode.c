/* Finds a CPU's events by a part of their name, and prints what perf_event_open() would get. */
#include <linux/perf_event.h>
#include <pmukit/pmukit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(struct pmukit_error *error)
{
	if (error) {
		fprintf(stderr, "%s\n", pmukit_error_message(error));
		exit(2);
	}
}

int main(int argc, char **argv)
{
	struct pmukit_machine_options options = { .size = sizeof(options),
		                                  .cpu = argc > 1 ? argv[1] : "power8" };
	const struct pmukit_catalog_entry *entry;
	struct pmukit_machine *machine;
	struct pmukit_catalog *catalog;

	check(pmukit_machine_open(&options, &machine));
	check(pmukit_catalog_events(machine, &catalog));
	for (size_t i = 0; (entry = pmukit_catalog_entry_at(catalog, i)); i++) {
		struct pmukit_events *events;
		struct perf_event_attr attr;

		if (!strstr(entry->name, argc > 2 ? argv[2] : "MRK_GRP"))
			continue;
		check(pmukit_events_parse(machine, entry->name, &events));
		check(pmukit_events_attr(events, 0, &attr, sizeof(attr)));
		printf("%s: type %u, config %#llx\n", entry->name, attr.type,
		       (unsigned long long)attr.config);
		pmukit_events_free(events);
	}
	pmukit_catalog_free(catalog);
	pmukit_machine_free(machine);
	return 0;
}
