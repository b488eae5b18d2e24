#include "destination.h"

#include "base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static struct pmukit_error *take_standard_output(struct destination *destination)
{
	if (isatty(STDOUT_FILENO))
		return error_new(PMUKIT_INVALID,
		                 "will not write a recording to a terminal; pipe or redirect it");
	destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (destination->fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return error_system(errno, "cannot write to standard output");
	return NULL;
}

static struct pmukit_error *create_draft(struct destination *destination, const char *path)
{
	AUTO_TEXT struct text draft = { 0 };

	/* A link stays, and leads to the new recording. */
	TRY_ALLOC(destination->path = realpath(path, NULL) ?: strdup(path));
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
	struct stat status;

	destination->is_stream = true;
	if (strcmp(path, "-") == 0)
		return take_standard_output(destination);
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		destination->fd = open(path, O_WRONLY | O_CLOEXEC);
		return destination->fd < 0 ? error_system(errno, "cannot write %s", path) : NULL;
	}
	destination->is_stream = false;
	return create_draft(destination, path);
}

struct pmukit_error *destination_commit(struct destination *destination)
{
	AUTO_TEXT struct text old = { 0 };
	struct stat status;

	if (destination->is_stream)
		return NULL;
	text_printf(&old, "%s.old", destination->path);
	TRY(text_check(&old));
	if (stat(destination->path, &status) == 0 && status.st_size &&
	    rename(destination->path, old.data) < 0)
		return error_system(errno, "cannot keep the earlier recording as %s", old.data);
	if (rename(destination->draft_path, destination->path) < 0)
		return error_system(errno, "cannot create %s", destination->path);
	free(TAKE(destination->draft_path));
	return NULL;
}

void destination_free(struct destination *destination)
{
	close_at(&destination->fd);
	if (destination->draft_path)
		unlink(destination->draft_path);
	free(destination->draft_path);
	free(destination->path);
}
