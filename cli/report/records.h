/* `report --tasks` and `report -D`, which show a recording's records and count no samples. */
#pragma once

#include "report/settings.h"

MUST_CHECK struct pmukit_error *report_records(const struct report_options *options,
                                               struct viewer *viewer);
