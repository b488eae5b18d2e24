/* The events to sample on this machine. */
#pragma once

#include "base/notice.h"
#include "record/settings.h"

/* Parses the settings' events, or cycles. Where cycles cannot be sampled, cpu-clock stands in. */
MUST_CHECK struct pmukit_error *record_choose_events(const struct record_settings *settings,
                                                     struct platform *platform,
                                                     struct event_list *list,
                                                     struct notices *notices);
