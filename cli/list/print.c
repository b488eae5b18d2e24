#include "list.h"

#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"
#include <string.h>

static const char *const precision_names[] = { "", "possible", "required" };

static const char *precision_name(const struct list_entry *entry)
{
	return precision_names[MIN(entry->precise, ARRAY_SIZE(precision_names) - 1)];
}

static void print_heading(const struct list_entry *entry)
{
	print_visible(stdout, entry->topic);
	if (strcmp(entry->topic, entry->pmu) != 0) {
		fputs(" (", stdout);
		print_visible(stdout, entry->pmu);
		if (entry->instances > 1)
			printf(", %zu instances", entry->instances);
		putchar(')');
	}
	if (entry->unexposed)
		fputs(" [not exposed on this machine]", stdout);
	if (entry->unconfirmed)
		fputs(" [unconfirmed: this CPU may lack some]", stdout);
	puts(":");
}

static void add_summary(struct table *table, const struct list_entry *entry)
{
	table_printf(table, "%s%s%s", entry->selector, *entry->alias ? " or " : "", entry->alias);
	table_printf(table, "%s%s%s", *entry->approximation ? "[approximate] " : "",
	             entry->deprecated ? "[deprecated] " : "",
	             *entry->description ? entry->description : entry->encoding);
}

void add_detail(struct table *table, const char *label, const char *value)
{
	if (*value) {
		table_add(table, label);
		table_add(table, value);
	}
}

static struct pmukit_error *print_details(const struct list_entry *entry)
{
	static const struct table_column columns[2] = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);

	fputs("  ", stdout);
	print_visible(stdout, entry->selector);
	puts(entry->deprecated ? " [deprecated]" : "");
	table.indent = 6;
	add_detail(&table, "alias", entry->alias);
	add_detail(&table, "description", entry->description);
	if (strcmp(entry->long_description, entry->description) != 0)
		add_detail(&table, "details", entry->long_description);
	add_detail(&table, "approximate", entry->approximation);
	add_detail(&table, "encoding", entry->encoding);
	if (*entry->unit || entry->scale != 1) {
		table_add(&table, "one count is");
		table_printf(&table, "%g%s%s", entry->scale, *entry->unit ? " " : "", entry->unit);
	}
	if (entry->precise) {
		table_add(&table, "precise");
		table_printf(&table, "%s%s", precision_name(entry),
		             entry->has_data_address ? ", with the data address" : "");
	}
	add_detail(&table, "errata", entry->errata);
	return table_print(&table, stdout);
}

static struct pmukit_error *print_group(const struct list_entry *entries, size_t count,
                                        bool detailed)
{
	static const struct table_column columns[] = { { .width_limit = NAME_WIDTH_LIMIT }, { 0 } };
	AUTO_TABLE struct table table = TABLE(columns);

	print_heading(entries);
	table.indent = 2;
	for (size_t i = 0; i < count; i++) {
		if (detailed)
			TRY(print_details(&entries[i]));
		else
			add_summary(&table, &entries[i]);
	}
	return table_print(&table, stdout);
}

static bool share_heading(const struct list_entry *a, const struct list_entry *b)
{
	return !strcmp(a->topic, b->topic) && !strcmp(a->pmu, b->pmu) &&
	       a->unconfirmed == b->unconfirmed;
}

struct pmukit_error *listing_print(const struct listing *listing, bool detailed)
{
	const struct list_entry *entries = listing->entries.items;

	for (size_t first = 0, end = 0; first < listing->entries.count; first = end) {
		while (end < listing->entries.count &&
		       share_heading(&entries[first], &entries[end]))
			end++;
		if (first)
			putchar('\n');
		TRY(print_group(&entries[first], end - first, detailed));
	}
	return NULL;
}

void put_if_any(struct json_writer *json, const char *key, const char *value)
{
	json_put_string(json, key, *value ? value : NULL);
}

void listing_print_json(const struct listing *listing)
{
	struct json_writer json = { .out = stdout };

	json_begin_array(&json, NULL);
	vector_for_each(entry, &listing->entries) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", entry->name);
		json_put_string(&json, "pmu", entry->pmu);
		json_put_string(&json, "description", entry->description);
		json_put_string(&json, "event", entry->selector);
		json_put_string(&json, "topic", entry->topic);
		put_if_any(&json, "alias", entry->alias);
		put_if_any(&json, "long_description", entry->long_description);
		put_if_any(&json, "encoding", entry->encoding);
		put_if_any(&json, "approximation", entry->approximation);
		put_if_any(&json, "errata", entry->errata);
		put_if_any(&json, "unit", entry->unit);
		json_put_double(&json, "scale", entry->scale);
		json_put_uint(&json, "instances", entry->instances);
		put_if_any(&json, "precise", precision_name(entry));
		json_put_bool(&json, "deprecated", entry->deprecated);
		json_put_bool(&json, "unconfirmed", entry->unconfirmed);
		json_put_bool(&json, "unexposed", entry->unexposed);
		json_end_object(&json);
	}
	json_end_array(&json);
}
