#include "sharing/report.h"

#include "base/text.h"
#include "output/number.h"
#include "output/page.h"
#include <math.h>

static void put_counts(struct json_writer *json, const struct sharing *sharing,
                       const struct sharing_counts *counts)
{
	json_put_double(json, "percent", percent_of(counts->weight, sharing->total_weight));
	json_put_uint(json, "samples", counts->samples);
	json_put_uint(json, "reads", counts->reads);
	json_put_uint(json, "writes", counts->writes);
	if (sharing->basis != BASIS_HITM) {
		json_put_null(json, "hitm");
		return;
	}
	json_begin_object(json, "hitm");
	json_put_uint(json, "local", counts->hitm_local);
	json_put_uint(json, "on_chip", counts->hitm_on_chip);
	json_put_uint(json, "other_socket", counts->hitm_other_socket);
	json_end_object(json);
}

static void put_threads(struct json_writer *json, const struct sharing_threads *threads)
{
	json_begin_array(json, "threads");
	vector_for_each(thread, threads) {
		json_begin_object(json, NULL);
		json_put_int(json, "pid", thread->pid);
		json_put_int(json, "tid", thread->tid);
		json_put_string(json, "comm", thread->comm);
		json_put_bool(json, "writes", thread->writes);
		json_end_object(json);
	}
	json_end_array(json);
}

static void put_unless_zero(struct json_writer *json, const char *key, unsigned value)
{
	if (value)
		json_put_uint(json, key, value);
	else
		json_put_null(json, key);
}

static void put_offset(struct json_writer *json, const struct sharing *sharing,
                       const struct shared_offset *offset)
{
	json_begin_object(json, NULL);
	json_put_uint(json, "offset", offset->offset);
	put_unless_zero(json, "size", offset->size);
	json_put_string(json, "object", offset->place.object->name);
	json_put_string(json, "field", offset->place.field);
	json_put_string(json, "verdict", sharing_verdict_name(offset->verdict));
	put_counts(json, sharing, &offset->counts);
	put_threads(json, &offset->threads);
	json_begin_array(json, "code");
	vector_for_each(code, &offset->code) {
		json_begin_object(json, NULL);
		json_put_string(json, "symbol", code->symbol);
		json_put_string(json, "file", code->file);
		put_unless_zero(json, "line", code->line);
		json_put_uint(json, "samples", code->samples);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void put_line(struct json_writer *json, const struct sharing *sharing,
                     const struct contended_line *line)
{
	json_begin_object(json, NULL);
	json_put_hex(json, "address", line->address);
	json_put_string(json, "object", line->object->name);
	json_put_string(json, "verdict", sharing_verdict_name(line->verdict));
	json_put_string(json, "also",
	                line->shows_both ? sharing_verdict_name(!line->verdict) : NULL);
	json_put_string(json, "advice", line->advice);
	put_counts(json, sharing, &line->counts);
	put_threads(json, &line->threads);
	json_begin_array(json, "offsets");
	vector_for_each(offset, &line->offsets)
		put_offset(json, sharing, offset);
	json_end_array(json);
	json_end_object(json);
}

static void put_report(struct json_writer *json, const struct sharing *sharing,
                       const struct notices *notices)
{
	bool by_time = sharing->basis == BASIS_TIME;

	json_begin_object(json, NULL);
	json_put_string(json, "recording", basename(sharing->recording_path));
	json_put_string(json, "ranked_by",
	                by_time                        ? "time"
	                : sharing->basis == BASIS_HITM ? "hitm"
	                                               : NULL);
	json_put_bool(json, "estimated", by_time);
	json_put_uint(json, "line_size", sharing->line_size);
	json_put_uint(json, "samples", sharing->samples);
	json_put_uint(json, "unresolved_samples", sharing->unresolved);
	json_put_uint(json, "hitm_samples", sharing->with_hitm);
	json_put_uint(json, "lines_found", sharing->lines_found);
	json_put_string(json, "note", sharing->note);
	json_put_bool(json, "conclusive", sharing->is_conclusive);
	json_begin_array(json, "lines");
	vector_for_each(line, &sharing->lines)
		put_line(json, sharing, line);
	json_end_array(json);
	notices_put(notices, json);
	json_end_object(json);
}

static void add_row(struct table *table, const struct sharing *sharing,
                    const struct contended_line *line, const struct shared_offset *offset)
{
	const struct sharing_counts *counts = &offset->counts;
	const uint64_t numbers[] = { counts->samples,      counts->reads,
		                     counts->writes,       counts->hitm_local,
		                     counts->hitm_on_chip, counts->hitm_other_socket };
	const struct sharing_code *code = offset->code.items;
	bool has_hitm = sharing->basis == BASIS_HITM;
	AUTO_TEXT struct text threads = { 0 };

	table_add_uint(table, line->address);
	table_add_static(table, sharing_verdict_name(line->verdict));
	table_add_uint(table, offset->offset);
	table_add_real(table, offset->size ? (double)offset->size : NAN);
	table_add_static(table, offset->place.object->name);
	table_add_static(table, offset->place.field);
	table_add_static(table, has_hitm ? "hitm" : "time");
	table_add_real(table, percent_of(counts->weight, sharing->total_weight));
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		table_add_real(table, i < 3 || has_hitm ? (double)numbers[i] : NAN);
	vector_for_each(thread, &offset->threads)
		text_printf(&threads, "%s%d", threads.length ? " " : "", thread->tid);
	table->failed |= threads.failed;
	table_add(table, text_string(&threads));
	table_add_static(table, code->symbol);
	if (code->file)
		table_printf(table, "%s:%u", code->file, code->line);
	else
		table_add_missing(table);
	table_add_static(table, line->advice);
}

static struct pmukit_error *write_csv(const struct sharing *sharing, const struct output *output)
{
	// clang-format off
	static const struct table_column columns[] = {
		{ .name = "address", .kind = COLUMN_HEX }, { .name = "verdict" }, { .name = "offset" },
		{ .name = "size" }, { .name = "object" }, { .name = "field" }, { .name = "ranked_by" },
		{ .name = "percent", .csv_decimals = 2 }, { .name = "samples" }, { .name = "reads" },
		{ .name = "writes" }, { .name = "hitm_local" }, { .name = "hitm_on_chip" },
		{ .name = "hitm_other_socket" }, { .name = "threads" }, { .name = "symbol" },
		{ .name = "source" }, { .name = "advice" },
	};
	// clang-format on
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(line, &sharing->lines)
		vector_for_each(offset, &line->offsets)
			add_row(&table, sharing, line, offset);
	return table_write(&table, output);
}

struct pmukit_error *sharing_write(const struct sharing *sharing, const struct notices *notices,
                                   const struct output *output)
{
	AUTO(page_close) FILE *page = NULL;

	if (output->format == FORMAT_TABLE)
		return sharing_print_text(sharing, output->stream);
	if (output->format == FORMAT_CSV)
		return write_csv(sharing, output);
	if (output->format == FORMAT_HTML)
		TRY(page_open(output->stream, &web_c2c_script, &page));
	put_report(&(struct json_writer){ .out = page ?: output->stream, .one_line = page },
	           sharing, notices);
	return NULL;
}
