/* What the parts of the reader share. */
#pragma once

#include "base/cursor.h"
#include "base/intern.h"
#include "base/text.h"
#include "perfdata/input.h"
#include "perfdata/records.h"
#include "perfdata/thread_counts.h"
#include <inttypes.h>

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define WORD sizeof(uint64_t)
#define RECORD_HEADER_SIZE sizeof(struct perf_event_header)

#define MAX_NAME_LENGTH 4096 /* The kernel writes no longer path. */
#define MAX_IDS (1 << 23)
#define MAX_SECTION_SIZE (256 << 20)

/* Newer than some distributions' headers. */
#define READ_FORMAT_LOST BIT(4)
#define BRANCH_HARDWARE_INDEX BIT(17)
#define BRANCH_COUNTERS BIT(19)
#define MMAP_HAS_BUILD_ID (1 << 14) /* In header.misc. */

/* Where an event's fields are, in bytes. 0 means that it has no such field. */
struct sample_layout {
	/* From the start of a sample. */
	uint8_t ip, task, time, address, id, cpu, period;
	uint8_t fixed_size;
	uint64_t more; /* The PERF_SAMPLE_* bits of the fields that follow the fixed ones. */
	uint64_t default_period;
	uint16_t user_register_bytes, interrupt_register_bytes;
	/* Under PERF_SAMPLE_READ, in words: the times, and from one value to its id and the next.
	 */
	uint8_t read_times, read_id, read_stride;
	/* Back from the end of any other record of the kernel's. */
	uint8_t trailer_size, trailer_task, trailer_time, trailer_id, trailer_cpu;
};

struct id_slot {
	uint64_t id;
	struct recorded_event *event; /* NULL if the slot is free. */
};

/* A part of the file that describes it, held in memory. */
struct section {
	const uint8_t *bytes;
	size_t size;
	uint64_t offset;
};

struct recording {
	struct recording_header header;
	struct recording_totals totals;
	struct arena arena;
	bool swap;
	bool is_open; /* From here on, other threads rely on the events and their ids. */

	VECTOR(struct id_slot) ids; /* Until `id_slots` is built from them. */
	struct id_slot *id_slots;
	unsigned id_shift;
	uint8_t sample_id, trailer_id; /* As in the layouts; 0 if there is only one event. */
	struct section features[FEATURE_PMU_CAPABILITIES + 1];
	VECTOR(struct section) event_types, event_updates;
	struct text piped_tracing_data;
	struct section thread_map;     /* Of a pipe. */
	bool has_counts, gives_counts; /* See counts.h. */
	uint64_t
		unmarked_event; /* The offset of one whose samples could not be told apart, or 0. */

	struct input input;
	struct inflater inflater;
	bool is_unfinished; /* The header does not say where the data ends. */
	bool is_cut;        /* The file ends before its data does. */
	bool at_end, has_warned;
	size_t parts_opened;
	uint64_t text_bytes, first_text_offset; /* What else was written to a pipe. */
	uint64_t earlier_bytes;                 /* In the files before this one. */
	uint64_t inflated_cost; /* Of the records that were compressed: see windows.c. */

	bool is_verbatim;            /* See recording_open_verbatim(). */
	struct text leading_records; /* Then: those of a pipe's that no window or feature has. */

	struct thread_counts thread_counts;
	bool rewrites_samples;
	struct intern_table counters; /* Those that samples read, by id and thread. */
	VECTOR(uint64_t) last_values; /* By counter. */
	uint64_t backward_reads, lost_records, reported_lost_samples;
};

static inline struct cursor recording_cursor(const struct recording *recording, const void *bytes,
                                             size_t size)
{
	return cursor_over(bytes, size, recording->swap);
}

/* Where in the file a byte of the window comes from, as nearly as that can be said. */
static inline uint64_t window_offset(const struct window *window, size_t position)
{
	return window->offset + (window->was_compressed ? 0 : position);
}

static inline uint64_t word_at(const uint8_t *bytes)
{
	return *(const unaligned_u64 *)bytes;
}

static inline size_t id_hash(const struct recording *recording, uint64_t id)
{
	return id * HASH_MULTIPLIER >> recording->id_shift;
}

static inline struct id_slot *id_slot(const struct recording *recording, uint64_t id)
{
	size_t i = id_hash(recording, id);

	while (recording->id_slots[i].event && recording->id_slots[i].id != id)
		i = (i + 1) & (UINT64_MAX >> recording->id_shift);
	return &recording->id_slots[i];
}

