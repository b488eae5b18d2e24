/*
 * Data addresses without a PMU. A timer interrupt tends to land just after a stalled access, so the
 * instruction before the sampled one, with the sampled registers, gives the address. It never
 * guesses.
 */
#pragma once

#include "profile/analysis.h"

struct recovery;

/* Recordings hold these numbers: only add to them. */
enum recovery_outcome {
	RECOVERED_EXACT,
	RECOVERED_BASE, /* The index was overwritten: `address` is in the object, not at the datum.
	                 */
	RECOVERED_NO_ACCESS, /* The previous instruction is known, and touches no data. */
	RECOVERED_UNKNOWN,
};

#define NO_REGISTER (-1)
#define UNREADABLE_CODE "the code cannot be read"

struct recovered_access {
	enum recovery_outcome outcome;
	const char *why_unknown; /* A short static phrase, for a tally of causes. */

	uint64_t address; /* For the first two outcomes. */

	/* The rest is set if `size` is, as it also is where the instruction overwrote its address.
	 */
	uint64_t instruction; /* The address of the one that made the access. */
	unsigned run_bytes;   /* This much code must have run straight into it. */
	unsigned size;
	bool reads, writes, is_locked;
	/* The operand was base + index * scale + displacement. The base is a DWARF register number.
	 */
	int base_register;
	bool has_index;
	unsigned scale;
	int64_t displacement;
};

/* Whether the event's samples hold what recovery needs: x86-64 user registers. */
bool recovery_applies(const struct recording_header *header, const struct recorded_event *event);

MUST_CHECK struct pmukit_error *recovery_create(struct analysis *analysis,
                                                struct recovery **recovery);
void recovery_free(struct recovery *recovery);
DEFINE_AUTO_POINTER(recovery_free, struct recovery)

/* Decodes once for each distinct sampled address. Fails only for want of memory. */
MUST_CHECK struct pmukit_error *recover_access(struct recovery *recovery,
                                               const struct task_view *task,
                                               const struct sample *sample,
                                               struct recovered_access *access);

/* Fills the operand's size and shape from the instruction at exactly `ip`, where that can be done.
 */
MUST_CHECK struct pmukit_error *describe_access_at(struct recovery *recovery,
                                                   const struct task_view *task, uint64_t ip,
                                                   struct recovered_access *access);

struct distance_vector VECTOR_OF(int64_t);

/* Appends how far from the access at `ip` lie the others that nearby code makes with its registers.
 */
MUST_CHECK struct pmukit_error *find_companion_accesses(struct recovery *recovery,
                                                        const struct mapping *mapping, uint64_t ip,
                                                        struct distance_vector *distances);

#define CALL_CONSTANTS 3

/* What a function does with the pointer that one of its calls gives it. */
struct call_result {
	bool is_returned;
	bool is_advanced;                   /* It is returned with an offset, as past a header. */
	bool is_used;                       /* The function itself reads or writes through it. */
	bool is_kept;                       /* It is stored somewhere other than the stack. */
	uint64_t constants[CALL_CONSTANTS]; /* The call's first arguments, where they are fixed;
	                                       else 0. */
};

/* All of it stays zero if the code cannot be followed. */
MUST_CHECK struct pmukit_error *follow_call_result(struct recovery *recovery,
                                                   const struct mapping *mapping,
                                                   uint64_t return_address,
                                                   struct call_result *result);
