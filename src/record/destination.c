#include "record/destination.h"

#include "base/text.h"
#include "output/output.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static struct pmukit_error *take_standard_output(struct destination *destination)
{
	destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (destination->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_system(errno, "cannot write to standard output");
	return NULL;
}

/* A link stays, and leads to the new recording, even if it leads nowhere yet. */
static struct pmukit_error *follow_links(const char *path, char **end)
{
	struct stat status;

	if (lstat(path, &status) < 0 || !S_ISLNK(status.st_mode)) {
		TRY_ALLOC(*end = strdup(path));
		return NULL;
	}

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);

	*end = fd < 0 ? NULL : realpath(path, NULL);
	return *end ? NULL : error_system(errno, "cannot create %s", path);
}

struct pmukit_error *destination_create_draft(struct destination *destination, const char *path)
{
	AUTO_TEXT struct text draft = { 0 };

	if (destination->is_stream)
		return NULL;
	TRY(follow_links(path, &destination->path));
	text_printf(&draft, "%s.XXXXXX", destination->path);
	TRY(text_check(&draft));
	/* With mode 0600: samples hold addresses, and maybe stacks. */
	destination->fd = mkostemp(draft.data, O_CLOEXEC);
	if (destination->fd < 0)
		return error_system(errno, "cannot create %s", path);
	destination->draft_path = TAKE(draft.data);
	return NULL;
}

struct pmukit_error *destination_open(struct destination *destination, const char *path)
{
	struct output_status status = { .standard_fd = STDOUT_FILENO };

	if (strcmp(path, "-") != 0)
		TRY(output_path_inspect(path, &status));
	destination->is_stream = status.is_stream || status.standard_fd;
	if (status.standard_fd == STDERR_FILENO)
		return error_new(PMUKIT_INVALID,
		                 "%s is standard error, where messages would damage the recording",
		                 path);
	if (status.standard_fd)
		TRY(take_standard_output(destination));
	else if (status.is_stream &&
	         (destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY)) < 0)
		return error_system(errno, "cannot write %s", path);
	if (destination->is_stream && isatty(destination->fd))
		return error_new(PMUKIT_INVALID,
		                 "will not write a recording to a terminal; pipe or redirect it");
	return NULL;
}

/*
 * The workload runs by now, and its buffers fill. Renaming over a file makes ext4 write the other
 * one out, and dropping a file's last reference frees its pages: both can outlast a buffer.
 */
static struct pmukit_error *keep_as(struct destination *destination, const char *old)
{
	destination->oldest_fd = open(old, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	unlink(old);
	if (rename(destination->path, old) < 0)
		return error_system(errno, "cannot keep the earlier recording as %s", old);
	return NULL;
}

struct pmukit_error *destination_commit(struct destination *destination)
{
	AUTO_TEXT struct text old = { 0 };
	struct stat status;

	if (destination->is_stream)
		return NULL;
	text_printf(&old, "%s.old", destination->path);
	TRY(text_check(&old));
	if (stat(destination->path, &status) == 0 && status.st_size)
		TRY(keep_as(destination, old.data));
	if (rename(destination->draft_path, destination->path) < 0)
		return error_system(errno, "cannot create %s", destination->path);
	free(TAKE(destination->draft_path));
	return NULL;
}

struct pmukit_error *destination_close(struct destination *destination, const char *name)
{
	int result = close(destination->fd);

	destination->fd = -1;
	/* A network file system may only now report a failure. */
	return result < 0 ? error_system(errno, "cannot write %s", name) : NULL;
}

struct pmukit_error *destination_rename(struct destination *destination, const char *name)
{
	if (rename(destination->draft_path ?: destination->path, name) < 0)
		return error_system(errno, "cannot create %s", name);
	free(TAKE(destination->draft_path));
	return NULL;
}

void destination_free(struct destination *destination)
{
	close_at(&destination->oldest_fd);
	close_at(&destination->fd);
	if (destination->draft_path)
		unlink(destination->draft_path);
	free(destination->draft_path);
	free(destination->path);
	*destination = (struct destination)DESTINATION_INIT;
}
