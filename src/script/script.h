/* Prints each sample of a recording, in time order. */
#pragma once

#include "output/output.h"
#include "profile/analysis.h"
#include "profile/filter.h"
#include "script/fields.h"

struct script_settings {
	struct field_choice fields;
	bool with_header, only_header;
	bool with_tasks, with_mappings, with_switches, with_losses, with_cgroups;
	bool dumps_records;
	bool nanoseconds, whole_paths;
	bool is_like_perf; /* As 6.12 prints, where what pmukit has released is as 6.1 did. */
	bool since_first, since_previous; /* What times are measured from. */
	bool hide_stacks;
	bool all_inlined, no_inlined; /* With neither, only unwound frames show inlined calls. */
	int most_frames;
};

static inline bool script_shows_task_events(const struct script_settings *settings)
{
	return settings->with_tasks || settings->with_mappings || settings->with_switches ||
	       settings->with_losses || settings->with_cgroups;
}

bool script_needs_symbols(const struct script_settings *settings,
                          const struct recording_header *header);

/* As perf's text, CSV or lines of JSON. A reader that leaves early, as head does, is no error. */
MUST_CHECK struct pmukit_error *script_print(struct analysis *analysis, const struct filter *filter,
                                             const struct script_settings *settings,
                                             const struct output *output, struct notices *notices);
