#include "mem/record.h"
#include "output/escape.h"
#include "output/json.h"
#include "output/table.h"
#include "record/attrs.h"
#include <inttypes.h>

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

/* The recorder starts from this level, and goes down until the kernel accepts one. */
static unsigned precise_level(const struct event *event)
{
	return event->flags.max_precise ? 3 : event->attr.precise_ip;
}

static void put_event(struct json_writer *json, const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	json_begin_object(json, NULL);
	json_put_string(json, "event", event->name);
	json_put_string(json, "pmu", event->pmu_name);
	if (attr->type == PMU_TYPE_UNKNOWN)
		json_put_null(json, "type");
	else
		json_put_uint(json, "type", attr->type);
	json_put_hex(json, "config", attr->config);
	json_put_hex(json, "config1", attr->config1);
	json_put_uint(json, "leader", event->leader);
	json_put_uint(json, "precise_ip", precise_level(event));
	json_put_uint(json, attr->freq ? "sample_freq" : "sample_period", attr->sample_period);
	json_put_hex(json, "sample_type", attr->sample_type);
	json_begin_array(json, "sample_fields");
	array_for_each(field, sample_fields)
		if (attr->sample_type & field->bit)
			json_put_string(json, NULL, field->name);
	json_end_array(json);
	json_put_hex(json, "sample_regs_user", attr->sample_regs_user);
	json_put_bool(json, "exclude_user", attr->exclude_user);
	json_put_bool(json, "exclude_kernel", attr->exclude_kernel);
	json_put_bool(json, "mmap_data", attr->mmap_data);
	json_end_object(json);
}

static void print_json(const struct memory_choice *choice, const struct event_list *list)
{
	struct json_writer json = { .out = stdout };

	json_begin_object(&json, NULL);
	json_put_string(&json, "method", memory_method_names[choice->method]);
	json_begin_array(&json, "notes");
	vector_for_each(notice, &choice->notices)
		json_put_string(&json, NULL, notice->line);
	json_end_array(&json);
	json_begin_array(&json, "events");
	vector_for_each(event, &list->events)
		put_event(&json, event);
	json_end_array(&json);
	json_end_object(&json);
}

#define ADD_ROW(table, label, ...) (table_add(table, label), table_printf(table, __VA_ARGS__))

static struct pmukit_error *print_event(const struct event_list *list, const struct event *event)
{
	static const struct table_column columns[2] = { 0 };
	const struct perf_event_attr *attr = &event->attr;
	const struct event *leader = &list->events.items[event->leader];
	AUTO_TABLE struct table table = TABLE(columns);
	AUTO_TEXT struct text fields = { 0 };

	array_for_each(field, sample_fields)
		if (attr->sample_type & field->bit)
			text_printf(&fields, "%s%s", fields.length ? "|" : "", field->name);
	TRY(text_check(&fields));
	ADD_ROW(&table, "event", "%s", event->name);
	if (attr->type == PMU_TYPE_UNKNOWN)
		ADD_ROW(&table, "type", "picked at boot (%s)", event->pmu_name);
	else
		ADD_ROW(&table, "type", "%u (%s)", attr->type, event->pmu_name);
	ADD_ROW(&table, "config", "0x%" PRIx64, (uint64_t)attr->config);
	if (attr->config1)
		ADD_ROW(&table, "config1", "0x%" PRIx64, (uint64_t)attr->config1);
	if (leader != event)
		ADD_ROW(&table, "leader", "%s", leader->name);
	if (event->flags.max_precise)
		ADD_ROW(&table, "precise_ip", "%u, or the highest that works",
		        precise_level(event));
	ADD_ROW(&table, attr->freq ? "sample_freq" : "sample_period", "%" PRIu64,
	        (uint64_t)attr->sample_period);
	ADD_ROW(&table, "sample_type", "%s", text_string(&fields));
	if (attr->sample_regs_user)
		ADD_ROW(&table, "sample_regs_user", "0x%" PRIx64, (uint64_t)attr->sample_regs_user);
	if (attr->exclude_user || attr->exclude_kernel)
		ADD_ROW(&table, attr->exclude_user ? "exclude_user" : "exclude_kernel", "1");
	if (attr->mmap_data)
		ADD_ROW(&table, "mmap_data", "1");
	putchar('\n');
	return table_print(&table, stdout);
}

struct pmukit_error *print_memory_attrs(const struct memory_choice *choice,
                                        const struct record_settings *settings,
                                        struct platform *platform, bool as_json)
{
	AUTO(event_list_free) struct event_list list = { 0 };

	TRY(event_list_parse(&list, platform, choice->events.data));
	TRY(record_build_attrs(settings, platform, &list));
	if (as_json) {
		print_json(choice, &list);
		return NULL;
	}
	printf("Method: %s\n", memory_method_names[choice->method]);
	vector_for_each(notice, &choice->notices) {
		print_visible(stdout, notice->line);
		putchar('\n');
	}
	vector_for_each(event, &list.events)
		TRY(print_event(&list, event));
	return NULL;
}
