#include "commands.h"
#include "event/uprobe_syntax.h"
#include "stat/run.h"

static struct pmukit_error *run_stat(int argc, char **argv, int *status)
{
	AUTO(stat_settings_free) struct stat_settings settings = { 0 };

	TRY(stat_settings_parse(&settings, argc, argv));
	if (settings.action != STAT_COUNT || lists_mention_uprobes(&settings.measure.events))
		return hand_over_stat(&settings, argv, status);
	return stat_count(&settings, status);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count events while a program runs",
	.usage = "stat [OPTIONS] [--] COMMAND [ARGUMENTS]\n"
		 "stat [OPTIONS] (-a | -C CPUS | -p PIDS | -t TIDS) [[--] COMMAND [ARGUMENTS]]\n"
		 "stat record [OPTIONS] [-o FILE] [[--] COMMAND [ARGUMENTS]]\n"
		 "stat report [OPTIONS] [-i FILE]",
	.examples = "  pmukit stat make\n"
		    "  pmukit stat -r 5 -e '{cycles,instructions},page-faults' ./benchmark\n"
		    "  pmukit stat --rerun -M ipc --topdown --td-level 2 ./benchmark\n"
		    "  pmukit stat -a --per-core -I 1000 -x, -o counts.csv\n"
		    "  pmukit stat -p 1234 --timeout 5000 --json\n"
		    "  pmukit stat record -a -I 1000 sleep 10; pmukit stat report --per-core\n",
	.runs_workload = true,
	.run = run_stat,
};
