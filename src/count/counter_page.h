/* Reading a counter with no system call, from its mapped page and the counter instruction. */
#pragma once

#include "count/reading.h"
#include <linux/perf_event.h>

/* Whether pmukit knows the instruction of the architecture that it was built for. */
extern const bool counter_instruction_is_known;

/*
 * For a counter of the calling thread. False if it must be read() this time: it is off the
 * hardware, or the kernel allows no user access or offers no clock to bring the times up to date.
 */
bool counter_page_read(const volatile struct perf_event_mmap_page *page, struct reading *reading);
