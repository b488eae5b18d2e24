/* The events that match, and what to say if there are none. */
#include "listing/listing.h"

#include "base/suggest.h"

static struct pmukit_error *append_topics(const struct listing *listing,
                                          struct pmukit_error *message)
{
	const char *separator = "; the topics are ";
	const char *previous = "";

	vector_for_each(entry, &listing->entries) {
		if (strcmp(entry->topic, previous) != 0) {
			message = error_append(message, "%s%s", separator, entry->topic);
			separator = ", ";
			previous = entry->topic;
		}
	}
	return message;
}

static size_t count_kept(const struct listing *listing, const struct list_filter *filter)
{
	size_t count = 0;

	vector_for_each(entry, &listing->entries)
		count += list_filter_keeps(filter, entry);
	return count;
}

/* Says that nothing matches, and what to try. */
static struct pmukit_error *explain_no_match(const struct listing *listing,
                                             struct list_filter filter, const char *cpu)
{
	struct pmukit_error *message = error_new(PMUKIT_NOT_FOUND, "no event of %s matches", cpu);
	struct list_filter topic_alone = { .topic = filter.topic, .deprecated = true };

	if (!count_kept(listing, &topic_alone))
		return append_topics(listing, message);
	filter.deprecated = true;
	if (count_kept(listing, &filter))
		return error_append(message, ", except deprecated ones (see --deprecated)");
	if (filter.words.count != 1)
		return message;

	struct suggestions nearest = { .typed = filter.words.items[0] };

	vector_for_each(entry, &listing->entries)
		suggestions_offer(&nearest, entry->name);
	return suggestions_append(&nearest, message);
}

static void keep_matches(struct listing *listing, const struct list_filter *filter)
{
	size_t count = 0;

	vector_for_each(entry, &listing->entries)
		if (list_filter_keeps(filter, entry))
			listing->entries.items[count++] = *entry;
	listing->entries.count = count;
}

struct pmukit_error *listing_find(struct platform *platform, const struct list_filter *filter,
                                  struct listing *listing, struct notices *notices)
{
	unsigned classes = filter->classes ? filter->classes : ~0U;
	AUTO_POINTER(pmukit_error_free) struct pmukit_error *no_tracepoints = NULL;

	TRY(listing_add_events(listing, platform, classes));
	if (classes & CLASS_TRACEPOINT)
		no_tracepoints = listing_add_tracepoints(listing, platform);
	if (no_tracepoints && filter->classes)
		return TAKE(no_tracepoints);
	listing_sort(listing);

	bool found = count_kept(listing, filter) > 0;
	bool wants_all = !filter->words.count && !filter->topic;

	if (!found) {
		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *message =
			explain_no_match(listing, *filter, platform_name(platform));

		TRY(notices_add(notices, NOTICE_FILTER, NULL, "%s", pmukit_error_message(message)));
	}
	if (no_tracepoints && (wants_all || !found) && machine_is_live(platform_machine(platform)))
		TRY(notices_add(notices, NOTICE_HINT, NULL, "tracepoints are left out: %s",
		                pmukit_error_message(no_tracepoints)));
	keep_matches(listing, filter);
	return NULL;
}
