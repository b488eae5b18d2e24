#include "explain/decoding.h"

#include "model/data_source.h"
#include "model/data_source_bits.h"
#include <inttypes.h>

/* A data source alone has the columns from this one on. */
#define FIRST_SOURCE_COLUMN 5

static const struct table_column columns[] = {
	{ .name = "sier", .kind = COLUMN_HEX },
	{ .name = "type" },
	{ .name = "ldst", .kind = COLUMN_INTEGER },
	{ .name = "sub", .kind = COLUMN_INTEGER },
	{ .name = "weight", .kind = COLUMN_INTEGER },
	[FIRST_SOURCE_COLUMN] = { .name = "data_src", .kind = COLUMN_HEX },
	{ .name = "op" },
	{ .name = "level" },
	{ .name = "snoop" },
	{ .name = "tlb" },
	{ .name = "lock" },
	{ .name = "block" },
	{ .name = "on_chip", .kind = COLUMN_FLAG },
	{ .name = "other_socket", .kind = COLUMN_FLAG },
	{ .name = "perf_text" },
};

static void add_flag(struct table *table, bool flag)
{
	table_add_uint(table, flag);
	table_show(table, "%s", flag ? "yes" : "no");
}

static struct pmukit_error *add_source(struct table *table, enum arch arch, uint64_t value,
                                       struct notices *notices)
{
	AUTO_TEXT struct text perf_text = { 0 };
	struct data_source source;

	data_source_decode(arch, value, &source);
	data_source_perf_text(value, &perf_text);
	table_add_uint(table, value);
	table_add(table, source.operation);
	table_add(table, source.level);
	table_add(table, source.snoop);
	table_add(table, source.tlb);
	table_add(table, source.lock);
	table_add(table, source.block);
	add_flag(table, source.is_on_chip);
	add_flag(table, source.is_other_socket);
	table_add(table, text_string(&perf_text));
	if (value & SOURCE_RESERVED)
		TRY(notices_add(notices, NOTICE_SKIPPED_DATA, NULL,
		                "0x%" PRIx64 " sets some of bits 46-63, which Linux 6.12 reserves",
		                value));
	return text_check(&perf_text);
}

static struct pmukit_error *add_sier(struct table *table, const struct decoding *decoding,
                                     uint64_t sier, struct notices *notices)
{
	struct sier_sample sample;

	sier_decode(decoding->layout, sier, decoding->mmcra, &sample);
	table_add_uint(table, sier);
	table_add(table, sample.meaning);
	table_add_uint(table, sample.place);
	table_add_uint(table, sample.detail);
	table_add_known(table, decoding->has_mmcra, sample.weight);
	if (sample.needs_mmcra && !decoding->has_mmcra)
		TRY(notices_add(notices, NOTICE_HINT, "--mmcra would say which",
		                "0x%" PRIx64 " is a larx or a stcx", sier));
	return add_source(table, decoding->arch, sample.data_source, notices);
}

struct pmukit_error *decoding_write(const struct decoding *decoding, const struct output *output,
                                    struct notices *notices)
{
	size_t first = decoding->layout ? 0 : FIRST_SOURCE_COLUMN;
	AUTO_TABLE struct table table = { .columns = columns + first,
		                          .column_count = ARRAY_SIZE(columns) - first };

	vector_for_each(value, &decoding->values)
		TRY(decoding->layout ? add_sier(&table, decoding, *value, notices)
		                     : add_source(&table, decoding->arch, *value, notices));
	return output->format == FORMAT_TABLE ? table_print_records(&table, output->stream)
	                                      : table_write(&table, output);
}
