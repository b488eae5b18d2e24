/*
 * Stands a software event in for the cycle counter. DOCTOR_PMU picks the driver: "full" samples up
 * to precise level 2, "counting" cannot sample, "silent" opens and never counts, "none" is absent.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int stand_in(struct perf_event_attr *attr)
{
	const char *driver = getenv("DOCTOR_PMU");

	if (!driver || attr->type != PERF_TYPE_HARDWARE)
		return 0;
	if (strcmp(driver, "none") == 0)
		return ENOENT;
	if (attr->precise_ip > 2 || (attr->sample_period && strcmp(driver, "counting") == 0))
		return EOPNOTSUPP;
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config =
		strcmp(driver, "silent") == 0 ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_CPU_CLOCK;
	attr->precise_ip = 0;
	return 0;
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	va_list arguments;
	long rest[5];

	va_start(arguments, number);
	void *first = va_arg(arguments, void *);

	for (int i = 0; i < 5; i++)
		rest[i] = va_arg(arguments, long);
	va_end(arguments);

	int refusal = number == SYS_perf_event_open ? stand_in(first) : 0;

	if (refusal) {
		errno = refusal;
		return -1;
	}
	return real(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
