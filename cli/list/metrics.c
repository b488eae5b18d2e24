#include "list.h"

#include "base/scan.h"
#include "metric/bind.h"
#include "options.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"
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

static struct pmukit_error *print_by_group(const struct metric_listing *listing)
{
	static const struct table_column columns[] = { { .width_limit = NAME_WIDTH_LIMIT }, { 0 } };
	const struct member *members = listing->members.items;

	for (size_t i = 0; i < listing->members.count;) {
		AUTO_TABLE struct table table = TABLE(columns);

		if (i)
			putchar('\n');
		print_visible(stdout, *members[i].group ? members[i].group : NO_GROUP_NAME);
		puts(":");
		table.indent = 2;
		for (size_t end = group_end(listing, i); i < end; i++) {
			const struct metric *metric = members[i].metric;

			table_add(&table, title_of(metric));
			table_printf(&table, "%s%s", metric->unavailable ? "[unavailable] " : "",
			             metric->description);
		}
		TRY(table_print(&table, stdout));
	}
	return NULL;
}

static struct pmukit_error *print_details(const struct metric *metric)
{
	static const struct table_column columns[2] = { 0 };
	const struct metric_definition *definition = metric->bound->definition;
	const struct catalog_metric *entry = &definition->entry;
	AUTO_TABLE struct table table = TABLE(columns);

	print_visible(stdout, title_of(metric));
	putchar('\n');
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
	return table_print(&table, stdout);
}

static struct pmukit_error *put_groups(struct json_writer *json, const char *groups)
{
	const char *group;
	size_t length;

	json_begin_array(json, "groups");
	while (next_group(&groups, &group, &length)) {
		AUTO_FREE char *name = strndup(group, length);

		TRY_ALLOC(name);
		json_put_string(json, NULL, name);
	}
	json_end_array(json);
	return NULL;
}

static struct pmukit_error *print_metrics_json(const struct metric_listing *listing)
{
	struct json_writer json = { .out = stdout };

	json_begin_array(&json, NULL);
	vector_for_each(kept, &listing->kept) {
		const struct metric *metric = *kept;
		const struct catalog_metric *entry = entry_of(metric);

		json_begin_object(&json, NULL);
		json_put_string(&json, "name", metric->name);
		json_put_string(&json, "pmu", metric->pmu);
		json_put_string(&json, "description", metric->description);
		put_if_any(&json, "long_description", entry->long_description);
		TRY(put_groups(&json, entry->groups));
		put_if_any(&json, "formula", entry->formula);
		put_if_any(&json, "threshold", entry->threshold);
		put_if_any(&json, "unit", entry->unit);
		json_put_double(&json, "scale", entry->scale);
		json_put_string(&json, "source", origin_names[metric->bound->definition->origin]);
		json_put_string(&json, "unavailable", metric->unavailable);
		json_begin_array(&json, "events");
		for (size_t i = 0; i < metric->event_count; i++) {
			const struct event *event =
				&listing->events.events.items[metric->events[i]];

			/* An event that is spread over PMUs is named once. */
			if (!i || event->selector != event[-1].selector)
				json_put_string(&json, NULL, event->name);
		}
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	return NULL;
}

static void print_groups_json(const struct metric_listing *listing)
{
	const struct member *members = listing->members.items;
	struct json_writer json = { .out = stdout };

	json_begin_array(&json, NULL);
	for (size_t i = 0; i < listing->members.count;) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", members[i].group);
		json_begin_array(&json, "metrics");
		for (size_t first = i, end = group_end(listing, i); i < end; i++)
			if (i == first ||
			    !name_equal(members[i].metric->name, members[i - 1].metric->name))
				json_put_string(&json, NULL, members[i].metric->name);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
}

struct pmukit_error *list_metrics(struct platform *platform, const struct list_filter *filter,
                                  bool detailed, bool as_json)
{
	AUTO(metric_listing_free) struct metric_listing listing = { 0 };
	bool by_group = filter->classes == CLASS_METRIC_GROUP;

	if (filter->topic)
		return error_new(PMUKIT_INVALID,
		                 "metrics have groups, not topics: try `list metricgroup NAME`");
	TRY(collect(&listing, platform, &filter->words, by_group));
	if (!listing.kept.count)
		print_notice("no metric%s of %s matches", by_group ? " group" : "",
		             platform_name(platform));
	if (as_json && !by_group)
		return print_metrics_json(&listing);
	if (as_json)
		print_groups_json(&listing);
	else if (!detailed)
		return print_by_group(&listing);
	else
		vector_for_each(metric, &listing.kept)
			TRY(print_details(*metric));
	return NULL;
}
