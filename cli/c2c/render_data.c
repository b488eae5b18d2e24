#include "c2c/render.h"

#include "base/text.h"
#include "output/escape.h"
#include "output/json.h"
#include "report/report.h"
#include <inttypes.h>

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

void c2c_put_members(struct json_writer *json, const struct sharing *sharing)
{
	bool by_time = sharing->basis == BASIS_TIME;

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
}

void c2c_print_json(const struct sharing *sharing)
{
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	c2c_put_members(&json, sharing);
	json_end_object(&json);
}

static void print_cell(const char *text)
{
	putchar(',');
	print_csv_text(stdout, text ?: "", ",");
}

static struct pmukit_error *print_row(const struct sharing *sharing,
                                      const struct contended_line *line,
                                      const struct shared_offset *offset)
{
	const struct sharing_counts *counts = &offset->counts;
	const struct sharing_code *code = offset->code.items;
	AUTO_TEXT struct text source = { 0 };

	if (code->file)
		text_printf(&source, "%s:%u", code->file, code->line);
	printf("0x%" PRIx64 ",%s,%u,", line->address, sharing_verdict_name(line->verdict),
	       offset->offset);
	if (offset->size)
		printf("%u", offset->size);
	print_cell(offset->place.object->name);
	print_cell(offset->place.field);
	printf(",%s,%.2f,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",",
	       sharing->basis == BASIS_HITM ? "hitm" : "time",
	       percent_of(counts->weight, sharing->total_weight), counts->samples, counts->reads,
	       counts->writes);
	if (sharing->basis == BASIS_HITM)
		printf("%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",", counts->hitm_local,
		       counts->hitm_on_chip, counts->hitm_other_socket);
	else
		fputs(",,,", stdout);
	vector_for_each(thread, &offset->threads)
		printf("%s%d", thread == offset->threads.items ? "" : " ", thread->tid);
	print_cell(code->symbol);
	print_cell(text_string(&source));
	print_cell(line->advice);
	putchar('\n');
	return text_check(&source);
}

struct pmukit_error *c2c_print_csv(const struct sharing *sharing)
{
	puts("address,verdict,offset,size,object,field,ranked_by,percent,samples,reads,writes,"
	     "hitm_local,hitm_on_chip,hitm_other_socket,threads,symbol,source,advice");
	vector_for_each(line, &sharing->lines)
		vector_for_each(offset, &line->offsets)
			TRY(print_row(sharing, line, offset));
	return NULL;
}
