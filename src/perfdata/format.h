/* The layout of perf.data, for its reader and its writer. Numbers are in the recorder's order. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" from a little-endian host. */
#define OLD_FILE_MAGIC "PERFFILE"               /* Before Linux 3.4. */
#define FEATURE_LIMIT 256

/* In either byte order. */
static inline bool starts_with_file_magic(const void *bytes, size_t size)
{
	uint64_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, bytes, sizeof(word));
	return word == FILE_MAGIC || word == __builtin_bswap64(FILE_MAGIC);
}
#define STRING_ALIGNMENT 64 /* perf pads the strings of features to a multiple of this. */

struct file_section {
	uint64_t offset, size;
};

/* A pipe has only `magic` and `size`; records bring the rest. */
#define PIPE_HEADER_SIZE 16

struct file_header {
	uint64_t magic;
	uint64_t size;       /* Of this header. */
	uint64_t entry_size; /* In `attrs`: an attr, then a file_section that holds its ids. */
	struct file_section attrs, data, event_types;
	/* A file_section for each bit that is set follows the data. */
	uint64_t features[FEATURE_LIMIT / 64];
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OS_RELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_CPU_COUNT,
	FEATURE_CPU_DESCRIPTION,
	FEATURE_CPU_ID,
	FEATURE_TOTAL_MEMORY,
	FEATURE_COMMAND_LINE,
	FEATURE_EVENT_DESCRIPTIONS,
	FEATURE_CPU_TOPOLOGY,
	FEATURE_NUMA_TOPOLOGY,
	FEATURE_BRANCH_STACK,
	FEATURE_PMU_MAPPINGS,
	FEATURE_GROUPS,
	FEATURE_AUXTRACE,
	FEATURE_STAT,
	FEATURE_CACHES,
	FEATURE_SAMPLE_TIME,
	FEATURE_MEMORY_TOPOLOGY,
	FEATURE_CLOCK_ID,
	FEATURE_DIRECTORY_FORMAT,
	FEATURE_BPF_PROGRAMS,
	FEATURE_BPF_TYPES,
	FEATURE_COMPRESSED,
	FEATURE_CPU_PMU_CAPABILITIES,
	FEATURE_CLOCK_DATA,
	FEATURE_HYBRID_TOPOLOGY,
	FEATURE_PMU_CAPABILITIES,
};

/* From Linux 6.19: a call chain's mark, which a cookie follows, and the record for that cookie. */
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define RECORD_CALLCHAIN_DEFERRED 22

/* Records that the recorder writes and the kernel does not. They end without a sample id. */
enum user_record_type {
	RECORD_HEADER_ATTR = 64,
	RECORD_HEADER_EVENT_TYPE,
	RECORD_HEADER_TRACING_DATA, /* Its payload follows it, outside header.size. */
	RECORD_HEADER_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_ID_INDEX,
	RECORD_AUXTRACE_INFO,
	RECORD_AUXTRACE, /* Its payload follows it, outside header.size. */
	RECORD_AUXTRACE_ERROR,
	RECORD_THREAD_MAP,
	RECORD_CPU_MAP,
	RECORD_STAT_CONFIG,
	RECORD_STAT,
	RECORD_STAT_ROUND,
	RECORD_EVENT_UPDATE,
	RECORD_TIME_CONV,
	RECORD_HEADER_FEATURE,
	RECORD_COMPRESSED,
	RECORD_FINISHED_INIT,
	RECORD_COMPRESSED2, /* A 64-bit size, that many bytes, and padding. */
};

#define COMPRESSION_ZSTD 1
#define EVENT_UPDATE_NAME 2
#define BUILD_ID_HAS_SIZE (1 << 15) /* In header.misc. */

/* An entry of FEATURE_BUILD_ID, or a RECORD_HEADER_BUILD_ID. A padded path follows. */
struct build_id_record {
	struct perf_event_header header;
	int32_t pid; /* -1 for the host. */
	uint8_t bytes[20];
	uint8_t size;
	uint8_t reserved[3];
};
