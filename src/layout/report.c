/* `mem layout`, in each format. */
#include "layout/layout.h"

#include "output/escape.h"
#include "output/number.h"
#include "output/table.h"
#include <inttypes.h>

static const struct table_column field_columns[] = {
	{ .name = "type", .left_out = BIT(FORMAT_JSON) },
	{ "Offset", .name = "offset", .kind = COLUMN_INTEGER },
	{ "Size", .name = "size", .kind = COLUMN_INTEGER },
	{ "Line", .name = "line", .kind = COLUMN_INTEGER },
	{ "Heat", .name = "percent", .kind = COLUMN_PERCENT, .csv_decimals = 2, .is_heat = true },
	{ .name = "samples", .kind = COLUMN_INTEGER },
	{ "Reads", .name = "reads", .kind = COLUMN_INTEGER },
	{ "Writes", .name = "writes", .kind = COLUMN_INTEGER },
	{ "Hot", .name = "hot", .kind = COLUMN_FLAG },
	{ "Field", .name = "field" },
	{ .name = "proposed_offset", .kind = COLUMN_INTEGER },
};

static const struct table_column proposal_columns[] = {
	{ "Offset", .name = "offset", .kind = COLUMN_INTEGER },
	{ "Size", .name = "size", .kind = COLUMN_INTEGER },
	{ "Line", .name = "line", .kind = COLUMN_INTEGER },
	{ "Proposed order", .name = "field" },
	{ .name = "starts_line", .kind = COLUMN_FLAG },
};

static void add_place(struct table *table, uint64_t start, uint64_t size, unsigned line_size)
{
	uint64_t first = start / line_size, last = (start + MAX(size, 1) - 1) / line_size;

	table_add_uint(table, start);
	table_add_uint(table, size);
	table_add_uint(table, first);
	if (last != first)
		table_show(table, "%" PRIu64 "-%" PRIu64, first, last);
}

static void add_count(struct table *table, uint64_t count)
{
	table_add_uint(table, count);
	if (!count)
		table_show(table, "%s", "");
}

static void add_fields(struct table *table, const struct struct_layout *layout, unsigned line_size)
{
	vector_for_each(field, &layout->fields) {
		table_add_static(table, layout->name);
		add_place(table, field->start, field->size, line_size);
		table_add_real(table, percent_of(field->samples, layout->samples));
		if (!field->samples)
			table_show(table, "%s", "");
		table_add_uint(table, field->samples);
		add_count(table, field->reads);
		add_count(table, field->writes);
		add_count(table, field->is_hot);
		table_add_static(table, field->name);
		if (!field->name)
			table_show(table, "(hole)");
		if (field->name && layout->proposal.count)
			table_add_uint(table, field->proposed_start);
		else
			table_add_missing(table);
	}
}

static void add_proposal(struct table *table, const struct struct_layout *layout,
                         unsigned line_size)
{
	vector_for_each(field, &layout->proposal) {
		add_place(table, (*field)->proposed_start, (*field)->size, line_size);
		table_add_static(table, (*field)->name);
		table_add_uint(table, (*field)->starts_line);
	}
}

static struct pmukit_error *put_layout(const struct layouts *layouts,
                                       const struct struct_layout *layout, struct json_writer *json)
{
	AUTO_TABLE struct table fields = TABLE(field_columns);
	AUTO_TABLE struct table proposal = TABLE(proposal_columns);

	add_fields(&fields, layout, layouts->line_size);
	add_proposal(&proposal, layout, layouts->line_size);
	json_begin_object(json, NULL);
	json_put_string(json, "type", layout->name);
	json_put_string(json, "language", language_name(layout->language));
	json_put_uint(json, "size", layout->size);
	json_put_uint(json, "hole_bytes", layout->hole_bytes);
	json_put_uint(json, "samples", layout->samples);
	json_put_uint(json, "type_only", layout->type_only);
	json_put_string(json, "advice", layout->advice);
	json_put_uint(json, "proposed_size",
	              layout->proposal.count ? layout->proposed_size : layout->size);
	TRY(table_put_rows(&fields, json, "fields"));
	TRY(table_put_rows(&proposal, json, "proposal"));
	json_end_object(json);
	return NULL;
}

static struct pmukit_error *write_json(const struct layouts *layouts, const struct notices *notices,
                                       FILE *out)
{
	struct json_writer json = { .out = out };

	json_begin_object(&json, NULL);
	json_put_uint(&json, "samples", layouts->samples);
	json_put_bool(&json, "estimated", layouts->method == ACCESS_TIMER);
	json_put_uint(&json, "line_size", layouts->line_size);
	json_put_uint(&json, "types_found", layouts->all.count);
	json_begin_array(&json, "types");
	for (size_t i = 0; i < layouts->shown; i++)
		TRY(put_layout(layouts, &layouts->all.items[i], &json));
	json_end_array(&json);
	notices_put(notices, &json);
	json_end_object(&json);
	return NULL;
}

static struct pmukit_error *print_layout(const struct layouts *layouts,
                                         const struct struct_layout *layout,
                                         const struct output *output)
{
	AUTO_TABLE struct table fields = TABLE(field_columns);
	AUTO_TABLE struct table proposal = TABLE(proposal_columns);
	FILE *out = output->stream;

	add_fields(&fields, layout, layouts->line_size);
	add_proposal(&proposal, layout, layouts->line_size);
	fields.indent = proposal.indent = 3;
	putc('\n', out);
	print_visible(out, layout->name);
	fprintf(out, ": %" PRIu64 " bytes, %" PRIu64 " in holes; %.1f%% of the samples",
	        layout->size, layout->hole_bytes, percent_of(layout->samples, layouts->samples));
	if (layout->type_only)
		fprintf(out, ", %.1f%% of them known by type only",
		        percent_of(layout->type_only, layout->samples));
	fputs("\n\n", out);
	TRY(table_write(&fields, output));
	TRY(print_advice(out, layout->advice));
	if (!layout->proposal.count)
		return NULL;
	putc('\n', out);
	return table_write(&proposal, output);
}

struct pmukit_error *layouts_write(const struct layouts *layouts, const struct notices *notices,
                                   const struct output *output)
{
	static const char *const heats[] = { [ACCESS_HARDWARE] = "the share of sampled accesses",
		                             [ACCESS_TIMER] =
		                                     "an estimate of time, from timer samples",
		                             [ACCESS_FIRST_TOUCH] = "the share of first touches" };
	AUTO_TABLE struct table fields = TABLE(field_columns);

	if (output->format == FORMAT_JSON)
		return write_json(layouts, notices, output->stream);
	if (output->format == FORMAT_CSV) {
		for (size_t i = 0; i < layouts->shown; i++)
			add_fields(&fields, &layouts->all.items[i], layouts->line_size);
		return table_write(&fields, output);
	}
	fprintf(output->stream, "# %" PRIu64 " samples, %u-byte cache lines\n", layouts->samples,
	        layouts->line_size);
	if (layouts->shown)
		fprintf(output->stream, "# Heat is %s\n", heats[layouts->method]);
	for (size_t i = 0; i < layouts->shown; i++)
		TRY(print_layout(layouts, &layouts->all.items[i], output));
	if (layouts->shown < layouts->all.count)
		fprintf(output->stream, "\n# %zu more; --limit 0 shows every type\n",
		        layouts->all.count - layouts->shown);
	return NULL;
}
