/* Which fields each event prints: perf's defaults, changed by -F. */
#pragma once

#include "perfdata/recording.h"

enum script_field {
	SCRIPT_COMM = 1 << 0,
	SCRIPT_PID = 1 << 1,
	SCRIPT_TID = 1 << 2,
	SCRIPT_CPU = 1 << 3,
	SCRIPT_TIME = 1 << 4,
	SCRIPT_PERIOD = 1 << 5,
	SCRIPT_EVENT = 1 << 6,
	SCRIPT_TRACE = 1 << 7,
	SCRIPT_ADDRESS = 1 << 8,
	SCRIPT_WEIGHT = 1 << 9,
	SCRIPT_INSTRUCTION_LATENCY = 1 << 10,
	SCRIPT_IP = 1 << 11,
	SCRIPT_SYMBOL = 1 << 12,
	SCRIPT_SYMBOL_OFFSET = 1 << 13,
	SCRIPT_BINARY = 1 << 14,
	SCRIPT_SOURCE_LINE = 1 << 15,
	SCRIPT_REGISTERS = 1 << 16,
	SCRIPT_BRANCHES = 1 << 17,
	SCRIPT_BRANCH_SYMBOLS = 1 << 18,
	SCRIPT_PHYSICAL_ADDRESS = 1 << 19,
	SCRIPT_DATA_SOURCE = 1 << 20,
	SCRIPT_SOURCE_TEXT = 1 << 21,
	SCRIPT_CGROUP = 1 << 22,
	SCRIPT_MISC = 1 << 23,
	SCRIPT_INTERRUPT_REGISTERS = 1 << 24,
	SCRIPT_DATA_PAGE_SIZE = 1 << 25,
	SCRIPT_CODE_PAGE_SIZE = 1 << 26,
	SCRIPT_BINARY_OFFSET = 1 << 27,
	SCRIPT_BRANCH_SPECULATION = 1 << 28, /* No field of its own: the last flag of a branch. */
};

#define SCRIPT_TASK_FIELDS \
	(SCRIPT_COMM | SCRIPT_PID | SCRIPT_TID | SCRIPT_CPU | SCRIPT_MISC | SCRIPT_TIME)
/* Those that say what is at an address. */
#define SCRIPT_NAME_FIELDS \
	(SCRIPT_SYMBOL | SCRIPT_SYMBOL_OFFSET | SCRIPT_BINARY | SCRIPT_SOURCE_LINE)

/* Zero it. */
struct field_choice {
	/* By the attr's type. The last stands for every PMU with a type of its own. */
	struct field_change {
		bool replaces_defaults;
		uint32_t added, removed;
	} types[PERF_TYPE_MAX + 1];
};

#define EVERY_EVENT_TYPE (-1)

/* Applies one -F to the events of one PERF_TYPE_*, or to all. */
MUST_CHECK struct pmukit_error *field_choice_parse(struct field_choice *choice, int type,
                                                   const char *list);
/* Refuses a field that was asked for and that no event can print. */
MUST_CHECK struct pmukit_error *field_choice_check(const struct field_choice *choice,
                                                   const struct recording_header *header);
/* Leaves out what the event did not sample. */
uint32_t fields_of_event(const struct field_choice *choice, const struct perf_event_attr *attr,
                         bool shows_stack);
