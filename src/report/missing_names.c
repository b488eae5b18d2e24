/* How much of a profile has no symbol, and in which binaries. */
#include "report/parts.h"

#define LEAST_PERCENT 5.0
#define MOST_BINARIES 3

struct unnamed_binary {
	uint64_t period;
	const char *name;
};

struct unnamed_binaries VECTOR_OF(struct unnamed_binary);

static int heaviest_first(const void *left, const void *right)
{
	const struct unnamed_binary *a = left, *b = right;

	return COMPARE(b->period, a->period) ?: strcmp(a->name, b->name);
}

static struct pmukit_error *find_binaries(const struct named_stacks *named,
                                          const struct event_total *event,
                                          struct unnamed_binaries *binaries)
{
	const struct place_table *places = &named->places;
	AUTO_FREE uint64_t *periods = calloc(places->names.keys.count + 1, sizeof(*periods));
	struct stack_span stacks = stacks_of_event(named, event);

	TRY_ALLOC(periods);
	vector_for_each(stack, &stacks) {
		const struct site *site = &places->sites.items[stack->own_site];

		if (!places->places.items[site->place].raw_name)
			periods[site->dso] += stack->period;
	}
	for (size_t id = 0; id < places->names.keys.count; id++)
		if (periods[id])
			TRY(vector_push(binaries, (struct unnamed_binary){
							  periods[id], name_of_id(places, id) }));
	vector_sort(binaries, heaviest_first);
	return NULL;
}

static bool is_stripped(const struct symbol_store *store, const char *name)
{
	const struct binary *binary;

	for (size_t id = 0; (binary = symbol_store_binary_at(store, id)); id++)
		if (binary->is_stripped && !strcmp(binary->name, name))
			return true;
	return false;
}

struct pmukit_error *report_note_missing_names(const struct report *report)
{
	const struct event_total *event = report->named.events.items;
	AUTO_VECTOR struct unnamed_binaries binaries = { 0 };
	AUTO_TEXT struct text listed = { 0 };
	bool any_is_stripped = false;
	uint64_t period = 0;

	if (!report->named.stacks.count)
		return NULL;
	vector_for_each(other, &report->named.events)
		if (other->kept.samples > event->kept.samples)
			event = other;
	TRY(find_binaries(&report->named, event, &binaries));

	uint64_t base = report_base(report, event - report->named.events.items).period;

	for (size_t i = 0; i < binaries.count; i++) {
		const struct unnamed_binary *binary = &binaries.items[i];
		double percent = percent_of(binary->period, base);

		period += binary->period;
		if (i >= MOST_BINARIES || (i && percent < 1))
			continue;
		text_separate(&listed, ", ");
		text_printf(&listed, "%.0f%% in %s", percent, binary->name);
		any_is_stripped |= is_stripped(report->analysis->symbols, binary->name);
	}
	TRY(text_check(&listed));
	if (percent_of(period, base) < LEAST_PERCENT)
		return NULL;
	/* Whatever else keeps a binary from having symbols has a notice of its own. */
	return notices_add(report->notices, NOTICE_MISSING_NAMES,
	                   any_is_stripped ? "for a stripped binary, install its debug symbols or "
	                                     "set DEBUGINFOD_URLS"
	                                   : NULL,
	                   "%.0f%% of %s fell in code with no symbol: %s", percent_of(period, base),
	                   event->name, listed.data);
}
