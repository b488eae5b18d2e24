/* Running under perf's name. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#define PERF_VERSION "6.12.0"

enum perf_exit_status {
	PERF_EXIT_NO_COMMAND = 1,
	PERF_EXIT_USAGE = 129,
	PERF_EXIT_ERROR = 255,
};

/* Then perf's meaning holds wherever pmukit's differs. */
static inline bool is_called_perf(void)
{
	return !strcmp(program_invocation_short_name, "perf");
}

/* What to use in place of a command of perf's, or NULL if perf has no such command. */
const char *perf_command_advice(const char *name);
