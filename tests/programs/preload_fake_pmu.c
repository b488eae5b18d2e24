/*
 * Synthetic PMUs, for machines that have none.
 *
 * FAKE_ROOT: a folder that replaces the PMUs in sysfs, and any other file of /sys or /proc that it
 * holds.
 *
 * FAKE_EVENTS: lines of "TYPE CONFIG CPU ERRNO GROUP_ERRNO VALUE ENABLED RUNNING". The first that
 * matches decides; CPU -2 and a CONFIG of all ones match any. Each read adds the numbers again.
 *
 * FAKE_LOG: a file that gets "TYPE CONFIG CPU IN_GROUP" for each attempt to open an event.
 *
 * FAKE_COUNTERS: "LIMIT FREE". A group of more than LIMIT events is refused, and one of more than
 * FREE never runs. If a PMU's open events on one CPU exceed FREE, its groups share the time
 * equally.
 *
 * FAKE_BUSY_FILE: while it exists, nothing runs.
 *
 * With no matching line a software event goes to the kernel, and any other fails with ENOENT.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANY_CPU (-2)
#define ANY_CONFIG ULLONG_MAX
#define MAX_FDS 4096

struct rule {
	unsigned long long type, config, value, enabled, running;
	int cpu, refusal, group_refusal;
};

static struct fake {
	struct rule rule;
	unsigned long long reads;
	int is_open, leader, cpu, pmu, reads_group;
} fakes[MAX_FDS];

static const char *redirect(const char *path, char fake[PATH_MAX])
{
	const char *root = getenv("FAKE_ROOT");

	if (!root || (strncmp(path, "/sys/", 5) != 0 && strncmp(path, "/proc/", 6) != 0))
		return path;
	snprintf(fake, PATH_MAX, "%s%s", root, path);
	return strstr(path, "/event_source") || !faccessat(AT_FDCWD, fake, F_OK, 0) ? fake : path;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
int open(const char *path, int flags, ...)
{
	char fake[PATH_MAX];
	va_list arguments;

	va_start(arguments, flags);
	int mode = flags & O_CREAT ? va_arg(arguments, int) : 0;
	va_end(arguments);
	return openat(AT_FDCWD, redirect(path, fake), flags, mode);
}

int stat(const char *path, struct stat *status)
{
	char fake[PATH_MAX];

	return fstatat(AT_FDCWD, redirect(path, fake), status, 0);
}

int access(const char *path, int mode)
{
	char fake[PATH_MAX];

	return faccessat(AT_FDCWD, redirect(path, fake), mode, 0);
}

DIR *opendir(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? NULL : fdopendir(fd);
}

static long real_syscall(long number, const long words[6])
{
	long (*next)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");

	return next(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

static int is_fake(int fd)
{
	return fd >= 0 && fd < MAX_FDS && fakes[fd].is_open;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;

	va_start(arguments, request);
	long argument = va_arg(arguments, long);
	va_end(arguments);
	if (_IOC_TYPE(request) == _IOC_TYPE(PERF_EVENT_IOC_ENABLE) && is_fake(fd))
		return 0;
	return (int)real_syscall(SYS_ioctl, (long[6]){ fd, (long)request, argument });
}

static int find_rule(const struct perf_event_attr *attr, int cpu, struct rule *rule)
{
	const char *rest = getenv("FAKE_EVENTS");
	int used;

	for (; rest && sscanf(rest, "%llu %llu %d %d %d %llu %llu %llu%n", &rule->type,
	                      &rule->config, &rule->cpu, &rule->refusal, &rule->group_refusal,
	                      &rule->value, &rule->enabled, &rule->running, &used) == 8;
	     rest += used)
		if (rule->type == attr->type &&
		    (rule->config == attr->config || rule->config == ANY_CONFIG) &&
		    (rule->cpu == ANY_CPU || rule->cpu == cpu))
			return 1;
	return 0;
}

struct counters {
	int limit, free;
};

static struct counters read_counters(void)
{
	struct counters counters = { INT_MAX, INT_MAX };
	const char *text = getenv("FAKE_COUNTERS");

	if (text && sscanf(text, "%d %d", &counters.limit, &counters.free) != 2)
		abort();
	return counters;
}

static int group_size(int leader)
{
	int size = 0;

	for (int fd = 0; fd < MAX_FDS; fd++)
		size += fakes[fd].is_open && fakes[fd].leader == leader;
	return size;
}

static int pmu_of(const struct perf_event_attr *attr)
{
	if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
		return (int)attr->type;
	return attr->config >> 32 ? (int)(attr->config >> 32) : PERF_TYPE_RAW;
}

static int open_fake(const struct rule *rule, const struct perf_event_attr *attr, int cpu,
                     int group_fd)
{
	errno = group_fd >= 0 && rule->group_refusal ? rule->group_refusal : rule->refusal;
	if (!errno && group_fd >= 0 && group_size(group_fd) >= read_counters().limit)
		errno = EINVAL;
	if (errno)
		return -1;

	int fd = memfd_create("counter", MFD_CLOEXEC);

	if (fd < 0 || fd >= MAX_FDS)
		abort();
	fakes[fd] = (struct fake){ *rule,
		                   0,
		                   1,
		                   group_fd >= 0 ? group_fd : fd,
		                   cpu,
		                   pmu_of(attr),
		                   !!(attr->read_format & PERF_FORMAT_GROUP) };
	return fd;
}

/* How many groups take turns, this one among them; 0 if it never runs. */
static unsigned turns(const struct fake *fake)
{
	int free = read_counters().free, events = 0;
	const char *busy = getenv("FAKE_BUSY_FILE");
	unsigned groups = 0;

	for (int fd = 0; fd < MAX_FDS; fd++) {
		if (fakes[fd].is_open && fakes[fd].pmu == fake->pmu && fakes[fd].cpu == fake->cpu) {
			events++;
			groups += fakes[fd].leader == fd;
		}
	}
	if (group_size(fake->leader) > free || (busy && !access(busy, F_OK)))
		return 0;
	return events > free ? groups : 1;
}

