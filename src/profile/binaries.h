/* The binaries that a recording maps, for perf's buildid-list and archive. */
#pragma once

#include "profile/analysis.h"

struct binary_vector VECTOR_OF(struct binary *);

/* Goes through the recording. With `only_sampled`, those in a sample's address or stack. */
MUST_CHECK struct pmukit_error *list_binaries(struct analysis *analysis, bool only_sampled,
                                              struct binary_vector *binaries);
/* Runs tar, to make what can be unpacked in another machine's ~/.debug. Adds to `*count`. */
MUST_CHECK struct pmukit_error *archive_binaries(struct analysis *analysis,
                                                 const struct binary_vector *binaries, int fd,
                                                 size_t *count);
