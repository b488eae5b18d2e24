#include "machine/tsc.h"

#include "base/scan.h"
#include <math.h>
#include <string.h>

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static void read_leaves(struct tsc_leaves *leaves)
{
	unsigned unused;

	__get_cpuid(0x15, &leaves->denominator, &leaves->numerator, &leaves->crystal_hertz,
	            &unused);
	__get_cpuid(0x16, &leaves->base_megahertz, &unused, &unused, &unused);
}
#else
static void read_leaves(struct tsc_leaves *leaves)
{
	*leaves = (struct tsc_leaves){ 0 };
}
#endif

double tsc_frequency_of(const struct tsc_leaves *leaves)
{
	if (!leaves->denominator || !leaves->numerator)
		return NAN;
	if (leaves->crystal_hertz)
		return (double)leaves->crystal_hertz * leaves->numerator / leaves->denominator;
	/* As Linux has it, the counter of a CPU that omits its crystal runs at the base frequency.
	 */
	return leaves->base_megahertz ? (leaves->base_megahertz & 0xffff) * 1e6 : NAN;
}

/* Until Ice Lake, Intel ended a CPU's name with it: "... CPU E5-2699 v4 @ 2.20GHz". */
static double frequency_in_name(const char *name)
{
	const char *rate = strstr(name, "@ "), *unit = "";
	double gigahertz = rate ? scan_double(rate + 2, &unit) : 0;

	return gigahertz > 0 && skip_prefix(unit, "GHz") ? gigahertz * 1e9 : NAN;
}

struct pmukit_error *machine_tsc_frequency(struct machine *machine, double *hertz)
{
	const struct cpu_identity *identity;
	struct tsc_leaves leaves = { 0 };

	TRY(machine_identity(machine, &identity));
	*hertz = frequency_in_name(identity->description);
	if (isnan(*hertz) && machine_is_live(machine)) {
		read_leaves(&leaves);
		*hertz = tsc_frequency_of(&leaves);
	}
	return NULL;
}
