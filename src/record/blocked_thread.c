#include "record/blocked_thread.h"

#include "base/clock.h"
#include "base/scan.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define LINE_SIZE 256
#define SYSCALL_ARGUMENTS 6
#define IN_NO_SYSCALL (-1)

static int open_task_file(int pid, int tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", pid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

static bool read_line(int fd, char line[LINE_SIZE])
{
	ssize_t length = fd < 0 ? -1 : pread(fd, line, LINE_SIZE - 1, 0);

	line[MAX(length, 0)] = '\0';
	return length > 0;
}

static enum thread_state state_of_descriptor(int pid, int tid, uint64_t fd)
{
	char path[80];
	struct statx status;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/fd/%d", pid, tid, (int)fd);
	/* The file system may be the very thing that does not answer. */
	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status))
		return THREAD_OTHER;
	if (S_ISSOCK(status.stx_mode) || S_ISFIFO(status.stx_mode))
		return THREAD_NETWORK;
	return S_ISREG(status.stx_mode) || S_ISBLK(status.stx_mode) ? THREAD_DISK : THREAD_OTHER;
}

/* The calls that the kernel's own name for the wait, which is asked next, does not tell apart. */
static enum thread_state state_of_call(int pid, int tid, long number, const uint64_t *arguments)
{
	switch (number) {
	case IN_NO_SYSCALL:
		return THREAD_PAGE_FAULT;
	case SYS_futex:
	case SYS_flock:
		return THREAD_LOCK;
	case SYS_nanosleep:
	case SYS_clock_nanosleep:
		return THREAD_SLEEP;
	case SYS_epoll_pwait:
#ifdef SYS_epoll_wait
	case SYS_epoll_wait:
#endif
	case SYS_ppoll:
#ifdef SYS_poll
	case SYS_poll:
#endif
	case SYS_pselect6:
		return THREAD_POLL;
	case SYS_accept4:
	case SYS_connect:
	case SYS_recvfrom:
	case SYS_recvmsg:
	case SYS_sendto:
	case SYS_sendmsg:
		return THREAD_NETWORK;
	case SYS_fsync:
	case SYS_fdatasync:
	case SYS_msync:
		return THREAD_DISK;
	case SYS_read:
	case SYS_readv:
	case SYS_pread64:
	case SYS_write:
	case SYS_writev:
	case SYS_pwrite64:
		return state_of_descriptor(pid, tid, arguments[0]);
	default:
		return THREAD_OTHER;
	}
}

static enum thread_state state_of_wait_channel(int pid, int tid)
{
	AUTO_CLOSE int fd = open_task_file(pid, tid, "wchan");
	char line[LINE_SIZE];

	return read_line(fd, line) ? thread_state_in_kernel(line) : THREAD_OTHER;
}

/* "pid (name) S ...". 0 if it has ended. */
static char state_letter(int pid, int tid)
{
	AUTO_CLOSE int fd = open_task_file(pid, tid, "stat");
	char line[LINE_SIZE];
	const char *name_end = read_line(fd, line) ? strrchr(line, ')') : NULL;

	return name_end && name_end[1] && !strchr("ZX", name_end[2]) ? name_end[2] : '\0';
}

/* Page by page, since a read stops at the first part that it cannot have whole. */
static size_t copy_stack(int tid, uint64_t sp, uint8_t *stack)
{
	const size_t page = 4096;
	struct iovec local = { stack, BLOCKED_STACK_BYTES }, remote[BLOCKED_STACK_BYTES / 4096];

	for (size_t i = 0; i < ARRAY_SIZE(remote); i++) {
		remote[i] = (struct iovec){ (void *)(uintptr_t)sp, page - sp % page };
		sp += remote[i].iov_len;
	}

	ssize_t size = process_vm_readv(tid, &local, 1, remote, ARRAY_SIZE(remote), 0);

	return size < 0 ? 0 : size - size % sizeof(uint64_t);
}

/* "running", "-1 SP IP", or "NUMBER ARGUMENTS... SP IP" */
bool blocked_thread_read(int pid, int tid, int clock, struct blocked_thread *thread)
{
	AUTO_CLOSE int fd = open_task_file(pid, tid, "syscall");
	char line[LINE_SIZE], again[LINE_SIZE], *at;
	bool is_readable = read_line(fd, line);

	thread->is_denied = !is_readable && (errno == EACCES || errno == EPERM);
	thread->time = clock_time(clock);
	thread->ip = thread->sp = thread->stack_size = 0;
	thread->state = THREAD_RUNNING;
	if (skip_prefix(line, "running"))
		return true;

	long number = strtol(line, &at, 10);
	uint64_t arguments[SYSCALL_ARGUMENTS] = { 0 };

	if (!is_readable || number == IN_NO_SYSCALL) {
		char letter = state_letter(pid, tid);

		if (!letter || letter == 'R')
			return letter;
		/* A signal stops a thread outside any call too. */
		number = letter == 'D' ? number : -2;
	}
	for (size_t i = 0; line[0] != '-' && i < SYSCALL_ARGUMENTS; i++)
		arguments[i] = strtoull(at, &at, 16);
	thread->sp = strtoull(at, &at, 16);
	thread->ip = strtoull(at, &at, 16);
	/* The kernel's own threads have no registers. */
	thread->state = thread->ip ? state_of_call(pid, tid, number, arguments) : THREAD_OTHER;
	if (thread->state == THREAD_OTHER)
		thread->state = state_of_wait_channel(pid, tid);
	if (!thread->ip)
		return true;
	thread->stack_size = copy_stack(tid, thread->sp, thread->stack);
	return read_line(fd, again) && !strcmp(line, again);
}
