/* `c2c report --stats`: loads and stores by their source, under the labels that perf gives them. */
#include "model/data_source_bits.h"
#include "output/number.h"
#include "sharing/report.h"
#include "sharing/state.h"
#include <inttypes.h>

#define BLOCKED_BY_DATA 2
#define BLOCKED_BY_ADDRESS 4
#define RULE "=================================================\n"

static const struct {
	const char *label, *name;
} kinds[SOURCE_TOTAL_COUNT] = {
	[TOTAL_LOCKED] = { "Locked Load/Store Operations", "locked" },
	[TOTAL_LOADS] = { "Load Operations", "loads" },
	[TOTAL_UNCACHED_LOADS] = { "Loads - uncacheable", "uncached_loads" },
	[TOTAL_IO_LOADS] = { "Loads - IO", "io_loads" },
	[TOTAL_MISSED_LOADS] = { "Loads - Miss", "missed_loads" },
	[TOTAL_FILL_BUFFER] = { "Load Fill Buffer Hit", "fill_buffer_hits" },
	[TOTAL_L1] = { "Load L1D hit", "l1_hits" },
	[TOTAL_L2] = { "Load L2D hit", "l2_hits" },
	[TOTAL_LAST_LEVEL] = { "Load LLC hit", "llc_hits" },
	[TOTAL_LOCAL_HITM] = { "Load Local HITM", "local_hitm" },
	[TOTAL_REMOTE_HITM] = { "Load Remote HITM", "remote_hitm" },
	[TOTAL_REMOTE_HIT] = { "Load Remote HIT", "remote_hits" },
	[TOTAL_LOCAL_MEMORY] = { "Load Local DRAM", "local_dram" },
	[TOTAL_REMOTE_MEMORY] = { "Load Remote DRAM", "remote_dram" },
	[TOTAL_LAST_LEVEL_MISSES] = { "Load LLC Misses", "llc_misses" },
	[TOTAL_BLOCKED_BY_DATA] = { "Load access blocked by data", "blocked_by_data" },
	[TOTAL_BLOCKED_BY_ADDRESS] = { "Load access blocked by address", "blocked_by_address" },
	[TOTAL_STORES] = { "Store Operations", "stores" },
	[TOTAL_L1_STORES] = { "Store L1D Hit", "l1_store_hits" },
	[TOTAL_MISSED_STORES] = { "Store L1D Miss", "l1_store_misses" },
	[TOTAL_NEITHER] = { "Unable to parse data source", "neither_load_nor_store" },
};

/* Newer CPUs give only the number, and older ones only the bits. */
static enum level_number level_of(uint64_t value)
{
	/* From PERF_MEM_LVL_L1 up. */
	static const enum level_number of_bits[] = { LEVEL_L1,  LEVEL_FILL_BUFFER, LEVEL_L2,
		                                     LEVEL_L3,  LEVEL_RAM,         LEVEL_RAM,
		                                     LEVEL_RAM, LEVEL_ANY_CACHE,   LEVEL_ANY_CACHE,
		                                     LEVEL_IO,  LEVEL_UNCACHED };
	uint64_t number = FIELD_OF(value, SOURCE_LEVEL_NUMBER);
	uint64_t bits = FIELD_OF(value, SOURCE_LEVEL_BITS) / PERF_MEM_LVL_L1;

	if (number && number != LEVEL_NOT_AVAILABLE)
		return number;
	return bits ? of_bits[63 - __builtin_clzll(bits)] : LEVEL_NOT_AVAILABLE;
}

static void count_load(uint64_t *totals, const struct data_source *source, enum level_number level)
{
	bool is_memory =
		level == LEVEL_RAM || level == LEVEL_PERSISTENT_MEMORY || level == LEVEL_CXL;
	bool is_near = !source->is_other_socket;

	totals[TOTAL_UNCACHED_LOADS] += level == LEVEL_UNCACHED;
	totals[TOTAL_IO_LOADS] += level == LEVEL_IO;
	if (level == LEVEL_UNCACHED || level == LEVEL_IO || level == LEVEL_NOT_AVAILABLE)
		return;
	totals[TOTAL_LAST_LEVEL_MISSES] += is_memory || !is_near;
	if (is_memory)
		totals[is_near ? TOTAL_LOCAL_MEMORY : TOTAL_REMOTE_MEMORY] +=
			is_near || !source->is_hitm;
	else if (!is_near)
		totals[TOTAL_REMOTE_HIT] += !source->is_hitm;
	else if (source->is_on_chip)
		totals[TOTAL_LAST_LEVEL]++;
	else
		totals[level == LEVEL_L1                                    ? TOTAL_L1
		       : level == LEVEL_FILL_BUFFER                         ? TOTAL_FILL_BUFFER
		       : level == LEVEL_L2 || level == LEVEL_L2_MISS_BUFFER ? TOTAL_L2
		                                                            : TOTAL_LAST_LEVEL]++;
}

