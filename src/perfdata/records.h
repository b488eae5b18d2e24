/* The records of a window, decoded. Pointers lead into the window. All of this is thread-safe. */
#pragma once

#include "perfdata/recording.h"
#include <string.h>

/* Old and compressed files leave records unaligned. */
typedef uint64_t unaligned_u64 __attribute__((aligned(1), may_alias));

#define NO_ID (-1)
#define WORDS_PER_BRANCH 3

static inline struct perf_event_header record_header(const uint8_t *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header;
}

/* For a loop over a window: each hop waits for the one before, unless the bytes are on their way.
 */
static inline void prefetch_records(const uint8_t *record)
{
	__builtin_prefetch((void *)((uintptr_t)record + 16 * CACHE_LINE));
	__builtin_prefetch((void *)((uintptr_t)record + 17 * CACHE_LINE));
}

/* A sample with a copied stack is read at both ends. `size` is a guess, from its neighbour. */
static inline void prefetch_large_record(const uint8_t *record, size_t size)
{
	if (size <= 16 * CACHE_LINE)
		return;
	for (size_t at = 0; at < 8 * CACHE_LINE; at += CACHE_LINE)
		__builtin_prefetch((void *)((uintptr_t)record + at));
	__builtin_prefetch((void *)((uintptr_t)record + size - CACHE_LINE));
	__builtin_prefetch((void *)((uintptr_t)record + size));
}

/* Fields that the event does not sample are 0, apart from those that say otherwise. */
struct sample {
	const struct recorded_event *event;
	uint64_t ip, time, address;
	uint64_t period;       /* If not sampled: the attr's fixed period, or 1. */
	int32_t pid, tid, cpu; /* NO_ID if not sampled. */
	uint16_t misc;
	uint8_t cpumode;
	uint8_t register_abi; /* PERF_SAMPLE_REGS_ABI_NONE if `registers` is NULL. */

	uint32_t callchain_size, branch_count;
	const unaligned_u64 *callchain; /* With PERF_CONTEXT_* marks. */
	/* From, to, and flags with `mispred` at bit 0 on any host. */
	const unaligned_u64 *branches;
	uint32_t read_count, raw_size;
	const unaligned_u64 *reads; /* Values under PERF_SAMPLE_READ: see sample_read_value(). */
	const uint8_t *raw;

	const unaligned_u64 *registers; /* The user's, one for each bit of sample_regs_user. */
	const uint8_t *stack;
	uint32_t stack_size; /* The bytes that the kernel really copied. */

	uint16_t instruction_latency;
	uint64_t weight; /* Of a weight struct, its first part. */
	uint64_t data_source, physical_address, cgroup;

	/* These are not set unless the event samples them. */
	uint8_t interrupt_abi;
	const unaligned_u64 *interrupt_registers; /* NULL if the kernel had none. */
	uint64_t data_page_size, code_page_size;
};

/* `record` is a PERF_RECORD_SAMPLE in `window`, which an error's offset comes from. The hot path.
 */
MUST_CHECK struct pmukit_error *sample_decode(const struct recording *recording,
                                              const struct window *window, const uint8_t *record,
                                              struct sample *sample);

/* Where and when a sample was taken. */
struct sample_place {
	uint64_t ip, time, period;
	int32_t pid, tid;
	uint32_t position; /* In the window. */
	uint16_t event;
	uint8_t cpumode;
};

/*
 * Checks and decodes the next samples from `*position` on, which it advances. `*count` is the room
 * in `places`, and becomes the number that were found.
 */
MUST_CHECK struct pmukit_error *decode_sample_places(const struct recording *recording,
                                                     const struct window *window, size_t *position,
                                                     struct sample_place *places, size_t *count);

/*
 * A sample with reads stands for one sample of each event that it read, whose period is how much
 * that counter rose since its last one. Returns false, as perf skips it, if it did not rise.
 */
bool sample_read_value(const struct recording *recording, const struct sample *sample,
                       uint32_t index, const struct recorded_event **event, uint64_t *period);

/* The value of a register by perf's number for it. False if it was not sampled. */
bool sample_register(const struct sample *sample, unsigned number, uint64_t *value);

/* Where and when the kernel wrote a record that is no sample. NO_ID and 0 for what it lacks. */
struct sample_id {
	const struct recorded_event *event;
	uint64_t time;
	int32_t pid, tid, cpu;
};

struct sample_id record_sample_id(const struct recording *recording, const uint8_t *record);

struct context_switch {
	bool is_out;
	bool is_preempted; /* It could have run on. */
	int32_t other_pid,
		other_tid; /* The next or the previous; NO_ID unless CPUs were recorded. */
};

/* For PERF_RECORD_SWITCH and PERF_RECORD_SWITCH_CPU_WIDE. */
struct context_switch context_switch_decode(const uint8_t *record);

struct deferred_chain {
	uint64_t cookie, count;
	const unaligned_u64 *words;
};

MUST_CHECK struct pmukit_error *deferred_chain_decode(const struct window *window,
                                                      const struct window_mark *mark,
                                                      struct deferred_chain *chain);

/* A record that changes a task, an address space or the kernel's symbols. */
struct task_record {
	enum {
		TASK_OTHER, /* Any other record: only `time` is set. */
		TASK_MMAP,  /* MMAP and MMAP2 */
		TASK_COMM,
		TASK_FORK,
		TASK_EXIT,
		TASK_KERNEL_SYMBOL,
		TASK_CGROUP,
	} kind;
	uint64_t time; /* 0 if it has none, as when the recorder made it up. */
	uint16_t misc;
	int32_t pid, tid;
	int32_t parent_pid, parent_tid;
	const char *name; /* A path, a command's name or a symbol's. It ends within the record. */
	uint64_t start, length, file_offset;
	uint64_t cgroup;     /* The id that samples have. */
	uint32_t protection; /* PROT_*; for an old MMAP, from its data flag. */
	uint32_t flags;      /* MAP_*; for a kernel symbol, PERF_RECORD_KSYMBOL_FLAGS_*. */
	struct build_id build_id;
	struct inode_id inode; /* An MMAP2 has either this or a build id. */
};

MUST_CHECK struct pmukit_error *task_record_decode(const struct recording *recording,
                                                   const struct window *window,
                                                   const struct window_mark *mark,
                                                   struct task_record *record);
