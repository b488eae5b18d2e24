#include "listing/listing.h"

#include "base/scan.h"
#include "metric/bind.h"
#include "output/escape.h"
#include <string.h>

#define NO_GROUP_NAME "(no group)"

static const char *const origin_names[] = {
	[ORIGIN_VENDOR] = "vendor",
	[ORIGIN_PORTABLE] = "portable",
	[ORIGIN_USER] = "user",
};

/* A metric under one of its groups. */
struct member {
	const char *group;
	const struct metric *metric;
};

struct metric_listing {
	struct event_list events;
	struct metric_list all;
	VECTOR(const struct metric *) kept;
	VECTOR(struct member) members; /* By group. */
	struct arena arena;
};

static void metric_listing_free(struct metric_listing *listing)
{
	metric_list_free(&listing->all);
	event_list_free(&listing->events);
	vector_free(&listing->kept);
	vector_free(&listing->members);
	arena_free(&listing->arena);
}

static const struct catalog_metric *entry_of(const struct metric *metric)
{
	return &metric->bound->definition->entry;
}

/* With `by_group`, the words must match the group's name; else the metric may match instead. */
static bool member_matches(const struct member *member, const struct string_vector *words,
                           bool by_group)
{
	const struct metric *metric = member->metric;

	vector_for_each(word, words)
		if (!word_matches(*word, member->group) &&
		    (by_group || !(word_matches(*word, metric->name) ||
		                   word_matches_prose(*word, metric->description))))
			return false;
	return true;
}

static struct pmukit_error *add_members(struct metric_listing *listing, const struct metric *metric,
                                        const struct string_vector *words, bool by_group)
{
	const char *groups = entry_of(metric)->groups, *group;
	size_t count_before = listing->members.count, length;
	bool has_group = false;

	while (next_group(&groups, &group, &length)) {
		struct member member = { arena_substring(&listing->arena, group, length), metric };

		TRY_ALLOC(member.group);
		if (member_matches(&member, words, by_group))
			TRY(vector_push(&listing->members, member));
		has_group = true;
	}
	if (!has_group && !by_group && member_matches(&(struct member){ "", metric }, words, false))
		TRY(vector_push(&listing->members, (struct member){ "", metric }));
	return listing->members.count > count_before ? vector_push(&listing->kept, metric) : NULL;
}

static int compare_members(const void *first, const void *second)
{
	const struct member *a = first, *b = second;

	return COMPARE(!*a->group, !*b->group)
	               ?: name_compare(a->group, b->group) ?: COMPARE(a->metric, b->metric);
}

static struct pmukit_error *collect(struct metric_listing *listing, struct platform *platform,
                                    const struct string_vector *words, bool by_group)
{
	struct metric_options options;

	TRY(metric_options_of(platform, &options));
	TRY(metric_select(&listing->all, platform, &options, "all", &listing->events));
	vector_for_each(metric, &listing->all.metrics)
		if (metric->bound->parameter <= 0)
			TRY(add_members(listing, metric, words, by_group));
	vector_sort(&listing->members, compare_members);
	return NULL;
}

/* Where the group that starts at `first` ends. */
static size_t group_end(const struct metric_listing *listing, size_t first)
{
	const struct member *members = listing->members.items;
	size_t end = first;

	while (end < listing->members.count && name_equal(members[end].group, members[first].group))
		end++;
	return end;
}

/* The label of a metric with '?' is that of its first instance. */
static const char *title_of(const struct metric *metric)
{
	return metric->bound->parameter == NO_PARAMETER ? metric->label : metric->name;
}

static struct pmukit_error *print_by_group(const struct metric_listing *listing, bool describes,
                                           FILE *out)
{
	static const struct table_column columns[] = { { .width_limit = NAME_WIDTH_LIMIT }, { 0 } };
	const struct member *members = listing->members.items;

	for (size_t i = 0; i < listing->members.count;) {
		AUTO_TABLE struct table table = TABLE(columns);

		if (i)
			putc('\n', out);
		print_visible(out, *members[i].group ? members[i].group : NO_GROUP_NAME);
		fputs(":\n", out);
		table.indent = 2;
		for (size_t end = group_end(listing, i); i < end; i++) {
			const struct metric *metric = members[i].metric;

			table_add(&table, title_of(metric));
			table_printf(&table, "%s%s", metric->unavailable ? "[unavailable] " : "",
			             describes ? metric->description : "");
		}
		TRY(table_print(&table, out));
	}
	return NULL;
}

static struct pmukit_error *print_details(const struct metric *metric, FILE *out)
{
	static const struct table_column columns[2] = { 0 };
	const struct metric_definition *definition = metric->bound->definition;
	const struct catalog_metric *entry = &definition->entry;
	AUTO_TABLE struct table table = TABLE(columns);

	print_visible(out, title_of(metric));
	putc('\n', out);
	table.indent = 4;
	add_detail(&table, "description", entry->description);
	if (strcmp(entry->long_description, entry->description) != 0)
		add_detail(&table, "details", entry->long_description);
	add_detail(&table, "groups", entry->groups);
	add_detail(&table, "formula", entry->formula);
	if (entry->scale != 1) {
		table_add(&table, "scale");
		table_printf(&table, "%g", entry->scale);
	}
	add_detail(&table, "unit", entry->unit);
	add_detail(&table, "threshold", entry->threshold);
	add_detail(&table, "source", definition->place ?: origin_names[definition->origin]);
	add_detail(&table, "unavailable", metric->unavailable ?: "");
	return table_print(&table, out);
}

