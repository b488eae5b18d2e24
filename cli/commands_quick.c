#include "base/text.h"
#include "commands.h"
#include <errno.h>
#include <libgen.h>
#include <string.h>

#define FULL_NAME "pmukit-full"

const struct command *const commands[] = {
	&stat_command,   &plan_command,    &list_command,
	&encode_command, &catalog_command, &doctor_command,
};
const size_t command_count = ARRAY_SIZE(commands);

struct pmukit_error *hand_over(char **argv)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_TEXT struct text beside = { 0 };

	if (self) {
		text_printf(&beside, "%s/" FULL_NAME, dirname(self));
		execv(text_string(&beside), argv);
	}
	execv(PMUKIT_LIBEXEC_DIR "/" FULL_NAME, argv);
	return error_system(errno, "cannot run " FULL_NAME
	                           ", which belongs beside pmukit or in " PMUKIT_LIBEXEC_DIR);
}
