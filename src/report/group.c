#include "report/group.h"

#include "output/escape.h"
#include "report/parts.h"
#include <inttypes.h>

#define MOST_MEMBERS 64

void event_group_free(struct event_group *group)
{
	vector_free(&group->events);
	vector_free(&group->rows);
	arena_free(&group->arena);
}

/* NULL if the report's events are no longer the recording's, or that has no groups. */
static const struct recording_header *header_with_groups(const struct report *report)
{
	const struct recording_header *header = report->analysis ? report->analysis->header : NULL;

	return header && header->events.count == report->named.events.count &&
	                       recording_has_groups(header)
	               ? header
	               : NULL;
}

bool recording_has_groups(const struct recording_header *header)
{
	vector_for_each(event, &header->events)
		if ((*event)->leader != (*event)->index)
			return true;
	return false;
}

struct pmukit_error *event_group_find(struct event_group *group, uint32_t event)
{
	const struct report *report = group->report;
	bool joins = report->settings.is_group;
	const struct recording_header *header = joins ? header_with_groups(report) : NULL;

	group->is_recorded = header;
	for (uint32_t i = event; i < report->named.events.count; i++) {
		uint32_t leader = header ? header->events.items[i]->leader : joins ? 0 : i;

		if (leader != event)
			break;
		if (report->named.events.items[i].kept.samples)
			TRY(vector_push(&group->events, i));
	}
	if (group->events.count > MOST_MEMBERS)
		return error_new(PMUKIT_LIMIT,
		                 "the limit is %d events side by side; use --no-group",
		                 MOST_MEMBERS);
	return NULL;
}

/* That of --group-sort-idx, or in a smaller group the first. */
static size_t deciding_member(const struct event_group *group)
{
	size_t member = group->report->settings.deciding_member;

	return member < group->events.count ? member : 0;
}

static uint64_t weight_in(const struct joined_row *row, size_t member)
{
	return row->members[member] ? row->members[member]->children_period : 0;
}

static int compare_joined(const void *left, const void *right, void *context)
{
	const struct joined_row *a = *(struct joined_row *const *)left,
				*b = *(struct joined_row *const *)right;
	const struct event_group *group = context;
	size_t first = deciding_member(group);
	int order = first ? 0 : report_rank_rows(group->report, &a->shown, &b->shown);

	order = order ?: COMPARE(weight_in(b, first), weight_in(a, first));
	for (size_t i = 0; !order && i < group->events.count; i++)
		order = COMPARE(weight_in(b, i), weight_in(a, i));
	/* Rows of equal weight are by name in each event's table. */
	for (size_t i = 0; !order && i < group->events.count; i++)
		order = COMPARE((uintptr_t)a->members[i], (uintptr_t)b->members[i]);
	return order;
}

static struct pmukit_error *add_member(struct event_group *group, size_t member,
                                       struct intern_table *keys)
{
	const struct row_table *table = &group->report->table;
	struct row_span span = row_table_span(table, group->events.items[member]);
	uint64_t key[KEY_COUNT];
	uint32_t id;

	for (const struct row *row = span.first; row < span.end; row++) {
		for (size_t i = 0; i < table->order.count; i++)
			key[i] = row_value(table, row, i);
		TRY(intern_add(keys, key, table->order.count * sizeof(*key), &id));
		while (id >= group->rows.count) {
			struct joined_row *joined = (void *)ARENA_NEW(
				&group->arena, uint64_t,
				sizeof(*joined) / sizeof(uint64_t) + group->events.count);

			TRY_ALLOC(joined);
			joined->shown =
				member ? (struct row){ .context = row->context, .site = row->site }
				       : *row;
			TRY(vector_push(&group->rows, joined));
		}
		group->rows.items[id]->members[member] = row;
	}
	return NULL;
}

struct pmukit_error *event_group_join(struct event_group *group)
{
	const struct report *report = group->report;
	AUTO(intern_table_free) struct intern_table keys = { 0 };
	size_t first = deciding_member(group), kept = 0;
	uint64_t base = report_base(report, group->events.items[first]).period;

	for (size_t member = 0; member < group->events.count; member++)
		TRY(add_member(group, member, &keys));
	vector_for_each(row, &group->rows)
		if (percent_of(weight_in(*row, first), base) >= report->settings.percent_limit)
			group->rows.items[kept++] = *row;
	group->rows.count = kept;
	if (kept)
		qsort_r(group->rows.items, kept, sizeof(struct joined_row *), compare_joined,
		        group);
	return NULL;
}

void event_group_print_title(const struct event_group *group, FILE *out)
{
	struct weight sum = { 0 };

	vector_for_each(event, &group->events) {
		struct weight base = report_base(group->report, *event);

		weight_add(&sum, base.samples, base.period);
	}
	fprintf(out, "# Samples: %" PRIu64 "  of events '%s", sum.samples,
	        group->is_recorded ? "anon group { " : "");
	vector_for_each(event, &group->events) {
		fputs(event == group->events.items ? "" : ", ", out);
		print_visible(out, group->report->named.events.items[*event].name);
	}
	fprintf(out, "%s'\n# Event count (approx.): %" PRIu64 "\n#\n",
	        group->is_recorded ? " }" : "", sum.period);
}

void event_group_add_numbers(const struct event_group *group, size_t row, enum shown_field field,
                             struct text *cell)
{
	for (size_t i = 0; i < group->events.count; i++) {
		const struct row *own = group->rows.items[row]->members[i] ?: &(struct row){ 0 };
		uint64_t base = report_base(group->report, group->events.items[i]).period;
		uint64_t number = field == SHOWN_SAMPLES    ? own->self.samples
		                  : field == SHOWN_CHILDREN ? own->children_period
		                                            : own->self.period;

		text_separate(cell, " ");
		if (field == SHOWN_SAMPLES || field == SHOWN_PERIOD)
			text_printf(cell, "%11" PRIu64, number);
		else
			text_printf(cell, "%6.2f%%", percent_of(number, base));
	}
}
