/* What a machine's CPU can count, by name. */
#ifndef PMUKIT_CATALOG_H
#define PMUKIT_CATALOG_H

#include <pmukit/machine.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A snapshot of names. It needs the machine to live on. */
struct pmukit_catalog;

/* The library owns it, and later releases may add members at its end. Strings are never NULL. */
struct pmukit_catalog_entry {
	const char *name;
	const char *pmu; /* "" for a metric that is not tied to one. */
	const char *description;
};

/* Every vendor and sysfs event of each PMU. The generic names, such as `cycles`, work everywhere.
 */
PMUKIT_API struct pmukit_error *pmukit_catalog_events(struct pmukit_machine *machine,
                                                      struct pmukit_catalog **catalog);
/* Every metric of the machine's CPU, the portable ones included. */
PMUKIT_API struct pmukit_error *pmukit_catalog_metrics(struct pmukit_machine *machine,
                                                       struct pmukit_catalog **catalog);
/* Every CPU model that a machine's options can name. The description is its architecture. */
PMUKIT_API struct pmukit_error *pmukit_catalog_cpus(struct pmukit_machine *machine,
                                                    struct pmukit_catalog **catalog);
/* Accepts NULL. */
PMUKIT_API void pmukit_catalog_free(struct pmukit_catalog *catalog);

/* NULL past the last one. */
PMUKIT_API const struct pmukit_catalog_entry *
pmukit_catalog_entry_at(const struct pmukit_catalog *catalog, size_t index);

#ifdef __cplusplus
}
#endif

#endif
