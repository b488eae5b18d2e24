/* What every command has. The program stays in the C locale, so its numbers read the same anywhere.
 */
#pragma once

#include "base/error.h"

enum exit_status {
	EXIT_DONE = 0,
	EXIT_NEGATIVE = 1, /* Does not fit, a regression, faults found. */
	EXIT_ERROR = 2,
	EXIT_INCONCLUSIVE = 3,
	EXIT_OWN_FAILURE = 125, /* For commands that otherwise return their workload's status. */
};

struct command {
	const char *name;
	const char *summary;
	const char *usage;    /* What follows "pmukit"; one form a line. */
	const char *examples; /* Lines, each with its line end. */
	bool runs_workload; /* Options end at the first other word, and an error exits with 125. */
	/* argv[0] is the command's name. `*status` starts as EXIT_DONE. */
	struct pmukit_error *(*run)(int argc, char **argv, int *status);
};

extern const struct command archive_command;
extern const struct command buildid_cache_command;
extern const struct command buildid_list_command;
extern const struct command annotate_command;
extern const struct command cache_command;
extern const struct command evlist_command;
extern const struct command inject_command;
extern const struct command catalog_command;
extern const struct command doctor_command;
extern const struct command embed_command;
extern const struct command encode_command;
extern const struct command list_command;
extern const struct command plan_command;
extern const struct command c2c_command;
extern const struct command decode_command;
extern const struct command mem_command;
extern const struct command compare_command;
extern const struct command diff_command;
extern const struct command metrics_command;
extern const struct command record_command;
extern const struct command report_command;
extern const struct command script_command;
extern const struct command serve_command;
extern const struct command stat_command;
extern const struct command top_command;

/* One line on stderr, after "pmukit: ", with control characters made visible. */
PRINTF_LIKE(1, 2) void print_notice(const char *format, ...);
