/*
 * How a program's regions reach `pmukit stat`, which keeps a memory file and names it in the
 * environment as /proc/PID/fd/N. Programs append messages, each in one write.
 *
 * A message is fields that each end in a NUL. Numbers are decimal, and a double goes as its bits.
 *
 *	pmukit-regions-1 started PID
 *	pmukit-regions-1 totals PID {region PATH CALLS {event|metric VALUE}...}... end
 *	VALUE = NAME UNIT STATUS COUNT DOUBLE COVERAGE REASON
 */
#pragma once

#include "base/text.h"
#include <pmukit/regions.h>

#define REGION_REPORT_VARIABLE "PMUKIT_REGIONS"
#define REGION_EVENTS_VARIABLE "PMUKIT_REGIONS_EVENTS"
#define REGION_METRICS_VARIABLE "PMUKIT_REGIONS_METRICS"
#define REGION_REPORT_NAME "pmukit-regions"
#define REGION_REPORT_FORMAT REGION_REPORT_NAME "-1"
/* In bytes. The formats of stat repeat a path in each of its rows. */
#define MAX_REGION_PATH 4096

/* Neither can fail: a program works the same whether or not anyone is listening. */
void region_report_start(const char *path);
void region_report_totals(const char *path, const struct pmukit_regions_totals *totals);