void sharing_count_source(struct sharing *sharing, const struct memory_access *access)
{
	const struct data_source *source = access->source;
	uint64_t *totals = sharing->source_totals, value = access->sample->data_source;
	uint64_t bits = FIELD_OF(value, SOURCE_LEVEL_BITS);
	bool has_missed = bits & PERF_MEM_LVL_MISS && !(bits & PERF_MEM_LVL_HIT);

	totals[TOTAL_LOCKED] += source->is_locked;
	totals[TOTAL_BLOCKED_BY_DATA] += !!(FIELD_OF(value, SOURCE_BLOCK) & BLOCKED_BY_DATA);
	totals[TOTAL_BLOCKED_BY_ADDRESS] += !!(FIELD_OF(value, SOURCE_BLOCK) & BLOCKED_BY_ADDRESS);
	totals[source->is_load ? TOTAL_LOADS : source->is_store ? TOTAL_STORES : TOTAL_NEITHER]++;
	if (source->is_load) {
		totals[source->is_other_socket ? TOTAL_REMOTE_HITM : TOTAL_LOCAL_HITM] +=
			source->is_hitm;
		totals[TOTAL_MISSED_LOADS] += has_missed;
		if (!has_missed)
			count_load(totals, source, level_of(value));
	} else if (source->is_store && level_of(value) == LEVEL_L1) {
		totals[has_missed ? TOTAL_MISSED_STORES : TOTAL_L1_STORES]++;
	}
}

static void print_total(FILE *out, const char *label, bool is_known, uint64_t count)
{
	if (is_known)
		fprintf(out, "  %-34s: %10" PRIu64 "\n", label, count);
	else
		fprintf(out, "  %-34s: %10s\n", label, "N/A");
}

static void print_totals(const struct sharing *sharing, FILE *out)
{
	fputs(RULE "            Trace Event Information\n" RULE, out);
	print_total(out, "Total records", true, sharing->samples);
	for (size_t i = 0; i < SOURCE_TOTAL_COUNT; i++)
		print_total(out, kinds[i].label, sharing->with_source, sharing->source_totals[i]);
	fputs("\n" RULE "    Global Shared Cache Line Event Information\n" RULE, out);
	print_total(out, "Total Shared Cache Lines", sharing->is_conclusive, sharing->lines_found);
	if (!sharing->with_source)
		fputs("\n# No sample has a data source. Without --stats, the report shows what is "
		      "known.\n",
		      out);
}

struct pmukit_error *sharing_write_totals(const struct sharing *sharing,
                                          const struct notices *notices,
                                          const struct output *output)
{
	static const char *const own[] = { "samples", "with_source", "hitm", "unresolved",
		                           "contended_lines" };
	struct table_column columns[ARRAY_SIZE(own) + SOURCE_TOTAL_COUNT];
	AUTO_TABLE struct table table = TABLE(columns);

	if (output->format == FORMAT_TABLE) {
		print_totals(sharing, output->stream);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		columns[i] = (struct table_column){
			.name = i < ARRAY_SIZE(own) ? own[i] : kinds[i - ARRAY_SIZE(own)].name,
			.kind = COLUMN_INTEGER
		};
	table.name = "totals";
	table.notices = notices;
	table_add_uint(&table, sharing->samples);
	table_add_uint(&table, sharing->with_source);
	table_add_known(&table, sharing->with_source, sharing->with_hitm);
	table_add_uint(&table, sharing->unresolved);
	table_add_known(&table, sharing->is_conclusive, sharing->lines_found);
	array_for_each(total, sharing->source_totals)
		table_add_known(&table, sharing->with_source, *total);
	return table_write(&table, output);
}
