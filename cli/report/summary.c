/* What a recording says of itself, and how many records it holds. */
#include "report.h"

#include "output/escape.h"
#include "output/json.h"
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
	const struct analysis *analysis = &report->reading.analysis;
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

static void print_event_line(const char *name, const struct perf_event_attr *attr)
{
	fputs("# event : name = ", stdout);
	print_visible(stdout, name);
	printf(", type = %u, config = %#" PRIx64 ", %s = %" PRIu64 ", sample_type = %#" PRIx64 "\n",
	       attr->type, (uint64_t)attr->config, attr->freq ? "sample_freq" : "sample_period",
	       (uint64_t)attr->sample_period, (uint64_t)attr->sample_type);
}

static void print_header_text(const struct analysis *analysis)
{
	const struct recording_header *header = analysis->header;
	struct facts facts = facts_of(header);

	puts("# ========");
	array_for_each(fact, facts.items) {
		if (!*fact->value)
			continue;
		printf("# %s : ", fact->label);
		print_visible(stdout, fact->value);
		putchar('\n');
	}
	if (header->cpus_online)
		printf("# nrcpus online : %u\n", header->cpus_online);
	vector_for_each(word, &header->command_line) {
		fputs(word == header->command_line.items ? "# cmdline : " : "", stdout);
		print_visible(stdout, *word);
		putchar(word == vector_last(&header->command_line) ? '\n' : ' ');
	}
	vector_for_each(event, &header->events)
		print_event_line(analysis->event_names[(*event)->index], &(*event)->attr);
	vector_for_each(pmu, &header->pmus) {
		fputs(pmu == header->pmus.items ? "# pmu mappings: " : ", ", stdout);
		print_visible(stdout, pmu->name);
		printf(" = %u%s", pmu->type, pmu == vector_last(&header->pmus) ? "\n" : "");
	}
	puts("# ========\n#");
}

void report_print_header(const struct report *report)
{
	struct json_writer json = { .out = stdout };

	if (report->settings.format != FORMAT_JSON) {
		print_header_text(&report->reading.analysis);
		return;
	}
	json_begin_object(&json, NULL);
	report_put_header(report, &json);
	json_end_object(&json);
}

static const char *type_name(uint32_t type, char buffer[CELL_BUFFER_SIZE])
{
	snprintf(buffer, CELL_BUFFER_SIZE, "TYPE_%u", type);
	return record_type_name(type) ?: buffer;
}

static void print_stats_text(const struct report *report, const uint64_t *records)
{
	char buffer[CELL_BUFFER_SIZE];
	uint64_t total = 0;

	if (report->options->header)
		report_print_header(report);
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		total += records[type];
	printf("Aggregated stats:\n%16s events: %10" PRIu64 "\n", "TOTAL", total);
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (records[type])
			printf("%16s events: %10" PRIu64 "  (%4.1f%%)\n", type_name(type, buffer),
			       records[type], percent_of(records[type], total));
	vector_for_each(event, &report->named.events) {
		print_visible(stdout, event->name);
		printf(" stats:\n%16s events: %10" PRIu64 "\n", "SAMPLE", event->kept.samples);
	}
}

static void print_stats_csv(const struct report *report, const uint64_t *records)
{
	const char *separator = report->options->separator ?: ",";
	char buffer[CELL_BUFFER_SIZE];

	printf("kind%sname%scount\n", separator, separator);
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (records[type])
			printf("record%s%s%s%" PRIu64 "\n", separator, type_name(type, buffer),
			       separator, records[type]);
	vector_for_each(event, &report->named.events) {
		printf("event%s", separator);
		print_csv_text(stdout, event->name, separator);
		printf("%s%" PRIu64 "\n", separator, event->kept.samples);
	}
}

static void print_stats_json(const struct report *report, const uint64_t *records)
{
	struct json_writer json = { .out = stdout };
	char buffer[CELL_BUFFER_SIZE];

	json_begin_object(&json, NULL);
	if (report->options->header)
		report_put_header(report, &json);
	json_begin_object(&json, "records");
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (records[type] || type == PERF_RECORD_SAMPLE)
			json_put_uint(&json, type_name(type, buffer), records[type]);
	json_end_object(&json);
	json_begin_array(&json, "events");
	vector_for_each(event, &report->named.events) {
		json_begin_object(&json, NULL);
		json_put_string(&json, "name", event->name);
		json_put_uint(&json, "samples", event->kept.samples);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

void report_print_stats(const struct report *report)
{
	const uint64_t *records = recording_totals(report->reading.analysis.recording)->records;

	if (report->settings.format == FORMAT_JSON)
		print_stats_json(report, records);
	else if (report->settings.format == FORMAT_CSV)
		print_stats_csv(report, records);
	else
		print_stats_text(report, records);
}
