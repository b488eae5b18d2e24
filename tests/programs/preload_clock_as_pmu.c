/*
 * Makes hardware events samplable by opening cpu-clock in their place, with at most precise level
 * 1. Like a kernel before 6.0, it refuses PERF_FORMAT_LOST.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
	long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	long words[5];
	va_list arguments;

	va_start(arguments, number);

	void *first = va_arg(arguments, void *);

	for (int i = 0; i < 5; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number != SYS_perf_event_open)
		return next(number, first, words[0], words[1], words[2], words[3], words[4]);

	struct perf_event_attr attr = *(struct perf_event_attr *)first;

	if (attr.read_format & PERF_FORMAT_LOST || attr.precise_ip > 1) {
		errno = attr.precise_ip > 1 ? EOPNOTSUPP : EINVAL;
		return -1;
	}
	if (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_RAW) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.precise_ip = 0;
	}
	return next(number, &attr, words[0], words[1], words[2], words[3]);
}
