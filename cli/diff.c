#include "analysis_options.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"
#include "profile/difference.h"
#include <inttypes.h>
#include <math.h>

#define UNNAMED "[no symbol]"

struct diff {
	struct reading readings[2];
	struct named_stacks sides[2];
	struct difference difference;
};

static void diff_free(struct diff *diff)
{
	difference_free(&diff->difference);
	for (int side = BEFORE; side <= AFTER; side++) {
		named_stacks_free(&diff->sides[side]);
		reading_free(&diff->readings[side]);
	}
}

static double share_of(const struct event_change *event, const struct symbol_change *symbol,
                       enum side side)
{
	uint64_t total = event->totals[side].period;

	return total ? 100.0 * (double)symbol->weights[side].period / (double)total : 0;
}

static void put_weights(struct json_writer *json, const struct weight weights[2],
                        const struct weight totals[2])
{
	json_put_uint(json, "samples_before", weights[BEFORE].samples);
	json_put_uint(json, "samples_after", weights[AFTER].samples);
	json_put_uint(json, "period_before", weights[BEFORE].period);
	json_put_uint(json, "period_after", weights[AFTER].period);
	json_put_int(json, "change", (int64_t)(weights[AFTER].period - weights[BEFORE].period));
	json_put_double(json, "sampling_error", round(sampling_error(weights, totals)));
}

