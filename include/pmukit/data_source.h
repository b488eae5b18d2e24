/* Where a sampled load or store was served from. */
#ifndef PMUKIT_DATA_SOURCE_H
#define PMUKIT_DATA_SOURCE_H

#include <pmukit/machine.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pmukit_data_source_flag {
	PMUKIT_DATA_KNOWN = 1 << 0, /* Some field says something. */
	PMUKIT_DATA_LOAD = 1 << 1,
	PMUKIT_DATA_STORE = 1 << 2,
	PMUKIT_DATA_LOCKED = 1 << 3,
	PMUKIT_DATA_HITM = 1 << 4,         /* Another core's cache held the line modified. */
	PMUKIT_DATA_ON_CHIP = 1 << 5,      /* Another core's cache on the same chip. */
	PMUKIT_DATA_OTHER_SOCKET = 1 << 6, /* Or further. */
};

/*
 * The library allocates it, and later releases may add members at its end. The labels are for
 * people, and "N/A" where the value does not say.
 */
struct pmukit_data_source {
	unsigned flags;
	const char *operation, *level, *snoop, *tlb, *lock;
};

/* Decodes a PERF_SAMPLE_DATA_SRC value as the machine's CPU means it. */
PMUKIT_API struct pmukit_error *pmukit_data_source_decode(struct pmukit_machine *machine,
                                                          uint64_t value,
                                                          struct pmukit_data_source **source);
/* Accepts NULL. */
PMUKIT_API void pmukit_data_source_free(struct pmukit_data_source *source);

#ifdef __cplusplus
}
#endif

#endif
