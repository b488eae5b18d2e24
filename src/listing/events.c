#include "listing/listing.h"

#include "output/escape.h"
#include <string.h>

static const char *const precision_names[] = { "", "possible", "required" };

static const char *precision_name(const struct list_entry *entry)
{
	return precision_names[MIN(entry->precise, ARRAY_SIZE(precision_names) - 1)];
}

static void print_heading(const struct list_entry *entry, FILE *out)
{
	print_visible(out, entry->topic);
	if (strcmp(entry->topic, entry->pmu) != 0) {
		fputs(" (", out);
		print_visible(out, entry->pmu);
		if (entry->instances > 1)
			fprintf(out, ", %zu instances", entry->instances);
		putc(')', out);
	}
	if (entry->unexposed)
		fputs(" [not exposed on this machine]", out);
	if (entry->unconfirmed)
		fputs(" [unconfirmed: this CPU may lack some]", out);
	fputs(":\n", out);
}

static const char *perf_kind(const struct list_entry *entry)
{
	return entry->class == CLASS_HARDWARE     ? "Hardware event"
	       : entry->class == CLASS_CACHE      ? "Hardware cache event"
	       : entry->class == CLASS_TRACEPOINT ? "Tracepoint event"
	       : entry->class == CLASS_PMU        ? "Kernel PMU event"
	       : strcmp(entry->pmu, "tool")       ? "Software event"
	                                          : "Tool event";
}

static void add_summary(struct table *table, const struct list_entry *entry,
                        const struct list_request *request)
{
	/* Scripts search for the kind to learn what works here. */
	if (request->is_like_perf && !entry->unexposed &&
	    (entry->class != CLASS_PMU || !*entry->description)) {
		table_printf(table, "%s%s%s", entry->selector, *entry->alias ? " OR " : "",
		             entry->alias);
		table_printf(table, "[%s]", perf_kind(entry));
		return;
	}
	table_printf(table, "%s%s%s", entry->selector, *entry->alias ? " or " : "", entry->alias);
	if (request->no_descriptions) {
		table_add_static(table, "");
		return;
	}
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

static struct pmukit_error *print_details(const struct list_entry *entry, FILE *out)
{
	static const struct table_column columns[2] = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);

	fputs("  ", out);
	print_visible(out, entry->selector);
	fputs(entry->deprecated ? " [deprecated]\n" : "\n", out);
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
	return table_print(&table, out);
}

static struct pmukit_error *print_group(const struct list_entry *entries, size_t count,
                                        const struct list_request *request, FILE *out)
{
	static const struct table_column columns[] = { { .width_limit = NAME_WIDTH_LIMIT }, { 0 } };
	AUTO_TABLE struct table table = TABLE(columns);

	print_heading(entries, out);
	table.indent = 2;
	for (size_t i = 0; i < count; i++) {
		if (request->detailed)
			TRY(print_details(&entries[i], out));
		else
			add_summary(&table, &entries[i], request);
	}
	return table_print(&table, out);
}

static bool share_heading(const struct list_entry *a, const struct list_entry *b)
{
	return !strcmp(a->topic, b->topic) && !strcmp(a->pmu, b->pmu) &&
	       a->unconfirmed == b->unconfirmed;
}

static struct pmukit_error *print_groups(const struct listing *listing,
                                         const struct list_request *request, FILE *out)
{
	const struct list_entry *entries = listing->entries.items;

	for (size_t first = 0, end = 0; first < listing->entries.count; first = end) {
		while (end < listing->entries.count &&
		       share_heading(&entries[first], &entries[end]))
			end++;
		if (first)
			putc('\n', out);
		TRY(print_group(&entries[first], end - first, request, out));
	}
	return NULL;
}

static const struct table_column entry_columns[] = {
	{ .name = "name" },
	{ .name = "pmu" },
	{ .name = "description" },
	{ .name = "event" },
	{ .name = "topic" },
	{ .name = "alias" },
	{ .name = "long_description" },
	{ .name = "encoding" },
	{ .name = "approximation" },
	{ .name = "errata" },
	{ .name = "unit" },
	{ .name = "scale", .kind = COLUMN_REAL },
	{ .name = "instances", .kind = COLUMN_INTEGER },
	{ .name = "precise" },
	{ .name = "deprecated", .kind = COLUMN_FLAG },
	{ .name = "unconfirmed", .kind = COLUMN_FLAG },
	{ .name = "unexposed", .kind = COLUMN_FLAG },
};

static void fill_entry(struct table *table, size_t row)
{
	const struct list_entry *entry = (const struct list_entry *)table->context + row;

	table_add_static(table, entry->name);
	table_add_static(table, entry->pmu);
	table_add_static(table, entry->description);
	table_add_static(table, entry->selector);
	table_add_static(table, entry->topic);
	table_add_if_any(table, entry->alias);
	table_add_if_any(table, entry->long_description);
	table_add_if_any(table, entry->encoding);
	table_add_if_any(table, entry->approximation);
	table_add_if_any(table, entry->errata);
	table_add_if_any(table, entry->unit);
	table_add_real(table, entry->scale);
	table_add_uint(table, entry->instances);
	table_add_if_any(table, precision_name(entry));
	table_add_uint(table, entry->deprecated);
	table_add_uint(table, entry->unconfirmed);
	table_add_uint(table, entry->unexposed);
}

static const struct table_column perf_columns[] = {
	{ .name = "Unit", .is_optional = true },
	{ .name = "Topic", .is_optional = true },
	{ .name = "EventName" },
	{ .name = "EventAlias", .is_optional = true },
	{ .name = "EventType" },
	{ .name = "Deprecated", .is_optional = true },
	{ .name = "BriefDescription", .is_optional = true },
	{ .name = "PublicDescription", .is_optional = true },
	{ .name = "Encoding", .is_optional = true },
};

static void fill_as_perf(struct table *table, size_t row)
{
	const struct list_entry *entry = (const struct list_entry *)table->context + row;
	bool is_named = entry->class == CLASS_PMU;

	table_add_static(table, is_named ? entry->pmu : NULL);
	table_add_static(table, is_named ? entry->topic : NULL);
	table_add_static(table, entry->selector);
	table_add_if_any(table, entry->alias);
	table_add_static(table, perf_kind(entry));
	table_add_static(table, entry->deprecated ? "1" : NULL);
	table_add_if_any(table, entry->description);
	table_add_if_any(table, entry->long_description);
	if (*entry->encoding)
		table_printf(table, "%s/%s/", entry->pmu, entry->encoding);
	else
		table_add_missing(table);
}

/* A bare name cannot say that it is of no use here, so those are left out. */
static void print_names(const struct listing *listing, FILE *out)
{
	vector_for_each(entry, &listing->entries) {
		if (entry->unexposed)
			continue;
		print_visible(out, entry->selector);
		putc(' ', out);
	}
	putc('\n', out);
}

struct pmukit_error *list_events(struct platform *platform, struct list_request *request)
{
	AUTO(listing_free) struct listing listing = { 0 };
	AUTO_TABLE struct table table =
		request->is_like_perf ? TABLE(perf_columns) : TABLE(entry_columns);

	TRY(listing_find(platform, &request->filter, &listing, &request->notices));
	if (request->only_names) {
		print_names(&listing, request->output.stream);
		return NULL;
	}
	if (request->output.format == FORMAT_TABLE)
		return print_groups(&listing, request, request->output.stream);
	table.fill = request->is_like_perf ? fill_as_perf : fill_entry;
	table.row_count = listing.entries.count;
	table.context = listing.entries.items;
	return table_write(&table, &request->output);
}
