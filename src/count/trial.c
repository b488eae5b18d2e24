#include "count/trial.h"

#include "count/syscall.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

/* Of CPU time. Long enough for a timer tick, and for a turn on a counter that others share. */
#define PATIENCE_NS 50000000

static int64_t thread_time_ns(void)
{
	struct timespec now = { 0 };

	if (clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) < 0)
		return -1;
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Spins a little in user mode. Returns false once patience has run out. */
static bool keep_busy(int64_t start)
{
	for (volatile int i = 0; i < 100000; i++)
		;

	int64_t now = thread_time_ns();

	return now >= 0 && now - start < PATIENCE_NS;
}

static struct trial await_count(int fd)
{
	int64_t start = thread_time_ns();
	uint64_t count;

	do {
		if (read(fd, &count, sizeof(count)) == sizeof(count) && count)
			return (struct trial){ TRIAL_WORKED, 0 };
	} while (keep_busy(start));
	return (struct trial){ TRIAL_SILENT, 0 };
}

static struct trial await_sample(int fd)
{
	size_t size = 2 * (size_t)sysconf(_SC_PAGESIZE);
	struct perf_event_mmap_page *ring =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return (struct trial){ TRIAL_NOT_MAPPED, errno };

	const volatile __u64 *head = &ring->data_head;
	int64_t start = thread_time_ns();

	while (!*head && keep_busy(start))
		;

	struct trial trial = { *head ? TRIAL_WORKED : TRIAL_SILENT, 0 };

	munmap(ring, size);
	return trial;
}

struct trial trial_run(const struct perf_event_attr *attr, int cpu)
{
	int pid = cpu < 0 ? 0 : -1;
	AUTO_CLOSE int fd = perf_open(attr, 0, pid, cpu, -1, 0);

	/* Some PMUs cannot tell user from kernel mode. */
	if ((fd == -EINVAL || fd == -EOPNOTSUPP) && attr->exclude_kernel) {
		struct perf_event_attr both_modes = *attr;

		both_modes.exclude_kernel = false;

		int retried = perf_open(&both_modes, 0, pid, cpu, -1, 0);

		/* A denial here would not show that the PMU can do it. */
		if (retried >= 0)
			fd = retried;
	}
	if (fd < 0)
		return (struct trial){ TRIAL_NOT_OPENED, -fd };
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return (struct trial){ TRIAL_WORKED, 0 };
	return attr->sample_period ? await_sample(fd) : await_count(fd);
}

bool trial_is_killed_by_seccomp(void)
{
	int ends[2];
	char sign;

	/* The answer comes by a pipe, since with SIGCHLD ignored a child leaves no status. */
	if (prctl(PR_GET_SECCOMP) <= 0 || pipe2(ends, O_CLOEXEC) < 0)
		return false;

	AUTO_CLOSE int answer = ends[0];
	pid_t child = fork();

	if (child == 0) {
		struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
			                        .exclude_kernel = true };

		prctl(PR_SET_DUMPABLE, 0);
		perf_open(&attr, 0, 0, -1, -1, 0);
		_exit(write(ends[1], "", 1) < 0);
	}
	close(ends[1]);
	if (child < 0)
		return false;
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return TEMP_FAILURE_RETRY(read(answer, &sign, 1)) == 0;
}
