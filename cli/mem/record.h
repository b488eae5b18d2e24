/* Recording for `mem` and `c2c`, which differ only in what each sample holds. */
#pragma once

#include "command.h"
#include "output/format.h"
#include "record/memory_method.h"

extern const struct command mem_record_command, c2c_record_command;

#define OPTION_HEAP_STACKS(flag) \
	OPTION_FLAG(0, "heap-stacks", flag, "name heap objects by their whole allocation stacks")

/* By enum memory_method, and then NULL. */
extern const char *const memory_method_names[];

/* Of --type: sets `loads` and `stores`. */
MUST_CHECK struct pmukit_error *parse_access_types(const char *list,
                                                   struct memory_request *request);

/* What --dry-run shows. */
MUST_CHECK struct pmukit_error *print_memory_attrs(const struct memory_choice *choice,
                                                   const struct record_settings *settings,
                                                   struct platform *platform,
                                                   enum output_format format);