static void print_json(const struct difference *difference)
{
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_begin_array(&json, "events");
	vector_for_each(event, &difference->events) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", event->name);
		put_weights(&json, event->totals, event->totals);
		json_begin_array(&json, "rows");
		vector_for_each(symbol, &event->symbols) {
			json_begin_object(&json, NULL);
			json_put_string(&json, "symbol", symbol->symbol ?: UNNAMED);
			json_put_string(&json, "dso", symbol->dso);
			put_weights(&json, symbol->weights, event->totals);
			json_put_double(&json, "percent_before", share_of(event, symbol, BEFORE));
			json_put_double(&json, "percent_after", share_of(event, symbol, AFTER));
			json_end_object(&json);
		}
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static void print_csv(const struct difference *difference)
{
	puts("event,dso,symbol,period_before,period_after,change,sampling_error,percent_before,"
	     "percent_after");
	vector_for_each(event, &difference->events) {
		vector_for_each(symbol, &event->symbols) {
			const char *names[] = { event->name, symbol->dso,
				                symbol->symbol ?: UNNAMED };

			array_for_each(name, names) {
				print_csv_text(stdout, *name, ",");
				putchar(',');
			}
			printf("%" PRIu64 ",%" PRIu64 ",%.0f,%.0f,%.4f,%.4f\n",
			       symbol->weights[BEFORE].period, symbol->weights[AFTER].period,
			       change_of(symbol->weights),
			       sampling_error(symbol->weights, event->totals),
			       share_of(event, symbol, BEFORE), share_of(event, symbol, AFTER));
		}
	}
}

static void add_counts(struct table *table, const struct weight weights[2],
                       const struct weight totals[2])
{
	double change = change_of(weights);

	table_printf(table, "%" PRIu64, weights[BEFORE].period);
	table_printf(table, "%" PRIu64, weights[AFTER].period);
	table_printf(table, "%s%+.0f", fabs(change) <= sampling_error(weights, totals) ? "~ " : "",
	             change);
	if (weights[BEFORE].period)
		table_printf(table, "%+.1f%%", 100 * change / (double)weights[BEFORE].period);
	else
		table_add(table, "new");
}

static struct pmukit_error *print_table(const struct event_change *event, size_t limit)
{
	static const struct table_column columns[] = {
		{ .title = "Before", .right_aligned = true },
		{ .title = "After", .right_aligned = true },
		{ .title = "Change", .right_aligned = true },
		{ .title = "", .right_aligned = true },
		{ .title = "Share before", .right_aligned = true },
		{ .title = "after", .right_aligned = true },
		{ .title = "Shared Object", .width_limit = 24 },
		{ .title = "Symbol" },
	};
	AUTO_TABLE struct table table = TABLE(columns);

	printf("# Event '");
	print_visible(stdout, event->name);
	printf("': %" PRIu64 " and %" PRIu64
	       " samples. ~ marks a change within the sampling error.\n",
	       event->totals[BEFORE].samples, event->totals[AFTER].samples);
	add_counts(&table, event->totals, event->totals);
	for (int i = 0; i < 4; i++)
		table_add(&table, i < 3 ? "" : "[total]");
	for (size_t i = 0; i < MIN(event->symbols.count, limit); i++) {
		const struct symbol_change *symbol = &event->symbols.items[i];

		add_counts(&table, symbol->weights, event->totals);
		table_printf(&table, "%.2f%%", share_of(event, symbol, BEFORE));
		table_printf(&table, "%.2f%%", share_of(event, symbol, AFTER));
		table_add(&table, symbol->dso);
		table_printf(&table, "[%c] %s", symbol->mode, symbol->symbol ?: UNNAMED);
	}
	TRY(table_print(&table, stdout));
	if (event->symbols.count > limit)
		printf("# and %zu smaller changes: see --limit\n", event->symbols.count - limit);
	putchar('\n');
	return NULL;
}

static struct pmukit_error *read_sides(struct diff *diff, const struct analysis_options *options,
                                       const struct operands *operands)
{
	char *usual[] = { "perf.data.old", "perf.data" };
	char **paths = operands->count ? operands->words : usual;

	if (operands->count && operands->count != 2)
		return error_new(PMUKIT_INVALID, "name two recordings: pmukit diff BEFORE AFTER");
	for (int side = BEFORE; side <= AFTER; side++) {
		struct reading *reading = &diff->readings[side];

		TRY(reading_open(reading, options, &(struct operands){ paths + side, 1 }));
		TRY(named_stacks_read(&diff->sides[side], &reading->analysis, &reading->filter,
		                      &(struct stack_options){ 0 }));
		progress_finish(&reading->progress);
	}
	TRY(difference_find(diff->sides, &diff->difference));
	vector_for_each(name, &diff->difference.unpaired)
		print_notice("only one of the recordings has samples of %s", *name);
	if (!diff->difference.events.count && !diff->difference.unpaired.count)
		return error_new(PMUKIT_INVALID, "neither %s nor %s has any samples", paths[BEFORE],
		                 paths[AFTER]);
	if (!diff->difference.events.count)
		return error_new(PMUKIT_INVALID, "%s and %s have no sampled event in common",
		                 paths[BEFORE], paths[AFTER]);
	return NULL;
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	enum {
		TABLE_FORMAT,
		CSV_FORMAT,
		JSON_FORMAT
	};
	static const char *const formats[] = { "table", "csv", "json", NULL };
	AUTO(diff_free) struct diff diff = { 0 };
	struct analysis_options options = { 0 };
	const char *format_name = NULL;
	int format, limit = 30;
	struct operands operands;
	bool as_json = false;
	const struct option_spec specs[] = {
		OPTION_NUMBER('n', "limit", "N", &limit, 0, INT32_MAX,
		              "rows in a table (30); 0 is all"),
		OPTION_STRING(0, "format", "FORMAT", &format_name, "table, csv or json"),
		OPTION_FLAG(0, "json", &as_json, "the same as --format json"),
		OPTIONS_READING(&options),
		{ 0 },
	};

	(void)status;
	TRY(options_parse(&diff_command, specs, argc, argv, &operands));
	format = as_json ? JSON_FORMAT : TABLE_FORMAT;
	TRY(option_choose("format", format_name, formats, &format));
	if (as_json && format != JSON_FORMAT)
		return error_new(PMUKIT_INVALID, "--json contradicts --format %s", format_name);
	TRY(read_sides(&diff, &options, &operands));
	TRY(reading_start_output(&diff.readings[AFTER]));
	if (format == TABLE_FORMAT)
		vector_for_each(event, &diff.difference.events)
			TRY(print_table(event, limit ? (size_t)limit : SIZE_MAX));
	else
		(format == CSV_FORMAT ? print_csv : print_json)(&diff.difference);
	reading_finish(&diff.readings[AFTER]);
	reading_finish(&diff.readings[BEFORE]);
	return NULL;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Show which symbols gained or lost between two recordings",
	.usage = "diff [OPTIONS] [BEFORE AFTER]",
	.examples = "  pmukit diff                     # perf.data.old and perf.data\n"
		    "  pmukit diff old.data new.data --dsos app --json\n",
	.run = run,
};
