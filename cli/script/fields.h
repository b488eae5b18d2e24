/* Which fields each event prints: perf's defaults, changed by -F. */
#pragma once

#include "perfdata/recording.h"

enum script_field {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_TIME = 1 << 4,
	FIELD_PERIOD = 1 << 5,
	FIELD_EVENT = 1 << 6,
	FIELD_TRACE = 1 << 7,
	FIELD_ADDRESS = 1 << 8,
	FIELD_WEIGHT = 1 << 9,
	FIELD_INSTRUCTION_LATENCY = 1 << 10,
	FIELD_IP = 1 << 11,
	FIELD_SYMBOL = 1 << 12,
	FIELD_SYMBOL_OFFSET = 1 << 13,
	FIELD_BINARY = 1 << 14,
	FIELD_SOURCE_LINE = 1 << 15,
	FIELD_REGISTERS = 1 << 16,
	FIELD_BRANCHES = 1 << 17,
	FIELD_BRANCH_SYMBOLS = 1 << 18,
	FIELD_PHYSICAL_ADDRESS = 1 << 19,
	FIELD_DATA_SOURCE = 1 << 20,
};

/* Zero it. */
struct field_choice {
	/* By the attr's type. The last stands for every PMU with a type of its own. */
	struct field_change {
		bool replaces_defaults;
		uint32_t added, removed;
	} types[PERF_TYPE_MAX + 1];
};

/* Applies one -F. */
MUST_CHECK struct pmukit_error *field_choice_parse(struct field_choice *choice, const char *list);
/* Refuses a field that was asked for and that no event can print. */
MUST_CHECK struct pmukit_error *field_choice_check(const struct field_choice *choice,
                                                   const struct recording_header *header);
/* Leaves out what the event did not sample. */
uint32_t fields_of_event(const struct field_choice *choice, const struct perf_event_attr *attr,
                         bool shows_stack);
