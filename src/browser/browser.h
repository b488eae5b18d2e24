/* The terminal browser. Each of these returns when the user quits. */
#pragma once

#include "annotate/annotation.h"
#include "browser/pane.h"
#include "memory/report.h"
#include "sharing/sharing.h"
#include "top/top.h"

/* What the user asked for that takes counting the recording again. */
struct recount {
	struct text keys; /* Empty if they stay. */
	bool other_time;  /* Wall-clock time in place of samples, or the reverse. */
};

/* The screen stays open for the next call. The report must have kept its profile, unless it is of
 * wall time. */
MUST_CHECK struct pmukit_error *browse_report(struct browser *browser, enum color_choice color,
                                              struct report *report, struct analysis *analysis,
                                              struct recount *recount);
MUST_CHECK struct pmukit_error *browse_top(struct top *top, enum color_choice color);
MUST_CHECK struct pmukit_error *browse_annotations(const struct annotations *annotations,
                                                   const struct notices *notices,
                                                   enum color_choice color);

/* In place of mem_report_choose_views(). */
MUST_CHECK struct pmukit_error *mem_report_choose_outline(struct mem_report *report);
MUST_CHECK struct pmukit_error *browse_memory(const struct mem_report *report,
                                              const struct notices *notices,
                                              enum color_choice color);
MUST_CHECK struct pmukit_error *browse_sharing(const struct sharing *sharing,
                                               const struct notices *notices,
                                               enum color_choice color);
