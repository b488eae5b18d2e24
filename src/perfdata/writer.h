/*
 * Writing perf.data, as a file or as a stream. Nothing is held back in memory, and a file's header
 * gives no data size until the end, so one that was cut short is read as far as it goes.
 */
#pragma once

#include "perfdata/writer_bytes.h"

struct written_event {
	const char *name;
	struct perf_event_attr attr;
	size_t group_size;    /* For a leader, itself included; 0 for the other members. */
	VECTOR(uint64_t) ids; /* The kernel's, one for each descriptor. */
};

struct written_events VECTOR_OF(struct written_event);

/* Set the first four members and zero the rest. The descriptor stays the caller's. */
struct writer {
	int fd;           /* While it is -1, only build ids are kept. */
	const char *name; /* For messages. */
	bool is_stream;
	int compression_level; /* 0 for none. */

	uint64_t size; /* Bytes written so far. */
	struct file_header header;
	struct text features[FEATURE_LIMIT];
	struct ZSTD_CCtx_s *compressor;
	uint64_t plain_bytes, compressed_bytes;
};

void writer_free(struct writer *writer);

/* Declares a feature, and returns the buffer for its contents. Call it before writer_start(). */
struct text *writer_feature(struct writer *writer, enum feature feature);
MUST_CHECK struct pmukit_error *writer_start(struct writer *writer,
                                             const struct written_events *events);
/* For a further file, which has the same features and the build ids so far. */
MUST_CHECK struct pmukit_error *writer_start_again(struct writer *writer,
                                                   const struct written_events *events);

/* Whole records of the kernel's types. */
MUST_CHECK struct pmukit_error *writer_add_records(struct writer *writer, const void *records,
                                                   size_t size);
/* Call it before the first record that maps the file. */
MUST_CHECK struct pmukit_error *writer_add_build_id(struct writer *writer,
                                                    const struct recorded_file *file);
/* Tells readers that every ring buffer has been emptied once more. */
MUST_CHECK struct pmukit_error *writer_end_round(struct writer *writer);
MUST_CHECK struct pmukit_error *writer_finish(struct writer *writer);
