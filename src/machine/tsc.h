/* The rate of x86's time stamp counter. */
#pragma once

#include "machine/machine.h"

/* In hertz; NAN if the machine does not say. */
MUST_CHECK struct pmukit_error *machine_tsc_frequency(struct machine *machine, double *hertz);

/* CPUID leaf 0x15, and EAX of leaf 0x16. Zero is a number that the CPU does not give. */
struct tsc_leaves {
	unsigned denominator, numerator, crystal_hertz;
	unsigned base_megahertz;
};

double tsc_frequency_of(const struct tsc_leaves *leaves);
