/* Opening one event in one place, and saying why that cannot be done. */
#pragma once

#include "count/target.h"

/* Whether `attr` is open to fewer privilege levels than the event asked for. */
static inline bool fell_back_to_user(const struct event *event, const struct perf_event_attr *attr)
{
	return attr->exclude_kernel && !event->attr.exclude_kernel;
}

/* NULL, or a note that `attr` leaves out virtual machines, which the event did not ask for. */
const char *guest_mode_change(const struct event *event, const struct perf_event_attr *attr);

bool errno_is_denial(int number);

/*
 * Appends cause and fix, and returns true, if the event must not be handed to the kernel: its type
 * could mean another PMU, or its count could only be a false zero.
 */
bool event_explain_obstacle(const struct event *event, struct machine *machine,
                            struct text *reason);

/*
 * Returns a descriptor or -errno. `attr` starts as the event's, with the caller's additions. Where
 * the user left the choice open, this gives up kernel counting, guest counting and precision as
 * needed, and on success leaves in `attr` what was opened. A :P event starts from its own level,
 * if it has one.
 */
int event_open(const struct event *event, struct perf_event_attr *attr, struct counter_place place,
               int group_fd);

/* Appends one line, cause then fix, for the errno that event_open() gave. */
void event_explain_refusal(const struct event *event, const struct target *target,
                           struct counter_place place, int number, struct text *reason);
