#include "compare/pinning.h"

#include "base/file.h"
#include "base/scan.h"
#include "machine/cpu_list.h"
#include <errno.h>
#include <sched.h>

/* The kernel counts idle time in hundredths of a second. */
#define WATCH_MICROSECONDS 100000
#define IDLE_FIELD 4

struct cpu_mask {
	cpu_set_t parts[MAX_CPUS / CPU_SETSIZE];
};

static struct pmukit_error *add_idle_ticks(int64_t ticks[MAX_CPUS], int sign)
{
	AUTO_POINTER(fclose) FILE *file = fopen("/proc/stat", "re");
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	if (!file)
		return error_system(errno, "--pin: cannot open /proc/stat");
	while (getline(&line, &size, file) > 0 && skip_prefix(line, "cpu")) {
		char *at = line + strlen("cpu");
		unsigned long cpu = ascii_is_digit(*at) ? strtoul(at, &at, 10) : MAX_CPUS;
		int64_t idle = 0;

		for (int field = 0; field < IDLE_FIELD; field++)
			idle = strtoll(at, &at, 10);
		if (cpu < MAX_CPUS)
			ticks[cpu] += sign * idle;
	}
	return NULL;
}

static struct pmukit_error *choose_idlest(const struct cpu_mask *allowed, struct cpu_mask *chosen)
{
	AUTO_FREE int64_t *ticks = calloc(MAX_CPUS, sizeof(*ticks));
	int best = -1;

	TRY_ALLOC(ticks);
	TRY(add_idle_ticks(ticks, -1));
	usleep(WATCH_MICROSECONDS);
	TRY(add_idle_ticks(ticks, 1));
	/* The last of equals: the first tends to take the interrupts. */
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(*allowed), allowed->parts) &&
		    (best < 0 || ticks[cpu] >= ticks[best]))
			best = cpu;
	CPU_SET_S(best, sizeof(*chosen), chosen->parts);
	return NULL;
}

struct pmukit_error *pin_to_cpus(const char *list)
{
	AUTO_ARENA struct arena arena = { 0 };
	struct cpu_mask allowed = { 0 }, chosen = { 0 };
	struct cpu_list cpus;

	TRY(cpu_list_parse(list, &arena, &cpus));
	if (sched_getaffinity(0, sizeof(allowed), allowed.parts))
		return error_system(errno, "--pin: cannot learn which CPUs are allowed");
	vector_for_each(cpu, &cpus) {
		if (!CPU_ISSET_S(*cpu, sizeof(allowed), allowed.parts))
			return error_new(PMUKIT_INVALID,
			                 "--pin: CPU %d is offline, or not allowed to this process",
			                 *cpu);
		CPU_SET_S(*cpu, sizeof(chosen), chosen.parts);
	}
	if (!cpus.count)
		TRY(choose_idlest(&allowed, &chosen));
	return sched_setaffinity(0, sizeof(chosen), chosen.parts)
	               ? error_system(errno, "--pin: cannot move to the CPUs")
	               : NULL;
}
