/* What a report's formats share. */
#pragma once

#include "output/number.h"
#include "profile/call_tree.h"
#include "report/report.h"

/* What an event's percentages are of. */
static inline struct weight report_base(const struct report *report, uint32_t event)
{
	const struct event_total *total = &report->named.events.items[event];

	return report->settings.is_relative ? total->kept : total->whole;
}

static inline bool report_has_part(const struct report *report, uint32_t event,
                                   const struct hybrid_part *part)
{
	return report->settings.merges_cores && part->has_partners && part->merged == event;
}

/* missing_names.c. It goes by the event with the most samples. */
MUST_CHECK struct pmukit_error *report_note_missing_names(const struct report *report);

/* tables.c */
MUST_CHECK struct pmukit_error *report_write_tables(const struct report *report,
                                                    const struct output *output);

/* hierarchy.c. It applies the limit itself, and takes each row's tree from `flat`. */
MUST_CHECK struct pmukit_error *report_print_hierarchy(const struct report *report, uint32_t event,
                                                       const struct table *flat,
                                                       const struct output *output);

/* ranking.c. The comparison is 0 where the settings' ranking does not tell two rows apart. */
int report_rank_rows(const struct report *report, const struct row *a, const struct row *b);
void report_apply_ranking(struct report *report);

/* modes.c. Call it once the rows are in their last order. */
MUST_CHECK struct pmukit_error *report_split_modes(struct report *report);

/* title.c */
void report_print_title(const struct report *report, uint32_t index, FILE *out);

/* report.c. Grouping changes only the table, so another thread may do it. */
MUST_CHECK struct pmukit_error *report_group_rows(struct report *report);
/* Leaves the rows that were asked for, in the order that was asked for. */
void report_arrange_rows(struct report *report);

/* tree.c */
MUST_CHECK struct pmukit_error *report_print_tree(const struct report *report,
                                                  const struct output *output,
                                                  const struct call_tree *tree, uint64_t base,
                                                  struct text *out);

/* summary.c */
void report_print_header(const struct report *report, FILE *out);
void report_put_header(const struct report *report, struct json_writer *json);
/* For --header-only and --stats. */
MUST_CHECK struct pmukit_error *report_write_summary(const struct report *report,
                                                     const struct output *output);

/* thread_counts.c */
MUST_CHECK struct pmukit_error *report_note_thread_counts(const struct report *report);
MUST_CHECK struct pmukit_error *report_print_thread_counts(const struct report *report,
                                                           const struct output *output);
MUST_CHECK struct pmukit_error *report_put_thread_counts(const struct report *report,
                                                         struct json_writer *json);

/* run_queue.c and spike_table.c */
MUST_CHECK struct pmukit_error *report_write_run_queue(const struct report *report,
                                                       const struct output *output);
MUST_CHECK struct pmukit_error *report_write_spikes(const struct report *report,
                                                    const struct output *output);

/* folded.c */
MUST_CHECK struct pmukit_error *folded_add(struct folded *folded, const struct named_stacks *named,
                                           const char *wanted);
/* Fails if no recording had the wanted event. If none was wanted, it names those left out. */
MUST_CHECK struct pmukit_error *folded_check_event(const struct folded *folded, const char *wanted,
                                                   struct notices *notices);
void folded_print(struct folded *folded, FILE *out);
void folded_free(struct folded *folded);

/* pprof.c. It sorts the report's stacks. */
MUST_CHECK struct pmukit_error *report_write_pprof(struct report *report, FILE *out);

/* page.c. Before counting: keeps threads, slices of time and code apart, as a page needs. */
void report_prepare_page(struct report *report, const struct filter *filter);
/* It lists source lines if the stacks were named with them. */
MUST_CHECK struct pmukit_error *report_write_page(struct report *report, FILE *out);
