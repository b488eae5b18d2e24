/* What a recording says of itself, and how many records it holds. */
#include "report/parts.h"

#include "output/escape.h"
#include <inttypes.h>

#define FACT_COUNT 6

struct facts {
	struct {
		const char *label, *key, *value;
	} items[FACT_COUNT];
};

static struct facts facts_of(const struct recording_header *header)
{
	return (struct facts){ {
		{ "hostname", "hostname", header->hostname },
		{ "os release", "os_release", header->os_release },
		{ "perf version", "recorder_version", header->recorder_version },
		{ "arch", "arch", header->machine },
		{ "cpudesc", "cpu_description", header->cpu_description },
		{ "cpuid", "cpu_id", header->cpu_id },
	} };
}

void report_put_header(const struct report *report, struct json_writer *json)
{
	const struct analysis *analysis = report->analysis;
	const struct recording_header *header = analysis->header;
	struct facts facts = facts_of(header);

	json_begin_object(json, "header");
	array_for_each(fact, facts.items)
		json_put_string(json, fact->key, *fact->value ? fact->value : NULL);
	if (header->cpus_online)
		json_put_uint(json, "cpus_online", header->cpus_online);
	else
		json_put_null(json, "cpus_online");
	json_begin_array(json, "command_line");
	vector_for_each(word, &header->command_line)
		json_put_string(json, NULL, *word);
	json_end_array(json);
	json_begin_array(json, "events");
	for (size_t i = 0; i < header->events.count; i++)
		json_put_string(json, NULL, analysis->event_names[i]);
	json_end_array(json);
	json_end_object(json);
}

static void print_event_line(FILE *out, const char *name, const struct perf_event_attr *attr)
{
	fputs("# event : name = ", out);
	print_visible(out, name);
	fprintf(out,
	        ", type = %u, config = %#" PRIx64 ", %s = %" PRIu64 ", sample_type = %#" PRIx64
	        "\n",
	        attr->type, (uint64_t)attr->config, attr->freq ? "sample_freq" : "sample_period",
	        (uint64_t)attr->sample_period, (uint64_t)attr->sample_type);
}

void report_print_header(const struct report *report, FILE *out)
{
	const struct analysis *analysis = report->analysis;
	const struct recording_header *header = analysis->header;
	struct facts facts = facts_of(header);

	fputs("# ========\n", out);
	array_for_each(fact, facts.items) {
		if (!*fact->value)
			continue;
		fprintf(out, "# %s : ", fact->label);
		print_visible(out, fact->value);
		putc('\n', out);
	}
	if (header->cpus_online)
		fprintf(out, "# nrcpus online : %u\n", header->cpus_online);
	vector_for_each(word, &header->command_line) {
		fputs(word == header->command_line.items ? "# cmdline : " : "", out);
		print_visible(out, *word);
		putc(word == vector_last(&header->command_line) ? '\n' : ' ', out);
	}
	vector_for_each(event, &header->events)
		print_event_line(out, analysis->event_names[(*event)->index], &(*event)->attr);
	vector_for_each(pmu, &header->pmus) {
		fputs(pmu == header->pmus.items ? "# pmu mappings: " : ", ", out);
		print_visible(out, pmu->name);
		fprintf(out, " = %u%s", pmu->type, pmu == vector_last(&header->pmus) ? "\n" : "");
	}
	fputs("# ========\n#\n", out);
}

static const char *type_name(uint32_t type, char buffer[NUMBER_SIZE])
{
	snprintf(buffer, NUMBER_SIZE, "TYPE_%u", type);
	return record_type_name(type) ?: buffer;
}

static void print_stats(const struct report *report, const uint64_t *records, FILE *out)
{
	char buffer[NUMBER_SIZE];
	uint64_t total = 0;

	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		total += records[type];
	fprintf(out, "Aggregated stats:\n%16s events: %10" PRIu64 "\n", "TOTAL", total);
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (records[type])
			fprintf(out, "%16s events: %10" PRIu64 "  (%4.1f%%)\n",
			        type_name(type, buffer), records[type],
			        percent_of(records[type], total));
	vector_for_each(event, &report->named.events) {
		print_visible(out, event->name);
		fprintf(out, " stats:\n%16s events: %10" PRIu64 "\n", "SAMPLE",
		        event->kept.samples);
	}
}

static struct pmukit_error *write_stats_csv(const struct report *report, const uint64_t *records,
                                            const struct output *output)
{
	static const struct table_column columns[] = {
		{ .name = "kind" }, { .name = "name" }, { .name = "count", .kind = COLUMN_INTEGER }
	};
	AUTO_TABLE struct table table = TABLE(columns);
	char buffer[NUMBER_SIZE];

	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
		if (!records[type])
			continue;
		table_add(&table, "record");
		table_add(&table, type_name(type, buffer));
		table_add_uint(&table, records[type]);
	}
	vector_for_each(event, &report->named.events) {
		table_add(&table, "event");
		table_add(&table, event->name);
		table_add_uint(&table, event->kept.samples);
	}
	return table_write(&table, output);
}

static void put_stats(const struct report *report, const uint64_t *records,
                      struct json_writer *json)
{
	char buffer[NUMBER_SIZE];

	json_begin_object(json, "records");
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (records[type] || type == PERF_RECORD_SAMPLE)
			json_put_uint(json, type_name(type, buffer), records[type]);
	json_end_object(json);
	json_begin_array(json, "events");
	vector_for_each(event, &report->named.events) {
		json_begin_object(json, NULL);
		json_put_string(json, "name", event->name);
		json_put_uint(json, "samples", event->kept.samples);
		json_end_object(json);
	}
	json_end_array(json);
}

struct pmukit_error *report_write_summary(const struct report *report, const struct output *output)
{
	const uint64_t *records = recording_totals(report->analysis->recording)->records;
	bool has_stats = !report->settings.header_only;
	bool has_header = report->settings.header || !has_stats;
	struct json_writer json = { .out = output->stream };

	if (output->format == FORMAT_CSV)
		return write_stats_csv(report, records, output);
	if (output->format == FORMAT_TABLE) {
		if (has_header)
			report_print_header(report, output->stream);
		if (has_stats)
			print_stats(report, records, output->stream);
		return NULL;
	}
	json_begin_object(&json, NULL);
	if (has_header)
		report_put_header(report, &json);
	if (has_stats)
		put_stats(report, records, &json);
	notices_put(report->notices, &json);
	json_end_object(&json);
	return NULL;
}
