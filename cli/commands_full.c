#include "commands.h"
#include "stat/run.h"

const struct command *const commands[] = {
	&stat_command,          &record_command,       &report_command,  &annotate_command,
	&top_command,           &script_command,       &mem_command,     &c2c_command,
	&compare_command,       &diff_command,         &metrics_command, &serve_command,
	&plan_command,          &list_command,         &encode_command,  &decode_command,
	&catalog_command,       &doctor_command,       &embed_command,   &cache_command,
	&evlist_command,        &buildid_list_command, &archive_command, &inject_command,
	&buildid_cache_command,
};
const size_t command_count = ARRAY_SIZE(commands);

struct pmukit_error *hand_over(char **argv)
{
	(void)argv;
	return NULL;
}

struct pmukit_error *hand_over_stat(struct stat_settings *settings, char **argv, int *status)
{
	return stat_run_full(settings, argv, status);
}
