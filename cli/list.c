#include "list/list.h"

#include "base/suggest.h"
#include "base/text.h"
#include "options.h"
#include <string.h>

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

static struct pmukit_error *find_events(struct platform *platform, const struct list_filter *filter,
                                        struct listing *listing)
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

		print_notice("%s", pmukit_error_message(message));
	}
	if (no_tracepoints && (wants_all || !found) && machine_is_live(platform_machine(platform)))
		print_notice("tracepoints are left out: %s", pmukit_error_message(no_tracepoints));
	keep_matches(listing, filter);
	return NULL;
}

static void list_filter_free(struct list_filter *filter)
{
	vector_free(&filter->words);
}

static struct pmukit_error *run(int argc, char **argv, int *status __attribute__((unused)))
{
	struct platform_options machine = { 0 };
	AUTO(list_filter_free) struct list_filter filter = { 0 };
	bool detailed = false, as_json = false, cpus = false, metrics = false;
	const struct option_spec specs[] = {
		OPTION_STRING(0, "topic", "TOPIC", &filter.topic, "only the events of this topic"),
		OPTION_FLAG('v', "long", &detailed, "show full descriptions, encodings and errata"),
		OPTION_FLAG(0, "deprecated", &filter.deprecated, "include deprecated events"),
		OPTION_FLAG(0, "metrics", &metrics, "list the metrics instead of events"),
		OPTION_FLAG(0, "cpus", &cpus, "list the CPU models instead of events"),
		OPTION_FLAG('j', "json", &as_json, "print JSON"),
		OPTIONS_MACHINE(&machine),
		{ 0 },
	};
	struct operands operands;

	TRY(options_parse(&list_command, specs, argc, argv, &operands));
	if (cpus && (machine.cpu || machine.sysroot || filter.topic || metrics))
		return error_new(
			PMUKIT_INVALID,
			"--cpus lists models, and takes no --cpu, --sysroot, --topic or --metrics");
	if (cpus)
		return list_cpus(operands.words, as_json);

	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(listing_free) struct listing listing = { 0 };

	TRY(list_filter_set(&filter, operands.words, metrics));
	TRY(platform_open(&machine, &platform));
	if (filter.classes & METRIC_CLASSES)
		return list_metrics(platform, &filter, detailed, as_json);
	TRY(find_events(platform, &filter, &listing));
	if (!as_json)
		return listing_print(&listing, detailed);
	listing_print_json(&listing);
	return NULL;
}

const struct command list_command = {
	.name = "list",
	.summary = "List and search the events and metrics of this or any other CPU",
	.usage = "list [OPTIONS] [hw|sw|cache|pmu|tracepoint] [PATTERN...]\n"
		 "list [OPTIONS] --metrics|metric|metricgroup [PATTERN...]\n"
		 "list --cpus [--json] [PATTERN...]",
	.examples = "  pmukit list sw                        software events\n"
		    "  pmukit list tlb miss                  both words, in a name or description\n"
		    "  pmukit list 'sched:*'                 a glob\n"
		    "  pmukit list --cpu power8 --topic marked\n"
		    "  pmukit list --cpu broadwell --long mem_load_uops_retired\n"
		    "  pmukit list --cpu broadwell --metrics --long miss_rate\n"
		    "  pmukit list --cpus powerpc\n",
	.run = run,
};
