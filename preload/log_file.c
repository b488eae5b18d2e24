/*
 * Another thread may close every descriptor at any moment, and open a file of its own under the
 * number that was ours. So the descriptor is first moved far from the numbers that open() gives
 * next, and is checked to be the log's before it is written or closed, and after it is mapped.
 */
#include "log_file.h"
#include "heap/format.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define OPEN_FLAGS (O_RDWR | O_CLOEXEC | O_NOFOLLOW)
#define DESCRIPTOR_DISTANCE 256
#define MOST_ATTEMPTS 16

static char path[PATH_MAX];
static struct stat identity;

bool log_file_choose(const char *name)
{
	if (strlen(name) >= sizeof(path))
		return false;
	memcpy(path, name, strlen(name) + 1);
	return lstat(path, &identity) == 0 && S_ISREG(identity.st_mode);
}

static bool is_same(const struct stat *status)
{
	return status->st_dev == identity.st_dev && status->st_ino == identity.st_ino;
}

static bool is_log(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && is_same(&status);
}

/* Returns an errno, which is EBADF if the descriptor was taken away, or 0. */
static int open_log(int *fd)
{
	struct stat status;

	/* Another file in its place could not be told from one of the program's once it is open. */
	if (lstat(path, &status) < 0)
		return errno;
	if (!is_same(&status))
		return ESTALE;

	int opened = open(path, OPEN_FLAGS);

	if (opened < 0)
		return errno;
	if (!is_log(opened))
		return EBADF;
	*fd = fcntl(opened, F_DUPFD_CLOEXEC, opened + DESCRIPTOR_DISTANCE);
	/* Near the limit on descriptors, the checks alone must do. */
	if (*fd < 0)
		*fd = opened;
	else if (is_log(opened))
		close(opened);
	if (is_log(*fd))
		return 0;
	/* The copy is ours, though it is of the program's file. */
	if (*fd != opened)
		close(*fd);
	return EBADF;
}

static int reserve_space(int fd, off_t offset, size_t size)
{
	static char zeros[HEAP_MAX_CHUNK];
	int failure;

	while ((failure = posix_fallocate(fd, offset, (off_t)size)) == EINTR)
		continue;
	if (failure || !is_log(fd))
		return failure ?: EBADF;
	/* The kernel fills its cache three times faster for one write than by page faults. */
	return pwrite(fd, zeros, size, offset) < 0 ? errno : 0;
}

static int try_to_map(off_t offset, size_t size, bool reserve, void **mapping)
{
	void *mapped = MAP_FAILED;
	int fd = -1, failure = open_log(&fd);

	if (failure)
		return failure;
	if (reserve)
		failure = reserve_space(fd, offset, size);
	if (!failure) {
		mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);
		failure = mapped == MAP_FAILED ? errno : 0;
	}
	if (!is_log(fd)) {
		if (!failure)
			munmap(mapped, size);
		return EBADF;
	}
	close(fd);
	if (!failure)
		*mapping = mapped;
	return failure;
}

int log_file_map(uint64_t offset, size_t size, bool reserve, void **mapping)
{
	struct rlimit limit;
	int cancel_state, failure = EBADF;

	/* Growing a file past the limit would be a SIGXFSZ. */
	if (reserve && getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur)
		return EFBIG;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	for (int attempt = 0; attempt < MOST_ATTEMPTS && failure == EBADF; attempt++)
		failure = try_to_map((off_t)offset, size, reserve, mapping);
	pthread_setcancelstate(cancel_state, NULL);
	return failure;
}
