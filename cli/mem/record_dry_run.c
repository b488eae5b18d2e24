#include "mem/record.h"
#include "output/table.h"
#include "record/attrs.h"

static const struct sample_field {
	uint64_t bit;
	const char *name;
} sample_fields[] = {
	{ PERF_SAMPLE_IP, "IP" },
	{ PERF_SAMPLE_TID, "TID" },
	{ PERF_SAMPLE_TIME, "TIME" },
	{ PERF_SAMPLE_ADDR, "ADDR" },
	{ PERF_SAMPLE_CALLCHAIN, "CALLCHAIN" },
	{ PERF_SAMPLE_CPU, "CPU" },
	{ PERF_SAMPLE_PERIOD, "PERIOD" },
	{ PERF_SAMPLE_BRANCH_STACK, "BRANCH_STACK" },
	{ PERF_SAMPLE_REGS_USER, "REGS_USER" },
	{ PERF_SAMPLE_STACK_USER, "STACK_USER" },
	{ PERF_SAMPLE_WEIGHT, "WEIGHT" },
	{ PERF_SAMPLE_DATA_SRC, "DATA_SRC" },
	{ PERF_SAMPLE_IDENTIFIER, "IDENTIFIER" },
	{ PERF_SAMPLE_PHYS_ADDR, "PHYS_ADDR" },
};

static const struct table_column columns[] = {
	{ "Event", .name = "event" },
	{ "PMU", .name = "pmu" },
	{ "Type", .name = "type", .kind = COLUMN_INTEGER },
	{ "Config", .name = "config", .kind = COLUMN_HEX },
	{ "Config1", .name = "config1", .kind = COLUMN_HEX },
	{ "Leader", .name = "leader", .kind = COLUMN_INTEGER },
	{ "Precise", .name = "precise_ip", .kind = COLUMN_INTEGER },
	{ "Frequency", .name = "sample_freq", .kind = COLUMN_INTEGER, .is_optional = true },
	{ "Period", .name = "sample_period", .kind = COLUMN_INTEGER, .is_optional = true },
	{ .name = "sample_type", .kind = COLUMN_HEX },
	{ .name = "sample_regs_user", .kind = COLUMN_HEX },
	{ .name = "exclude_user", .kind = COLUMN_FLAG },
	{ .name = "exclude_kernel", .kind = COLUMN_FLAG },
	{ .name = "mmap_data", .kind = COLUMN_FLAG },
};

static void add_unless(struct table *table, bool is_missing, uint64_t value)
{
	if (is_missing)
		table_add_missing(table);
	else
		table_add_uint(table, value);
}

static void fill_event(struct table *table, size_t row)
{
	const struct event *event = (const struct event *)table->context + row;
	const struct perf_event_attr *attr = &event->attr;

	table_add_static(table, event->name);
	table_add_static(table, event->pmu_name);
	add_unless(table, attr->type == PMU_TYPE_UNKNOWN, attr->type);
	table_add_uint(table, attr->config);
	table_add_uint(table, attr->config1);
	table_add_uint(table, event->leader);
	/* The recorder starts from this level, and goes down until the kernel accepts one. */
	table_add_uint(table, event->flags.max_precise ? attr->precise_ip ?: 3 : attr->precise_ip);
	if (event->flags.max_precise)
		table_show(table, attr->precise_ip ? "up to 2" : "up to 3");
	add_unless(table, !attr->freq, attr->sample_freq);
	add_unless(table, attr->freq, attr->sample_period);
	table_add_uint(table, attr->sample_type);
	table_add_uint(table, attr->sample_regs_user);
	table_add_uint(table, attr->exclude_user);
	table_add_uint(table, attr->exclude_kernel);
	table_add_uint(table, attr->mmap_data);
}

static void put_fields(const struct table *table, size_t row, struct json_writer *json)
{
	const struct event *event = (const struct event *)table->context + row;

	json_begin_array(json, "sample_fields");
	array_for_each(field, sample_fields)
		if (event->attr.sample_type & field->bit)
			json_put_string(json, NULL, field->name);
	json_end_array(json);
}

static struct pmukit_error *add_fields(const struct table *table, size_t row, struct text *lines)
{
	const struct perf_event_attr *attr = &((const struct event *)table->context)[row].attr;

	text_add(lines, "  samples");
	array_for_each(field, sample_fields)
		if (attr->sample_type & field->bit)
			text_printf(lines, " %s", field->name);
	text_add(lines, attr->exclude_user     ? ", in the kernel only\n"
	                : attr->exclude_kernel ? ", in user code only\n"
	                                       : "\n");
	return NULL;
}

struct pmukit_error *print_memory_attrs(const struct memory_choice *choice,
                                        const struct record_settings *settings,
                                        struct platform *platform, enum output_format format)
{
	AUTO(event_list_free) struct event_list list = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);
	struct json_writer json = { .out = stdout };

	TRY(event_list_parse(&list, platform, choice->events.data));
	TRY(record_build_attrs(settings, platform, &list));
	table.fill = fill_event;
	table.row_count = list.events.count;
	table.put_more = put_fields;
	table.add_under = add_fields;
	table.context = list.events.items;
	if (format == FORMAT_TABLE)
		printf("Method: %s\n\n", memory_method_names[choice->method]);
	if (format != FORMAT_JSON) {
		TRY(table_write(&table, &(struct output){ .format = format, .stream = stdout }));
		fflush(stdout);
		notices_print(&choice->notices, stderr);
		return NULL;
	}
	json_begin_object(&json, NULL);
	json_put_string(&json, "method", memory_method_names[choice->method]);
	json_begin_array(&json, "notes");
	vector_for_each(notice, &choice->notices)
		json_put_string(&json, NULL, notice->line);
	json_end_array(&json);
	TRY(table_put_rows(&table, &json, "events"));
	notices_put(&choice->notices, &json);
	json_end_object(&json);
	return NULL;
}
