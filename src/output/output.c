#include "output/output.h"

#include "base/scan.h"
#include "base/text.h"
#include "output/flush.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/xattr.h>

struct live_file {
	int fd;
	bool holds_old_results;
	int failure; /* The errno of the first write that failed. No other follows it. */
};

static bool is_open_as(const struct stat *file, int fd)
{
	struct stat own;

	return fstat(fd, &own) == 0 && own.st_dev == file->st_dev && own.st_ino == file->st_ino;
}

struct pmukit_error *output_path_inspect(const char *path, struct output_status *status)
{
	struct stat link, file;
	bool exists = stat(path, &file) == 0;

	*status = (struct output_status){ 0 };
	if (!exists && errno != ENOENT)
		return error_system(errno, "cannot write %s", path);
	/* In a user namespace, the host's /dev/stdout and its like belong to nobody. */
	if (lstat(path, &link) == 0 && S_ISLNK(link.st_mode) && link.st_uid != 0 &&
	    link.st_uid != geteuid() && !(exists && file.st_uid == link.st_uid) &&
	    !skip_prefix(path, "/dev/std"))
		return error_new(PMUKIT_DENIED,
		                 "will not write through %s, a link that user %u made to something "
		                 "that is not theirs; remove it, or name the file itself",
		                 path, link.st_uid);
	if (!exists)
		return NULL;
	if (S_ISBLK(file.st_mode))
		return error_new(PMUKIT_INVALID, "will not write over %s, which is a disk", path);
	status->is_stream = !S_ISREG(file.st_mode);
	status->has_contents = file.st_size;
	for (int fd = STDERR_FILENO; fd >= STDOUT_FILENO; fd--)
		if (!S_ISCHR(file.st_mode) && is_open_as(&file, fd))
			status->standard_fd = fd;
	return NULL;
}

/* Gives a file its new size, with room to write all of it. Returns 0, or an errno and no change. */
static int make_room(int fd, off_t size)
{
	struct rlimit limit;
	struct stat old;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)size > limit.rlim_cur)
		return EFBIG;
	if (fstat(fd, &old) < 0)
		return errno;

	int failure = size ? posix_fallocate(fd, 0, size) : 0;

	/* Where room cannot be reserved, the write has to find out. */
	if (failure != ENOSPC && failure != EDQUOT)
		failure = 0;
	return ftruncate(fd, failure ? old.st_size : size) < 0 ? errno : failure;
}

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
	struct live_file *file = cookie;

	if (file->holds_old_results)
		file->failure = make_room(file->fd, (off_t)size);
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
	AUTO_FREE struct live_file *file = cookie;

	return close(file->fd);
}

static struct pmukit_error *open_live(struct output *output, int flags, bool holds_old_results)
{
	AUTO_FREE struct live_file *file = calloc(1, sizeof(*file));

	TRY_ALLOC(file);
	file->holds_old_results = holds_old_results;
	file->fd = open(output->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | flags, 0666);
	if (file->fd < 0)
		return error_system(errno, "cannot write %s", output->path);
	output->stream = fopencookie(
		file, "w", (cookie_io_functions_t){ .write = write_bytes, .close = close_file });
	if (!output->stream) {
		close(file->fd);
		return error_no_memory();
	}
	output->owns_stream = true;
	file = NULL; // NOLINT(clang-analyzer-deadcode.DeadStores): the stream frees it.
	return NULL;
}

/* Takes over `fd`, which may be the -1 of a failure. Returns 0 or an errno. */
static int open_stream(struct output *output, int fd)
{
	output->stream = fd < 0 ? NULL : fdopen(fd, "w");
	output->owns_stream = output->stream;
	if (output->stream)
		return 0;

	/* fdopen() calls a descriptor that is not open for writing an invalid argument. */
	int failure = errno == EINVAL ? EBADF : errno;

	close_at(&fd);
	return failure;
}

