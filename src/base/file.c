#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

DEFINE_AUTO_POINTER(closedir, DIR)

struct pmukit_error *file_open_regular(const char *path, int *fd)
{
	struct stat status;

	/* Checked first, because merely opening some devices has effects. */
	if (stat(path, &status) < 0)
		return error_system(errno, "cannot open %s", path);
	if (S_ISDIR(status.st_mode))
		return error_system(EISDIR, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_new(PMUKIT_INVALID, "%s is not a regular file", path);
	*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return *fd < 0 ? error_system(errno, "cannot open %s", path) : NULL;
}

struct pmukit_error *file_read(const char *path, size_t limit, struct text *contents)
{
	AUTO_CLOSE int fd = -1;
	char chunk[16384];
	ssize_t length;

	TRY(file_open_regular(path, &fd));
	text_truncate(contents, 0);
	/* Files in /proc and /sys do not know their size. */
	do {
		length = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof(chunk)));
		if (length < 0)
			return error_system(errno, "cannot read %s", path);
		if ((size_t)length > limit - contents->length)
			return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %zu bytes",
			                 path, limit);
		text_add_bytes(contents, chunk, length);
		TRY(text_check(contents));
	} while (length);
	return NULL;
}

struct pmukit_error *file_write_all(int fd, const void *bytes, size_t size, const char *name)
{
	for (size_t done = 0; done < size;) {
		ssize_t length =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		/* Another program that shares a pipe may have made it non-blocking. */
		if (length < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		else if (length < 0)
			return error_system(errno, "cannot write %s", name);
		else
			done += length;
	}
	return NULL;
}

struct pmukit_error *file_replace(const char *path, const void *bytes, size_t size)
{
	AUTO_TEXT struct text temporary = { 0 };

	text_printf(&temporary, "%s.%d.tmp", path, gettid());
	TRY(text_check(&temporary));
	/* A killed writer with the same id may have left one. */
	unlink(temporary.data);

	AUTO_CLOSE int fd = open(temporary.data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_system(errno, "cannot write %s", path);

	struct pmukit_error *error = file_write_all(fd, bytes, size, path);

	if (!error && (fsync(fd) < 0 || rename(temporary.data, path) < 0))
		error = error_system(errno, "cannot write %s", path);
	if (error)
		unlink(temporary.data);
	return error;
}

int compare_file_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

struct pmukit_error *folder_list(const char *path, struct arena *arena, struct string_vector *names)
{
	AUTO_POINTER(closedir) DIR *folder = opendir(path);
	const struct dirent *entry;

	if (!folder)
		return error_system(errno, "cannot open %s", path);
	while (errno = 0, (entry = readdir(folder))) {
		if (entry->d_name[0] == '.')
			continue;

		const char *name = arena_string(arena, entry->d_name);

		TRY_ALLOC(name);
		TRY(vector_push(names, name));
	}
	if (errno)
		return error_system(errno, "cannot read %s", path);
	vector_sort(names, compare_file_names);
	return NULL;
}

bool error_is_missing_file(const struct pmukit_error *error)
{
	return error &&
	       (pmukit_error_errno(error) == ENOENT || pmukit_error_errno(error) == ENOTDIR);
}
