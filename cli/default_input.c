/*
 * perf reads any pipe on its standard input. Under ssh, CI or `while read` that is a pipe too, and
 * has never kept pmukit from reading perf.data. So a piped recording only gets a warning.
 */
#include "default_input.h"

#include "as_perf.h"
#include "base/file.h"
#include "command.h"
#include "perfdata/format.h"
#include <fcntl.h>
#include <sys/stat.h>

#define DEFAULT_INPUT "perf.data"

/* Whether an earlier command of the same pipeline writes to it. */
static bool has_sibling_writer(const struct stat *input)
{
	AUTO_TEXT struct text children = { 0 };
	char path[64], *rest, *word;
	struct stat output;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/children", getppid(), getppid());
	pmukit_error_free(file_read(path, 1 << 20, &children));
	for (rest = children.data; (word = strsep(&rest, " "));) {
		snprintf(path, sizeof(path), "/proc/%s/fd/1", word);
		if (!stat(path, &output) && output.st_dev == input->st_dev &&
		    output.st_ino == input->st_ino)
			return true;
	}
	return false;
}

/* It leaves the bytes in the pipe. */
static bool starts_as_recording(void)
{
	char magic[8] = "";
	int copy[2];

	if (pipe2(copy, O_CLOEXEC))
		return false;
	if (tee(STDIN_FILENO, copy[1], sizeof(magic), SPLICE_F_NONBLOCK) > 0)
		(void)!read(copy[0], magic, sizeof(magic));
	close(copy[0]);
	close(copy[1]);
	return starts_with_file_magic(magic, sizeof(magic));
}

const char *default_input(void)
{
	struct stat input;

	if (fstat(STDIN_FILENO, &input) || !S_ISFIFO(input.st_mode))
		return DEFAULT_INPUT;
	if (is_called_perf() || access(DEFAULT_INPUT, F_OK))
		return "-";
	if (has_sibling_writer(&input) || starts_as_recording())
		print_notice("warning: reading " DEFAULT_INPUT
		             " and not the pipe; for that, add -i -");
	return DEFAULT_INPUT;
}