struct pmukit_error *output_share(struct output *output, int fd)
{
	int failure = open_stream(output, fcntl(fd, F_DUPFD_CLOEXEC, 0));

	return failure ? error_system(failure, "cannot write to descriptor %d", fd) : NULL;
}

/* The draft has no name. It is in memory if the file's folder cannot hold such a file. */
static struct pmukit_error *open_draft(struct output *output)
{
	AUTO_FREE char *copy = strdup(output->path);

	TRY_ALLOC(copy);

	const char *folder = dirname(copy);

	if (eaccess(output->path, W_OK) &&
	    (errno != ENOENT || !*output->path || eaccess(folder, W_OK | X_OK)))
		return error_system(errno, "cannot write %s", output->path);

	int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
	int failure = open_stream(output, fd < 0 ? memfd_create("draft", MFD_CLOEXEC) : fd);

	output->is_draft = !failure;
	return failure ? error_system(failure, "cannot write %s", output->path) : NULL;
}

struct pmukit_error *output_open(struct output *output, const char *path, enum output_mode mode)
{
	struct output_status status;

	if (!path || !strcmp(path, "-")) {
		output->stream = stdout;
		return NULL;
	}
	output->path = path;
	TRY(output_path_inspect(path, &status));
	/* At an offset of our own, the result would overwrite what else is printed there. */
	if (status.standard_fd)
		return output_share(output, status.standard_fd);
	if (mode == OUTPUT_APPEND)
		return open_live(output, O_APPEND, false);
	if (mode == OUTPUT_LIVE)
		return open_live(output, 0, !status.is_stream && status.has_contents);
	if (!status.is_stream)
		return open_draft(output);

	int failure = open_stream(output, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));

	return failure ? error_system(failure, "cannot write %s", path) : NULL;
}

/* Fails where a new file could not stand for the old one: behind a link, with an ACL, and so on. */
static bool rename_draft(int draft, const char *path)
{
	AUTO_TEXT struct text name = { 0 };
	char link[sizeof("/proc/self/fd/2147483647")];
	struct stat old;

	if (lstat(path, &old) == 0 &&
	    (!S_ISREG(old.st_mode) || old.st_nlink > 1 ||
	     getxattr(path, "system.posix_acl_access", NULL, 0) > 0 ||
	     fchown(draft, old.st_uid, old.st_gid) || fchmod(draft, old.st_mode & ACCESSPERMS)))
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", draft);
	text_printf(&name, "%s.%d.tmp", path, gettid());
	if (name.failed || linkat(AT_FDCWD, link, AT_FDCWD, name.data, AT_SYMLINK_FOLLOW))
		return false;
	if (rename(name.data, path) == 0)
		return true;
	unlink(name.data);
	return false;
}

/* Returns 0 or an errno. */
static int copy_draft(int draft, const char *path)
{
	struct stat old;
	bool is_new = lstat(path, &old) < 0;
	off_t size = lseek(draft, 0, SEEK_END);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);

	if (fd < 0)
		return errno;

	int failure = make_room(fd, size);

	for (off_t done = 0; !failure && done < size;)
		if (sendfile(fd, draft, &done, size - done) <= 0)
			failure = errno ?: EIO;
	if (close(fd) < 0)
		failure = failure ?: errno;
	if (failure && is_new)
		unlink(path);
	return failure;
}

struct pmukit_error *output_close(struct output *output)
{
	const char *name = output->path ?: "the output";
	int failure = 0;

	TRY(output_flush(output->stream, name));
	if (!output->owns_stream)
		return NULL;
	if (output->is_draft && !rename_draft(fileno(output->stream), name))
		failure = copy_draft(fileno(output->stream), name);
	output->owns_stream = false;
	/* A network file system may only now report a failure. */
	if (fclose(TAKE(output->stream)))
		failure = failure ?: errno;
	return failure ? error_system(failure, "cannot write %s", name) : NULL;
}

void output_free(struct output *output)
{
	if (output->owns_stream)
		fclose(output->stream);
}
