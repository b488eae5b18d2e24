#include "perfdata/spool.h"

#include "base/file.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

static void pass_over_signal(int number)
{
	(void)number;
}

static struct pmukit_error *copy_to_end(int from, int to, const char *path)
{
	char chunk[65536];
	ssize_t length;

	while ((length = TEMP_FAILURE_RETRY(read(from, chunk, sizeof(chunk)))) > 0)
		TRY(file_write_all(to, chunk, length, "a temporary file"));
	return length < 0 ? error_system(errno, "cannot read %s", path) : NULL;
}

struct pmukit_error *spooled_input_open(struct spooled_input *input, const char *path)
{
	struct sigaction once = { .sa_handler = pass_over_signal, .sa_flags = SA_RESETHAND }, usual;
	bool is_standard = strcmp(path, "-") == 0;
	struct stat status;

	input->path = path;
	if ((is_standard ? fstat(STDIN_FILENO, &status) : stat(path, &status)) < 0 ||
	    !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
		return NULL;

	AUTO_CLOSE int fd = is_standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || !(input->copy = tmpfile()))
		return error_system(errno, "cannot save %s in a temporary file", path);
	snprintf(input->copy_path, sizeof(input->copy_path), "/proc/self/fd/%d",
	         fileno(input->copy));
	input->path = input->copy_path;
	sigaction(SIGINT, NULL, &usual);
	if (usual.sa_handler == SIG_DFL)
		sigaction(SIGINT, &once, NULL);

	struct pmukit_error *error = copy_to_end(fd, fileno(input->copy), path);

	sigaction(SIGINT, &usual, NULL);
	return error;
}

void spooled_input_free(struct spooled_input *input)
{
	fclose_at(&input->copy);
}