/* NULL if there is none. What the recorder makes up has id 0, and is laid out as the first's. */
static inline struct recorded_event *event_by_id(const struct recording *recording, uint64_t id)
{
	struct recorded_event *event = id_slot(recording, id)->event;

	if (!event && (!id || recording->header.events.count == 1))
		return recording->header.events.items[0];
	return event;
}

/* recording.c. Errors read "<path>: at offset <offset>: <message>". */
ERROR_RESULT PRINTF_LIKE(4, 5) struct pmukit_error *error_at(const struct recording *recording,
                                                             enum pmukit_cause cause,
                                                             uint64_t offset, const char *format,
                                                             ...);
ERROR_RESULT struct pmukit_error *error_in_record(const struct window *window,
                                                  const uint8_t *record, const char *fault);
/* The error does not say where the name is. */
MUST_CHECK struct pmukit_error *check_name_length(const char *name);
ERROR_RESULT struct pmukit_error *error_wrap_at(const struct recording *recording, uint64_t offset,
                                                struct pmukit_error *inner);
MUST_CHECK struct pmukit_error *warn_of_gaps(struct recording *recording);
/* For a copy, in this host's byte order: it keeps every feature, and changes no sample. */
MUST_CHECK struct pmukit_error *recording_open_verbatim(const char *path,
                                                        struct recording **recording);

/* thread_counts.c. The body of the PERF_RECORD_READ is still in the file's byte order. */
MUST_CHECK struct pmukit_error *keep_thread_count(struct recording *recording,
                                                  const uint8_t *record);

/* folder.c */
MUST_CHECK struct pmukit_error *find_files(struct recording *recording, const char *path);
MUST_CHECK struct pmukit_error *open_next_part(struct recording *recording);

/* trailer.c. The input then ends before it. */
MUST_CHECK struct pmukit_error *read_trailer(struct recording *recording);

/* file_header.c */
MUST_CHECK struct pmukit_error *read_file_header(struct recording *recording);

/* events.c. `attr` and `ids` are in the file's byte order. */
MUST_CHECK struct pmukit_error *add_event(struct recording *recording, struct section attr,
                                          struct section ids);
MUST_CHECK struct pmukit_error *index_events(struct recording *recording);

/* features.c */
bool feature_is_used(const struct recording *recording, uint64_t feature);
MUST_CHECK struct pmukit_error *apply_features(struct recording *recording);
MUST_CHECK struct pmukit_error *apply_feature(struct recording *recording, size_t feature);
/* The text in a field of `size` bytes. NULL only if memory ran out. */
char *take_text(struct recording *recording, struct cursor *cursor, size_t size);
/* From after the record's header. */
MUST_CHECK struct pmukit_error *read_build_id(struct recording *recording, uint16_t misc,
                                              struct cursor *cursor);

/* user_records.c */
/* Names the events by the records that came before they were known. */
MUST_CHECK struct pmukit_error *apply_kept_names(struct recording *recording);
MUST_CHECK struct pmukit_error *add_event_type(struct recording *recording, struct section type);
/* Takes in what a record of the recorder's says about the recording. */
MUST_CHECK struct pmukit_error *apply_user_record(struct recording *recording, uint32_t type,
                                                  struct section record);

/* windows.c */
/* Steps over text at the start of the input's buffer, until `is_over` says so of the next 8 bytes.
 */
MUST_CHECK struct pmukit_error *
skip_text(struct recording *recording, bool (*is_over)(const struct recording *, const uint8_t *),
          size_t limit);
MUST_CHECK struct pmukit_error *read_pipe_header(struct recording *recording);

/* rewrite.c. The record's header is already in this host's order. */
MUST_CHECK struct pmukit_error *rewrite_sample(struct recording *recording,
                                               const struct window *window, uint8_t *record);
void swap_kernel_record(const struct recording *recording, uint8_t *record);
/* `widths` has a digit for each field in turn: its size in bytes. Stops at `end`. */
void swap_fields(uint8_t *at, const uint8_t *end, const char *widths);

/* samples.c. `swap` says that the body is still in the other byte order. */
const struct recorded_event *sample_event(const struct recording *recording, const uint8_t *record,
                                          bool swap);
const struct recorded_event *trailer_event(const struct recording *recording, const uint8_t *record,
                                           bool swap);
