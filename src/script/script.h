/* Prints each sample of a recording, in time order. */
#pragma once

#include "profile/analysis.h"
#include "profile/filter.h"
#include "script/fields.h"

struct script_settings {
	struct field_choice fields;
	bool with_header;
	bool nanoseconds;
	bool hide_stacks;
	bool all_inlined, no_inlined; /* With neither, only unwound frames show inlined calls. */
	int most_frames;
};

bool script_needs_symbols(const struct script_settings *settings,
                          const struct recording_header *header);

/* A reader that leaves early, as head does, is no error. */
MUST_CHECK struct pmukit_error *script_print(struct analysis *analysis, const struct filter *filter,
                                             const struct script_settings *settings, int fd,
                                             struct notices *notices);