static struct pmukit_error *add_metric(struct table *table, const struct metric_listing *listing,
                                       const struct metric *metric)
{
	const struct catalog_metric *entry = entry_of(metric);
	AUTO_VECTOR struct string_vector groups = { 0 };
	AUTO_VECTOR struct string_vector events = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	const char *rest = entry->groups, *group;
	size_t length;

	while (next_group(&rest, &group, &length)) {
		TRY_ALLOC(group = arena_substring(&arena, group, length));
		TRY(vector_push(&groups, group));
	}
	for (size_t i = 0; i < metric->event_count; i++) {
		const struct event *event = &listing->events.events.items[metric->events[i]];

		/* An event that is spread over PMUs is named once. */
		if (!i || event->selector != event[-1].selector)
			TRY(vector_push(&events, event->name));
	}
	table_add(table, metric->name);
	table_add(table, metric->pmu);
	table_add(table, metric->description);
	table_add_if_any(table, entry->long_description);
	table_add_list(table, &groups);
	table_add_if_any(table, entry->formula);
	table_add_if_any(table, entry->threshold);
	table_add_if_any(table, entry->unit);
	table_add_real(table, entry->scale);
	table_add(table, origin_names[metric->bound->definition->origin]);
	table_add(table, metric->unavailable);
	table_add_list(table, &events);
	return NULL;
}

static struct pmukit_error *write_metrics(const struct metric_listing *listing,
                                          const struct output *output)
{
	static const struct table_column columns[] = {
		{ .name = "name" },
		{ .name = "pmu" },
		{ .name = "description" },
		{ .name = "long_description" },
		{ .name = "groups" },
		{ .name = "formula" },
		{ .name = "threshold" },
		{ .name = "unit" },
		{ .name = "scale", .kind = COLUMN_REAL },
		{ .name = "source" },
		{ .name = "unavailable" },
		{ .name = "events" },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(metric, &listing->kept)
		TRY(add_metric(&table, listing, *metric));
	return table_write(&table, output);
}

static struct pmukit_error *write_groups(const struct metric_listing *listing,
                                         const struct output *output)
{
	static const struct table_column columns[] = { { .name = "name" }, { .name = "metrics" } };
	const struct member *members = listing->members.items;
	AUTO_TABLE struct table table = TABLE(columns);

	for (size_t i = 0; i < listing->members.count;) {
		AUTO_VECTOR struct string_vector names = { 0 };

		table_add(&table, members[i].group);
		for (size_t end = group_end(listing, i); i < end; i++)
			if (!names.count ||
			    !name_equal(members[i].metric->name, *vector_last(&names)))
				TRY(vector_push(&names, members[i].metric->name));
		table_add_list(&table, &names);
	}
	return table_write(&table, output);
}

static struct pmukit_error *write_as_perf(const struct metric_listing *listing,
                                          const struct output *output)
{
	static const struct table_column columns[] = {
		{ .name = "MetricGroup" },
		{ .name = "MetricName" },
		{ .name = "MetricExpr", .is_optional = true },
		{ .name = "MetricThreshold", .is_optional = true },
		{ .name = "BriefDescription" },
		{ .name = "PublicDescription", .is_optional = true },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(member, &listing->members) {
		const struct catalog_metric *entry = entry_of(member->metric);

		table_add(&table, member->group);
		table_add(&table, member->metric->name);
		table_add_if_any(&table, entry->formula);
		table_add_if_any(&table, entry->threshold);
		table_add(&table, member->metric->description);
		table_add_if_any(&table, entry->long_description);
	}
	return table_write(&table, output);
}

static void print_names(const struct metric_listing *listing, bool by_group, FILE *out)
{
	for (size_t i = 0; i < (by_group ? listing->members.count : listing->kept.count);
	     i = by_group ? group_end(listing, i) : i + 1) {
		print_visible(out, by_group ? listing->members.items[i].group
		                            : listing->kept.items[i]->name);
		putc(' ', out);
	}
	putc('\n', out);
}

struct pmukit_error *list_metrics(struct platform *platform, struct list_request *request)
{
	AUTO(metric_listing_free) struct metric_listing listing = { 0 };
	const struct list_filter *filter = &request->filter;
	const struct output *output = &request->output;
	bool by_group = filter->classes == CLASS_METRIC_GROUP;

	if (filter->topic)
		return error_new(PMUKIT_INVALID,
		                 "metrics have groups, not topics: try `list metricgroup NAME`");
	TRY(collect(&listing, platform, &filter->words, by_group));
	if (!listing.kept.count)
		TRY(notices_add(&request->notices, NOTICE_FILTER, NULL, "no metric%s of %s matches",
		                by_group ? " group" : "", platform_name(platform)));
	if (request->only_names) {
		print_names(&listing, by_group, output->stream);
		return NULL;
	}
	if (request->is_like_perf && request->output.format == FORMAT_JSON)
		return write_as_perf(&listing, output);
	if (output->format != FORMAT_TABLE)
		return by_group ? write_groups(&listing, output) : write_metrics(&listing, output);
	if (!request->detailed)
		return print_by_group(&listing, !request->no_descriptions, output->stream);
	vector_for_each(metric, &listing.kept)
		TRY(print_details(*metric, output->stream));
	return NULL;
}
