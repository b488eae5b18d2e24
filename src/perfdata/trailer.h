/*
 * Bytes of pmukit's own after the end of a recording, which is otherwise unchanged. perf never
 *looks past the features of a file. In a stream it reads on, so the bytes are packed in BUILD_ID
 *records that have no CPU mode, which it passes over:
 *
 *	record { header, pid -1, 24 zeros, "[pmukit]" padded to 12, up to TRAILER_CHUNK bytes } ...
 *	record { the same start, u64 offset of the first, u64 size of the bytes, "PMUKTAIL" }
 *
 * The headers are in the recording's byte order, and the last record's numbers little-endian.
 */
#pragma once

#include "base/text.h"
#include "perfdata/recording.h"

#define MAX_TRAILER_SIZE (256 << 20)

/* Writes the recording's own bytes, without the trailer that it may have. */
MUST_CHECK struct pmukit_error *recording_copy(const struct recording *recording, int fd,
                                               const char *name);
/* For a descriptor that stands at the end of those bytes. */
MUST_CHECK struct pmukit_error *trailer_write(const struct recording *recording,
                                              const struct text *contents, int fd,
                                              const char *name);
