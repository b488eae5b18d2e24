#include "output_path.h"

#include "base/scan.h"
#include "command.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

/* mpirun inside a Slurm job inherits Slurm's variables, so those come last. */
static const struct launcher {
	const char *rank, *size;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" }, { "PMI_RANK", "PMI_SIZE" },
	{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE" },   { "PMIX_RANK", "SLURM_STEP_NUM_TASKS" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
};

/* -1 unless it is set to a number. */
static int number_in(const char *variable)
{
	const char *value = getenv(variable);
	int number;

	return value && parse_int(value, &number) && number >= 0 ? number : -1;
}

static const struct launcher *find_launcher(void)
{
	array_for_each(launcher, launchers)
		if (number_in(launcher->rank) >= 0)
			return launcher;
	return NULL;
}

struct pmukit_error *output_path_expand(const char *pattern, struct text *path)
{
	const struct launcher *launcher = find_launcher();
	bool is_own = !strcmp(pattern, "-") || skip_prefix(pattern, "/dev/");
	struct utsname host = { 0 };

	text_truncate(path, 0);
	text_add(path, "");
	for (const char *at = pattern; *at; at++) {
		if (at[0] != '%' || !at[1] || !strchr("rhp%", at[1])) {
			text_add_char(path, *at);
			continue;
		}
		is_own |= *++at != '%';
		if (*at == 'r' && !launcher)
			return error_new(
				PMUKIT_INVALID,
				"%s asks for a rank, but pmukit was not started by mpirun or "
				"srun; put them first: mpirun pmukit ...",
				pattern);
		if (*at == 'r' || *at == 'p')
			text_printf(path, "%d", *at == 'r' ? number_in(launcher->rank) : getpid());
		else
			text_add(path, *at == 'h' && uname(&host) == 0 ? host.nodename : "%");
	}
	/* Each rank may have a folder or a disk of its own, so this is no error. */
	if (!is_own && launcher && number_in(launcher->rank) == 1 && number_in(launcher->size) > 1)
		print_notice(
			"warning: every rank writes to %s; put %%r in -o to give each its own file",
			pattern);
	return text_check(path);
}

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
