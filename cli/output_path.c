#include "output_path.h"

#include "as_perf.h"
#include "base/scan.h"
#include "command.h"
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

const char *default_recording_output(void)
{
	struct stat output;

	return is_called_perf() && !fstat(STDOUT_FILENO, &output) && S_ISFIFO(output.st_mode)
	               ? "-"
	               : "perf.data";
}
