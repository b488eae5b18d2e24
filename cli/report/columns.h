/* What --sort and --fields mean: the keys, the columns and the order of the rows. */
#pragma once

#include "report/settings.h"

/* `usual` is the keys if none are given, and those that a list starting with + adds to. */
MUST_CHECK struct pmukit_error *report_settle_columns(const struct report_options *options,
                                                      const char *usual, struct report *report);
/* Once it is known whether children are shown by default. A whole list of fields decides that. */
void report_settle_children(const struct report_options *options, struct report_settings *settings);
/* perf leaves out the column of a key that a filter fixes, unless that would leave none. */
void hide_fixed_keys(const struct filter_options *filter, const struct sort_order *order,
                     struct field_list *hidden);
