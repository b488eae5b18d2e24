/*
 * Reading perf.data. Whatever the file is (a pipe, compressed, of the other byte order), its
 * records arrive as windows: buffers of whole records in this host's byte order, with AUX payloads
 * taken out. Only tracepoint data, copied user stacks and the bodies of records that records.h does
 * not decode keep the file's order.
 *
 * One thread reads windows. Others may decode the ones already read at the same time.
 */
#pragma once

#include "base/notice.h"
#include "machine/arch.h"
#include "perfdata/format.h"

struct recording;

#define MAX_BUILD_ID 20
#define MAX_RECORDED_EVENTS 16384

struct build_id {
	uint8_t size; /* 0 if there is none. */
	uint8_t bytes[MAX_BUILD_ID];
};

/* A file or a piece of shared memory, as the kernel numbers it. All 0 if that is not known. */
struct inode_id {
	uint32_t major, minor;
	uint64_t number;
	uint64_t generation; /* 0 for what was mapped before the recording began. */
};

struct recorded_event {
	uint32_t index;
	const char *name; /* As the file names it; NULL if it does not. */
	struct perf_event_attr attr;
	uint32_t leader; /* The index of its group's leader; its own if it has none. */
	const struct sample_layout *layout;
};

struct recorded_file {
	const char *path;
	struct build_id build_id;
	uint8_t cpumode;
};

struct recorded_pmu {
	const char *name;
	uint32_t type;
};

/* Strings are "" and numbers 0 where the file does not say. */
struct recording_header {
	const char *path;           /* "-" for standard input. */
	const char *given_path;     /* The same, or the folder that holds it. */
	const char *kallsyms;       /* The copy that `perf record --kcore` saves; otherwise NULL. */
	struct string_vector parts; /* The further files of `perf record --threads`. */
	uint64_t file_size;         /* 0 if it is not known, as for a pipe. */
	bool big_endian;
	bool is_pipe_format;
	enum arch arch;
	const char *machine; /* As uname gives it: "x86_64", "ppc64le". */
	const char *hostname, *os_release, *recorder_version;
	const char *cpu_description;
	const char *cpu_id; /* As platform_open() takes it: "GenuineIntel-6-3D-4", "0x004d0200". */
	unsigned cpus_online;
	unsigned cache_line_size;
	struct string_vector command_line;
	VECTOR(struct recorded_event *) events; /* Fixed once the recording is open. */
	VECTOR(struct recorded_file) files;
	bool is_fixed; /* If not, as in a pipe or an unfinished file, any window may add files. */
	VECTOR(struct recorded_pmu) pmus;
	const uint8_t *tracing_data;
	size_t tracing_data_size;
	const uint8_t *trailer; /* See trailer.h. NULL if there is none. */
	size_t trailer_size;
};

/* A record that is not a sample. */
struct window_mark {
	uint32_t position;
	uint32_t type;
};

struct window {
	uint8_t *bytes; /* Records of a size that is a multiple of 8 lie aligned; others may not. */
	size_t size;
	size_t capacity;    /* Of `bytes`; 0 if recording_read() did not allocate them. */
	const char *source; /* The name of its file. */
	uint64_t offset;    /* In the file; of the last compressed block, if `was_compressed`. */
	bool was_compressed;
	size_t sample_count;
	VECTOR(struct window_mark) marks; /* In order. FINISHED_ROUND is among them. */
	bool can_reload;                  /* The bytes are the file's own, and it can seek. */
};

#define RECORD_TYPE_LIMIT 128

/* What has been read so far. */
struct recording_totals {
	uint64_t records[RECORD_TYPE_LIMIT]; /* By type, those that windows leave out included. */
	uint64_t bytes_read;
	uint64_t lost_samples;
	uint64_t aux_bytes;
	/* Lines for the user: a cut file and its offset, skipped AUX data, losses, throttling. */
	struct notices notices; /* Complete once the last window is read. */
};

/* `path` may also be a folder from `perf record --threads` or --kcore. */
MUST_CHECK struct pmukit_error *recording_open(const char *path, struct recording **recording);
void recording_free(struct recording *recording);
DEFINE_AUTO_POINTER(recording_free, struct recording)

const struct recording_header *recording_header(const struct recording *recording);
const struct recording_totals *recording_totals(const struct recording *recording);
/* Those of the totals, to add to. */
struct notices *recording_notices(struct recording *recording);

/* Waits up to that long for a pipe. False if recording_read() would have to wait longer. */
bool recording_wait(struct recording *recording, int timeout_ms);
/*
 * Fills a zeroed window, or reuses the memory of one filled before. Its size is 0 at the end. From
 * a pipe it returns what has arrived rather than wait for a full window.
 */
MUST_CHECK struct pmukit_error *recording_read(struct recording *recording, struct window *window);
void window_free(struct window *window);

/* Reads a window's `size` bytes again into `bytes`, and checks their framing. From any thread. */
MUST_CHECK struct pmukit_error *recording_reload(const struct recording *recording,
                                                 const struct window *window, uint8_t *bytes);

/* "SAMPLE", "MMAP2" and so on; NULL for an unknown type. */
const char *record_type_name(uint32_t type);
