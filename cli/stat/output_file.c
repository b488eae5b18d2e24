#include "stat/output_file.h"

#include "output_path.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

struct output_file {
	int fd;
	bool holds_old_results;
	int failure; /* The errno of the first write that failed. No other follows it. */
};

/* Returns 0 or an errno. */
static int replace_old_results(int fd, size_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
		return EFBIG;
	/* Where room cannot be reserved, the write has to find out. */
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) < 0 &&
	    (errno == ENOSPC || errno == EDQUOT))
		return errno;
	return ftruncate(fd, (off_t)size) < 0 ? errno : 0;
}

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
	struct output_file *file = cookie;

	if (file->holds_old_results)
		file->failure = replace_old_results(file->fd, size);
	file->holds_old_results = false;
	for (size_t done = 0; !file->failure && done < size;) {
		ssize_t length = write(file->fd, bytes + done, size - done);

		if (length < 0)
			file->failure = errno;
		else
			done += length;
	}
	errno = file->failure;
	return file->failure ? 0 : (ssize_t)size;
}

static int close_file(void *cookie)
{
	AUTO_FREE struct output_file *file = cookie;

	return close(file->fd);
}

struct pmukit_error *output_file_share(int fd, FILE **stream)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	*stream = copy < 0 ? NULL : fdopen(copy, "w");
	if (*stream)
		return NULL;

	/* fdopen() calls a descriptor that is not open for writing an invalid argument. */
	int number = errno == EINVAL ? EBADF : errno;

	close_at(&copy);
	return error_system(number, "cannot write to descriptor %d", fd);
}

struct pmukit_error *output_file_open(const char *path, bool append, FILE **stream)
{
	AUTO_FREE struct output_file *file = calloc(1, sizeof(*file));
	struct output_status status;

	TRY_ALLOC(file);
	TRY(output_path_inspect(path, &status));
	/* At an offset of our own, the counts would overwrite what the workload printed. */
	if (status.standard_fd)
		return output_file_share(status.standard_fd, stream);
	file->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | (append ? O_APPEND : 0),
	                0666);
	if (file->fd < 0)
		return error_system(errno, "cannot write %s", path);
	file->holds_old_results = !append && !status.is_stream && status.has_contents;
	*stream = fopencookie(file, "w",
	                      (cookie_io_functions_t){ .write = write_bytes, .close = close_file });
	if (!*stream) {
		close(file->fd);
		return error_no_memory();
	}
	file = NULL; // NOLINT(clang-analyzer-deadcode.DeadStores): the stream frees it.
	return NULL;
}
