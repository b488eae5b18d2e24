/* What DWARF knows: source lines, inlined calls, and how to unwind. One thread at a time. */
#pragma once

#include "perfdata/records.h"
#include "symbol/symbols.h"

struct debug_info;

/* Free it before the store. */
MUST_CHECK struct pmukit_error *debug_info_create(struct symbol_store *store,
                                                  const struct recording_header *header,
                                                  struct debug_info **debug);
void debug_info_free(struct debug_info *debug);
DEFINE_AUTO_POINTER(debug_info_free, struct debug_info)

/* For those who read DWARF themselves, with dwarf_ranges.h. What they get lives as long as `debug`.
 */
struct die_vector;
struct Dwarf_CFI_s;
/* Appends the root of each unit: none if the binary has no DWARF. */
MUST_CHECK struct pmukit_error *debug_units(struct debug_info *debug, struct binary *binary,
                                            struct die_vector *roots);
/* `*frames` is NULL if the binary has no .eh_frame. */
MUST_CHECK struct pmukit_error *debug_eh_frame(struct debug_info *debug, struct binary *binary,
                                               struct Dwarf_CFI_s **frames);

struct source_frame {
	const char *function; /* Demangled as symbols are; NULL if DWARF does not name it. */
	const char *file;     /* The whole path; NULL if it is not known. */
	unsigned line;
};

struct source_frame_vector VECTOR_OF(struct source_frame);

/*
 * Appends the source at a location's address: the innermost inlined function first, then each
 * function that it was inlined into, with the line of that call. Nothing if there is no DWARF.
 * Strings live as long as `debug`.
 */
MUST_CHECK struct pmukit_error *debug_source_frames(struct debug_info *debug, struct binary *binary,
                                                    uint64_t address,
                                                    struct source_frame_vector *frames);
/* The same, but quicker, if only the first frame's file and line will be read. */
MUST_CHECK struct pmukit_error *debug_source_line(struct debug_info *debug, struct binary *binary,
                                                  uint64_t address,
                                                  struct source_frame_vector *frames);

struct address_vector VECTOR_OF(uint64_t);

/* NULL if nothing is mapped there. Otherwise it is also the answer from `*start` to `*end`. */
typedef const struct mapping *mapping_finder(const void *context, uint64_t address, uint64_t *start,
                                             uint64_t *end);

/*
 * Appends the user's stack from a sample's registers and copied stack: the interrupted address,
 * then each return address. An address that a signal interrupted is no return address, so
 * PERF_CONTEXT_USER comes before it. `*whole` says whether it reached the outermost frame.
 */
MUST_CHECK struct pmukit_error *debug_unwind(struct debug_info *debug, const struct sample *sample,
                                             mapping_finder *find, const void *context,
                                             size_t most_frames, struct address_vector *addresses,
                                             bool *whole);
