#include "compare/cause_tables.h"

#include "output/escape.h"
#include <math.h>

/* A C++ name can fill a page, and a pull request's comment has a limit. */
#define MOST_NAME_BYTES 160

#define CAUSE_COLUMNS(interval_left_out) \
	{ .name = "command", .kind = COLUMN_INTEGER }, { .name = "event" }, { .name = "status" }, \
		{ .name = "change_percent", .title = "Of total", .kind = COLUMN_REAL }, \
		{ .name = "low_percent", .kind = COLUMN_REAL }, \
		{ .name = "high_percent", .kind = COLUMN_REAL }, \
		{ .title = "Interval", .left_out = (interval_left_out) }, \
		{ .name = "baseline", .title = "Baseline", .kind = COLUMN_REAL }, \
		{ .name = "value", .title = "Candidate", .kind = COLUMN_REAL }, \
		{ .name = "function", .title = "Function" }, { .name = "binary" }, \
	{ \
		.name = "line", .title = "Line" \
	}

static const struct table_column uncertain_columns[] = { CAUSE_COLUMNS(0) };
static const struct table_column exact_columns[] = { CAUSE_COLUMNS(UINT64_MAX) };

static void add_count(struct table *table, double count, const char *event)
{
	table_add_real(table, count);
	if (!strcmp(event, "cpu-clock"))
		table_show(table, count < 1e9 ? "%.3g msec" : "%.0f msec", count / 1e6);
}

static void add_name(struct table *table, const char *name)
{
	int length = MOST_NAME_BYTES;

	table_add_static(table, name);
	if (strlen(name) <= MOST_NAME_BYTES)
		return;
	/* Not in the middle of a character. */
	while (length && (name[length] & 0xc0) == 0x80)
		length--;
	table_show(table, "%.*s...", length, name);
}

static void add_rows(struct table *table, const struct causes *causes,
                     const struct cause_vector *rows, int64_t command)
{
	vector_for_each(cause, rows) {
		double low = 100 * (cause->share - cause->margin);
		double high = 100 * (cause->share + cause->margin);

		table_add_int(table, command);
		table_add_static(table, causes->event);
		table_add_static(table, causes->side->simulator ? "simulated" : "sampled");
		table_add_real(table, 100 * cause->share);
		table_show(table, "%s%+.2f%%", low <= 0 && high >= 0 ? "~ " : "",
		           100 * cause->share);
		table_add_real(table, low);
		table_add_real(table, high);
		table_printf(table, "%+.2f%% to %+.2f%%", low, high);
		add_count(table, cause->baseline, causes->event);
		add_count(table, cause->candidate, causes->event);
		add_name(table, cause->function);
		table_add_static(table, *cause->binary ? cause->binary : NULL);
		if (cause->file)
			table_printf(table, "%s:%u", cause->file, cause->line);
		else
			table_add_missing(table);
	}
}

static struct pmukit_error *print_table(const struct causes *causes,
                                        const struct cause_vector *rows, const char *heading,
                                        const struct output *output)
{
	AUTO_TABLE struct table table = TABLE(exact_columns);
	bool is_sampled = !causes->side->simulator, has_doubt = false;
	FILE *out = output->stream;

	if (!rows->count)
		return NULL;
	vector_for_each(cause, rows) {
		if (cause->margin >= 0.00005)
			table.columns = uncertain_columns;
		has_doubt |= fabs(cause->share) <= cause->margin;
	}
	add_rows(&table, causes, rows, 0);
	fputs("Changes in ", out);
	if (output->format == FORMAT_MARKDOWN)
		print_markdown_text(out, causes->event);
	else
		print_visible(out, causes->event);
	fprintf(out, ", by %s%s%s:\n\n", heading,
	        is_sampled ? ", from samples of further runs" : "",
	        has_doubt ? " (~ may be noise)" : "");
	TRY(table_write(&table, output));
	putc('\n', out);
	return NULL;
}

struct pmukit_error *causes_print(const struct causes *causes, const struct output *output)
{
	/* In a pull request, each function's chief line is enough at first sight. */
	bool is_folded = output->format == FORMAT_MARKDOWN && causes->lines.count;

	TRY(print_table(causes, &causes->functions, "function", output));
	if (is_folded)
		fputs("<details><summary>Source lines</summary>\n\n", output->stream);
	TRY(print_table(causes, &causes->lines, "source line", output));
	if (is_folded)
		fputs("</details>\n\n", output->stream);
	return NULL;
}

struct pmukit_error *causes_put(const struct comparison *comparison, struct json_writer *json)
{
	AUTO_TABLE struct table functions = TABLE(uncertain_columns);
	AUTO_TABLE struct table lines = TABLE(uncertain_columns);

	vector_for_each(causes, &comparison->causes) {
		int64_t command = causes->side - comparison->sides.list.items;

		add_rows(&functions, causes, &causes->functions, command);
		add_rows(&lines, causes, &causes->lines, command);
	}
	TRY(table_put_rows(&functions, json, "causes"));
	return table_put_rows(&lines, json, "line_causes");
}
