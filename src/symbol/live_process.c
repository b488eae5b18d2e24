#include "symbol/live_process.h"

#include "base/file.h"
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

/* A status file names each of the user's groups, of which there can be 65,536. */
#define LARGEST_STATUS ((size_t)1 << 20)
#define RESERVED_DESCRIPTORS 32

static int pin_link(int32_t pid, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return open(path, O_PATH | O_CLOEXEC);
}

int process_pin_path(int32_t pid, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
		                .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	AUTO_CLOSE int root = pin_link(pid, "root");

	return root < 0 ? -1 : (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
}

int process_pin_program(int32_t pid)
{
	return pin_link(pid, "exe");
}

int process_pin_mapping(int32_t pid, uint64_t start, uint64_t length)
{
	char name[64];

	snprintf(name, sizeof(name), "map_files/%" PRIx64 "-%" PRIx64, start, start + length);
	return pin_link(pid, name);
}

struct descriptor_path descriptor_path(int fd)
{
	struct descriptor_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

bool descriptor_is_spare(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd + RESERVED_DESCRIPTORS < limit.rlim_cur;
}

bool descriptor_is_at(int fd, const char *path)
{
	struct stat own, other;

	return fstat(fd, &own) == 0 && stat(path, &other) == 0 && own.st_dev == other.st_dev &&
	       own.st_ino == other.st_ino;
}

static bool read_process_file(int32_t pid, const char *name, struct text *contents)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = file_read(path, LARGEST_STATUS, contents);

	return !error && contents->length;
}

/* The kernel escapes line ends in the task's name, so a key that starts with one is its own. */
static long last_number(const char *status, const char *key, long otherwise)
{
	const char *line = strstr(status, key);
	const char *tab = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;

	return tab ? strtol(tab, NULL, 10) : otherwise;
}

/* By its number in proc(5). The second, the name, may hold anything. */
static uint64_t stat_field(const char *line, int number)
{
	const char *at = strrchr(line, ')');

	for (int field = 2; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

bool process_describe(int32_t pid, struct live_process *process)
{
	AUTO_TEXT struct text status = { 0 };
	AUTO_TEXT struct text line = { 0 };
	struct timespec uptime;

	if (!read_process_file(pid, "status", &status) || !read_process_file(pid, "stat", &line))
		return false;
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	*process = (struct live_process){
		.inner_pid = (int32_t)last_number(status.data, "\nNStgid:", pid),
		.user = last_number(status.data, "\nUid:", 0),
		.start_time = time(NULL) - uptime.tv_sec +
		              (time_t)(stat_field(line.data, 22) / sysconf(_SC_CLK_TCK)),
		.cpu_ticks = stat_field(line.data, 14) + stat_field(line.data, 15),
		.reaped_ticks = stat_field(line.data, 16) + stat_field(line.data, 17),
	};
	return true;
}

bool process_is_younger_than(const struct live_process *process, int pinned)
{
	struct stat status;

	return fstat(pinned, &status) == 0 &&
	       status.st_mtime + START_TIME_SLACK < process->start_time;
}

int process_pin_jit_map(int tmp_folder, const struct live_process *process)
{
	struct stat status;
	char name[32];

	snprintf(name, sizeof(name), "perf-%d.map", process->inner_pid);

	int fd = openat(tmp_folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	    (status.st_uid == process->user || status.st_uid == 0))
		return fd;
	close_at(&fd);
	return -1;
}
