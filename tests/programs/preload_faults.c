/*
 * Faults that a test cannot ask of the real kernel. Each variable is a number.
 *
 * FAULT_LINUX: refuses what came after this version; 314 is 3.14.
 * FAULT_ERRNO: refuses every event but task-clock with it.
 * FAULT_NO_GUESTS: refuses events that do not leave guests out, as Apple's PMU does.
 * FAULT_PINNED: pinned events read as end of file.
 * FAULT_PINNED_ONCE: they do so from the first time that one is stopped until one is started.
 * FAULT_LOST: each event's count of lost samples.
 * FAULT_LOCKABLE: refuses buffers of more bytes than this.
 * FAULT_ONE_CPU: opens on this CPU what was meant for any.
 * FAULT_SIGNAL_AT_OPEN, FAULT_SIGNAL_AT_STOP: raises it when an event is opened, or stopped.
 * FAULT_VICTIM: kills this process, and waits for its end, when an event is opened for it.
 *
 * Events that the caller opens for itself, to see what works, set off no signal.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FDS 4096
#define NEWEST_LINUX 9999

static enum {
	OTHER,
	EVENT,
	PINNED_EVENT
} kinds[MAX_FDS];

static int pinned_stops, is_pin_lost;

static long setting(const char *name, long usual)
{
	const char *value = getenv(name);

	return value ? strtol(value, NULL, 10) : usual;
}

static long real_syscall(long number, const long words[6])
{
	long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");

	return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static long fail(int number)
{
	errno = number;
	return -1;
}

/* From perf_event_open(2). */
static long version_needed(const struct perf_event_attr *attr, long flags)
{
	if (attr->read_format & PERF_FORMAT_LOST)
		return 600;
	if (attr->build_id || attr->cgroup || attr->text_poke || attr->ksymbol || attr->bpf_event)
		return 500;
	if (attr->sample_max_stack)
		return 408;
	if (attr->use_clockid)
		return 401;
	if (attr->mmap2 || attr->comm_exec)
		return 316;
	return flags & PERF_FLAG_FD_CLOEXEC ? 314 : 0;
}

static int has_ended(long pid)
{
	char path[64], line[512] = "";

	snprintf(path, sizeof(path), "/proc/%ld/stat", pid);

	FILE *file = fopen(path, "r");
	int ended = !file || !fgets(line, sizeof(line), file) || strstr(line, ") Z ");

	if (file)
		fclose(file);
	return ended;
}

static long open_event(long words[6])
{
	const struct perf_event_attr *attr = (const struct perf_event_attr *)words[0];
	int pid = (int)words[1];

	if (pid)
		raise((int)setting("FAULT_SIGNAL_AT_OPEN", 0));
	if (pid > 0 && pid == setting("FAULT_VICTIM", 0))
		for (kill(pid, SIGKILL); !has_ended(pid);)
			usleep(1000);
	if (version_needed(attr, words[4]) > setting("FAULT_LINUX", NEWEST_LINUX))
		return fail(EINVAL);
	if (setting("FAULT_ERRNO", 0) && attr->config != PERF_COUNT_SW_TASK_CLOCK)
		return fail((int)setting("FAULT_ERRNO", 0));
	if (setting("FAULT_NO_GUESTS", 0) && !attr->exclude_guest)
		return fail(EOPNOTSUPP);
	if ((int)words[2] >= 0)
		words[2] = setting("FAULT_ONE_CPU", words[2]);

	long fd = real_syscall(SYS_perf_event_open, words);

	if (fd >= 0 && fd < MAX_FDS)
		kinds[fd] = attr->pinned ? PINNED_EVENT : EVENT;
	return fd;
}

static unsigned kind_of(int fd)
{
	return fd >= 0 && fd < MAX_FDS ? kinds[fd] : OTHER;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
long syscall(long number, ...)
{
	va_list arguments;
	long words[6];

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	return number == SYS_perf_event_open ? open_event(words) : real_syscall(number, words);
}

int memfd_create(const char *name, unsigned flags)
{
	if (setting("FAULT_LINUX", NEWEST_LINUX) < 317)
		return (int)fail(ENOSYS);
	return (int)real_syscall(SYS_memfd_create, (long[6]){ (long)name, flags });
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);
	long argument = va_arg(arguments, long);
	va_end(arguments);
	if (request == PERF_EVENT_IOC_DISABLE)
		raise((int)setting("FAULT_SIGNAL_AT_STOP", 0));
	if (kind_of(fd) == PINNED_EVENT && setting("FAULT_PINNED_ONCE", 0))
		is_pin_lost = request == PERF_EVENT_IOC_DISABLE && !pinned_stops++;
	return (int)real_syscall(SYS_ioctl, (long[6]){ fd, (long)request, argument });
}

ssize_t read(int fd, void *buffer, size_t size)
{
	if (kind_of(fd) == PINNED_EVENT && (is_pin_lost || setting("FAULT_PINNED", 0)))
		return 0;

	ssize_t length = real_syscall(SYS_read, (long[6]){ fd, (long)buffer, (long)size });

	/* The value, the id, and that count. */
	if (kind_of(fd) != OTHER && length == 3 * sizeof(uint64_t) && getenv("FAULT_LOST"))
		((uint64_t *)buffer)[2] = setting("FAULT_LOST", 0);
	return length;
}

int close(int fd)
{
	if (kind_of(fd) != OTHER)
		kinds[fd] = OTHER;
	return (int)real_syscall(SYS_close, (long[6]){ fd });
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
	void *(*next)(void *, size_t, int, int, int, off64_t) = dlsym(RTLD_NEXT, "mmap64");

	if (kind_of(fd) != OTHER && (long)size > setting("FAULT_LOCKABLE", (long)size)) {
		errno = EPERM;
		return MAP_FAILED;
	}
	return next(address, size, protection, flags, fd, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
