/* What a sample at one address says: worked out once, then applied to each sample's registers. */
#pragma once

#include "recovery/recovery.h"
#include "recovery/x86_function.h"
#include "recovery/x86_values.h"

struct x86_site {
	enum recovery_outcome outcome; /* At best: the registers may yet rule out a base. */
	const char *why_unknown;
	uint64_t sampled, instruction; /* In the binary's own addresses. */
	unsigned run_bytes;
	struct x86_access access;
	x86_value base, index; /* X86_ZERO for one that is absent or lost. */
	x86_value registers[X86_REGISTERS];
	struct x86_deductions deductions;
};

/* Free the site even if this fails. */
MUST_CHECK struct pmukit_error *
x86_site_plan(struct x86_site *site, const struct x86_function *function, uint64_t address);
void x86_site_free(struct x86_site *site);

void x86_site_apply(const struct x86_site *site, uint64_t ip,
                    const uint64_t registers[X86_REGISTERS], struct recovered_access *access);
/* Fills the operand's size and shape. */
void x86_describe_access(const struct x86_access *operand, struct recovered_access *access);
MUST_CHECK struct pmukit_error *x86_find_companions(const struct x86_function *function,
                                                    uint64_t address,
                                                    struct distance_vector *distances);