ssize_t read(int fd, void *buffer, size_t size)
{
	if (!is_fake(fd))
		return real_syscall(SYS_read, (long[6]){ fd, (long)buffer, (long)size });

	const struct rule *rule = &fakes[fd].rule;
	unsigned long long reads = ++fakes[fd].reads, share = turns(&fakes[fd]);
	unsigned long long reading[] = { share ? reads * rule->value / share : 0,
		                         reads * rule->enabled,
		                         share ? reads * rule->running / share : 0 };
	unsigned long long *word = mempcpy(buffer, reading, sizeof(reading));

	if (!fakes[fd].reads_group)
		return sizeof(reading);
	/* The number of members takes the value's place, and their values follow the times. */
	*(unsigned long long *)buffer = group_size(fd);
	for (int member = fd; member < MAX_FDS; member++)
		if (fakes[member].is_open && fakes[member].leader == fd)
			*word++ = share ? reads * fakes[member].rule.value / share : 0;
	return (char *)word - (char *)buffer;
}

int close(int fd)
{
	if (is_fake(fd))
		fakes[fd].is_open = 0;
	return (int)real_syscall(SYS_close, (long[6]){ fd });
}

long syscall(long number, ...)
{
	va_list arguments;
	struct rule rule;
	long words[6];

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		words[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number != SYS_perf_event_open)
		return real_syscall(number, words);

	const struct perf_event_attr *attr = (const struct perf_event_attr *)words[0];
	int cpu = (int)words[2], group_fd = (int)words[3];
	const char *log_path = getenv("FAKE_LOG");
	FILE *log = log_path ? fopen(log_path, "a") : NULL;

	if (log) {
		fprintf(log, "%u %llu %d %d\n", attr->type, (unsigned long long)attr->config, cpu,
		        group_fd >= 0);
		fclose(log);
	}
	if (find_rule(attr, cpu, &rule))
		return open_fake(&rule, attr, cpu, group_fd);
	if (attr->type != PERF_TYPE_SOFTWARE) {
		errno = ENOENT;
		return -1;
	}
	if (is_fake(group_fd))
		words[3] = -1;
	return real_syscall(number, words);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
