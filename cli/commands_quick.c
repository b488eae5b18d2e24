#include "base/installed.h"
#include "commands.h"
#include <errno.h>

#define FULL_NAME "pmukit-full"

const struct command *const commands[] = {
	&stat_command, &plan_command, &list_command, &encode_command, &doctor_command,
};
const size_t command_count = ARRAY_SIZE(commands);

struct pmukit_error *hand_over(char **argv)
{
	AUTO_TEXT struct text path = { 0 };

	TRY(installed_path(PMUKIT_LIBEXEC_DIR, FULL_NAME, &path));
	execv(text_string(&path), argv);
	return error_system(errno, "cannot run " FULL_NAME
	                           ", which belongs beside pmukit or in " PMUKIT_LIBEXEC_DIR);
}

struct pmukit_error *hand_over_stat(struct stat_settings *settings, char **argv, int *status)
{
	(void)settings;
	(void)status;
	return hand_over(argv - 1);
}
