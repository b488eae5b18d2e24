/* The reasons and notes of rows, as one notice for all the rows that share one. */
#include "measure/results.h"

#include <string.h>

/* A notice names this many events, and counts the rest. */
#define MAX_NAMES_IN_NOTICE 8

static const char *remark_of(const struct count_row *row, bool is_interval)
{
	/* An idle thread or interval is no news. */
	if (!row->metric && row->count.status == COUNT_NEVER_RAN && !row->count.enabled &&
	    (is_interval || row->aggregation))
		return NULL;
	return row->cause ?: row->value.note;
}

static struct pmukit_error *name_rows_with(const struct results *results, const char *remark,
                                           struct text *names)
{
	AUTO(intern_table_free) struct intern_table seen = { 0 };
	uint32_t id;

	vector_for_each(row, &results->rows) {
		const char *own = remark_of(row, results->timestamp);
		size_t known = seen.keys.count;

		if (!own || strcmp(own, remark) != 0)
			continue;
		TRY(intern_add(&seen, row->value.name, strlen(row->value.name), &id));
		if (id == known && known < MAX_NAMES_IN_NOTICE) {
			text_separate(names, ", ");
			text_add(names, row->value.name);
		}
	}
	if (seen.keys.count > MAX_NAMES_IN_NOTICE)
		text_printf(names, " and %zu more", seen.keys.count - MAX_NAMES_IN_NOTICE);
	return text_check(names);
}

struct pmukit_error *results_add_notices(const struct results *results, struct intern_table *made,
                                         struct notices *notices)
{
	if (results->pass_count > 1)
		TRY(notices_add(notices, NOTICE_HINT, NULL,
		                "the counts come from %zu different runs of the command, and the "
		                "times from the first",
		                results->pass_count));
	vector_for_each(row, &results->rows) {
		const char *remark = remark_of(row, results->timestamp);
		AUTO_TEXT struct text names = { 0 };
		uint32_t id;

		if (!remark || intern_find(made, remark, strlen(remark), &id))
			continue;
		TRY(intern_add(made, remark, strlen(remark), &id));
		TRY(name_rows_with(results, remark, &names));
		TRY(notices_add(notices, row->cause ? NOTICE_NOT_COUNTED : NOTICE_ESTIMATE, NULL,
		                "%s: %s", text_string(&names), remark));
	}
	return NULL;
}
