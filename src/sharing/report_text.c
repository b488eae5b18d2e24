#include "sharing/report.h"

#include "base/text.h"
#include "memory/advice.h"
#include "output/escape.h"
#include "output/number.h"
#include <inttypes.h>

#define MOST_THREADS_SHOWN 4
#define MOST_SITES_SHOWN 3

static void print_summary(const struct sharing *sharing, FILE *out)
{
	static const char *const kinds[] = { "", "local ", "remote " };

	fprintf(out, "# %" PRIu64 " samples, %u-byte cache lines\n", sharing->samples,
	        sharing->line_size);
	if (sharing->basis == BASIS_HITM)
		fprintf(out,
		        sharing->ranked_by
		                ? "# Ranked by %sHITM; shares are of all %" PRIu64 " HITM samples\n"
		                : "# Ranked by %sHITM, of which there are %" PRIu64 " samples\n",
		        kinds[sharing->ranked_by], sharing->total_weight);
	if (sharing->basis == BASIS_TIME)
		fprintf(out,
		        "# Ranked by an estimate of time, from timer samples; %.1f%% of them are "
		        "unresolved\n",
		        percent_of(sharing->unresolved, sharing->total_weight));
}

static void add_threads(struct table *table, const struct sharing_threads *threads)
{
	AUTO_TEXT struct text text = { 0 };

	for (size_t i = 0; i < MIN(threads->count, MOST_THREADS_SHOWN); i++)
		text_printf(&text, "%s%d", i ? "," : "", threads->items[i].tid);
	if (threads->count > MOST_THREADS_SHOWN)
		text_printf(&text, " +%zu", threads->count - MOST_THREADS_SHOWN);
	table->failed |= text.failed;
	table_add(table, text_string(&text));
}

static void add_code(struct table *table, const struct sharing_code *code)
{
	const char *symbol = code->symbol ?: "[unknown]";

	if (code->file)
		table_printf(table, "%s (%s:%u)", symbol, basename(code->file), code->line);
	else
		table_add(table, symbol);
}

static void add_offset(struct table *table, const struct contended_line *line,
                       const struct shared_offset *offset)
{
	const struct data_place *place = &offset->place;

	table_printf(table, "%u", offset->offset);
	if (offset->size)
		table_printf(table, "%u", offset->size);
	else
		table_add(table, "?");
	table_printf(table, "%.1f%%", percent_of(offset->counts.weight, line->counts.weight));
	table_printf(table, "%" PRIu64, offset->counts.reads);
	table_printf(table, "%" PRIu64, offset->counts.writes);
	table_add(table, offset->verdict == SHARING_TRUE ? "true" : "false");
	if (place->field && place->object != line->object)
		table_printf(table, "%s in %s", place->field, place->object->name);
	else
		table_add(table, place->field ?: place->object->name);
	add_threads(table, &offset->threads);
	for (size_t site = 0; site < MIN(offset->code.count, MOST_SITES_SHOWN + 1); site++) {
		for (size_t i = 1; site && i < table->column_count; i++)
			table_add(table, "");
		if (site < MOST_SITES_SHOWN)
			add_code(table, &offset->code.items[site]);
		else
			table_printf(table, "+%zu more", offset->code.count - site);
	}
}

static struct pmukit_error *print_line(const struct sharing *sharing,
                                       const struct contended_line *line, FILE *out)
{
	static const struct table_column columns[] = {
		{ .title = "Offset", .right_aligned = true },
		{ .title = "Size", .right_aligned = true },
		{ .title = "Share", .right_aligned = true },
		{ .title = "Reads", .right_aligned = true },
		{ .title = "Writes", .right_aligned = true },
		{ .title = "Sharing" },
		{ .title = "Data", .width_limit = 40 },
		{ .title = "Threads" },
		{ .title = "Code" },
	};
	AUTO_TABLE struct table table = TABLE(columns);
	const struct sharing_counts *counts = &line->counts;

	fprintf(out, "\n%td. %s in ", line - sharing->lines.items + 1,
	        sharing_verdict_name(line->verdict));
	print_visible(out, line->object->name);
	fprintf(out, ", line 0x%" PRIx64 ", %zu threads\n   %.1f%% ", line->address,
	        line->threads.count, percent_of(counts->weight, sharing->total_weight));
	if (sharing->basis == BASIS_HITM)
		fprintf(out,
		        "of HITM: %" PRIu64 " local, %" PRIu64 " on-chip, %" PRIu64
		        " other-socket\n\n",
		        counts->hitm_local, counts->hitm_on_chip, counts->hitm_other_socket);
	else
		fprintf(out, "of the time (estimate), %" PRIu64 " samples\n\n", counts->weight);
	table.indent = 3;
	vector_for_each(offset, &line->offsets)
		add_offset(&table, line, offset);
	TRY(table_print(&table, out));
	return print_advice(out, line->advice);
}

struct pmukit_error *sharing_print_text(const struct sharing *sharing, FILE *out)
{
	print_summary(sharing, out);
	if (!sharing->lines.count)
		fprintf(out, "\n%s\n", sharing->note);
	vector_for_each(line, &sharing->lines)
		TRY(print_line(sharing, line, out));
	if (sharing->lines_found > sharing->lines.count)
		fprintf(out, "\n# %zu more; --limit 0 shows every line\n",
		        sharing->lines_found - sharing->lines.count);
	return NULL;
}
