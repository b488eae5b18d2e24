#include "explain/encoding.h"

#include "event/describe.h"
#include "event/terms.h"
#include "output/escape.h"
#include "output/table.h"
#include <inttypes.h>

static const char *const config_names[CONFIG_WORDS] = { "config", "config1", "config2", "config3" };

struct encoding {
	const struct event *event;
	uint64_t configs[CONFIG_WORDS];
	bool has_configs;
	bool has_code;
	struct event_field_vector fields;
	struct coded_name_vector names;
	struct text perf;
	struct text note;
};

static void encoding_free(struct encoding *encoding)
{
	vector_free(&encoding->fields);
	vector_free(&encoding->names);
	text_free(&encoding->perf);
	text_free(&encoding->note);
}

static void write_note(struct platform *platform, const struct event *event, struct text *note)
{
	if (event_is_impossible(event))
		text_add(note, event->hardware.reason);
	else if (*event->unencoded_terms)
		text_printf(
			note,
			"the format of %s is not built in: use --sysroot, or run on that machine",
			event->pmu_name);
	else if (event->hardware.status == HARDWARE_UNKNOWN)
		text_printf(note, "the kernel picks the code, and pmukit has no table of it for %s",
		            platform_name(platform));
	else if (event->core_type_unknown)
		text_printf(note,
		            "bits 32-63 of config also take the type of %s, which the kernel picks "
		            "at boot",
		            event->pmu_name);
	else if (event->ignored_bits)
		text_printf(note,
		            "the kernel ignores bits 0x%" PRIx64
		            " of config; the modifiers u and k choose the modes",
		            event->ignored_bits);
	if (*event->approximation) {
		text_separate(note, "; ");
		text_printf(note, "approximate: %s", event->approximation);
	}
}

static struct pmukit_error *find_names(struct code_names *names, const struct event *event,
                                       struct coded_name_vector *found)
{
	bool by_code = event->kind == EVENT_PMU;
	uint64_t code = by_code ? event->attr.config & ~event->ignored_bits : event->hardware.code;
	uint64_t extra = by_code ? event->attr.config1 : event->hardware.extra;

	if (!by_code && event->hardware.status != HARDWARE_MAPPED)
		return NULL;
	TRY(code_names_find(names, event->source, code, extra, found));
	/* Few offcore masks have a name, but the event that takes them has one. */
	if (!found->count && extra && event_extra_register(event))
		TRY(code_names_find(names, event->source, code, 0, found));
	return NULL;
}

static struct pmukit_error *describe(struct code_names *names, const struct event *event,
                                     struct encoding *encoding)
{
	encoding->event = event;
	encoding->has_configs = !*event->unencoded_terms;
	encoding->has_code = event->hardware.status == HARDWARE_MAPPED;
	event_get_configs(event, encoding->configs);
	TRY(event_fields(event, &encoding->fields));
	if (event->source && encoding->has_configs)
		TRY(find_names(names, event, &encoding->names));
	event_perf_string(event, &encoding->perf);
	write_note(names->platform, event, &encoding->note);
	return text_check(&encoding->perf) ?: text_check(&encoding->note);
}

static const struct table_column columns[] = {
	{ .name = "event" },
	{ .name = "pmu" },
	{ .name = "type", .kind = COLUMN_INTEGER },
	{ .name = "config", .kind = COLUMN_HEX },
	{ .name = "config1", .kind = COLUMN_HEX },
	{ .name = "config2", .kind = COLUMN_HEX },
	{ .name = "config3", .kind = COLUMN_HEX },
	{ .name = "code", .kind = COLUMN_HEX },
	{ .name = "extra", .kind = COLUMN_HEX },
	{ .name = "supported", .kind = COLUMN_FLAG },
	{ .name = "approximate", .kind = COLUMN_FLAG },
	{ .name = "note" },
	{ .name = "perf" },
	{ .name = "leader", .kind = COLUMN_INTEGER },
	{ .name = "exclude_user", .kind = COLUMN_FLAG },
	{ .name = "exclude_kernel", .kind = COLUMN_FLAG },
	{ .name = "exclude_hv", .kind = COLUMN_FLAG },
	{ .name = "precise_ip", .kind = COLUMN_INTEGER },
	{ .name = "scale", .kind = COLUMN_REAL },
	{ .name = "unit" },
	{ .name = "names" },
};

static struct pmukit_error *add_encoding(struct table *table, const struct encoding *encoding)
{
	const struct event *event = encoding->event;
	AUTO_VECTOR struct string_vector names = { 0 };

	vector_for_each(name, &encoding->names)
		TRY(vector_push(&names, name->name));
	table_add(table, event->name);
	table_add(table, event->pmu_name);
	table_add_known(table, event->attr.type != PMU_TYPE_UNKNOWN, event->attr.type);
	array_for_each(config, encoding->configs)
		table_add_known(table, encoding->has_configs, *config);
	table_add_known(table, encoding->has_code, event->hardware.code);
	table_add_known(table, encoding->has_code, event->hardware.extra);
	table_add_uint(table, !event_is_impossible(event));
	table_add_uint(table, *event->approximation != '\0');
	table_add(table, encoding->note.data);
	table_add(table, encoding->perf.data);
	table_add_uint(table, event->leader);
	table_add_uint(table, event->attr.exclude_user);
	table_add_uint(table, event->attr.exclude_kernel);
	table_add_uint(table, event->attr.exclude_hv);
	table_add_uint(table, event->attr.precise_ip);
	table_add_real(table, event->scale);
	table_add(table, event->unit);
	table_add_list(table, &names);
	return NULL;
}

static void put_fields(const struct table *table, size_t row, struct json_writer *json)
{
	const struct encoding *encodings = table->context;

	json_begin_object(json, "fields");
	vector_for_each(field, &encodings[row].fields)
		json_put_hex(json, field->format->name, field->value);
	json_end_object(json);
}

PRINTF_LIKE(3, 4) static void add_row(struct text *out, const char *label, const char *format, ...)
{
	AUTO_TEXT struct text value = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&value, format, arguments);
	va_end(arguments);
	text_printf(out, "  %-9s ", label);
	text_add_visible(out, text_string(&value));
	text_add(out, "\n");
	out->failed |= value.failed;
}

static void add_rows(const struct event_list *list, const struct encoding *encoding,
                     struct text *out)
{
	const struct event *event = encoding->event;
	const struct hardware_event *hardware = &event->hardware;

	text_add_visible(out, event->name);
	text_add(out, "\n");
	if (event->attr.type != PMU_TYPE_UNKNOWN)
		add_row(out, "pmu", "%s, type %u", event->pmu_name, event->attr.type);
	else
		add_row(out, "pmu", "%s%s", event->pmu_name,
		        event->kind == EVENT_TOOL ? "" : ", whose type the kernel picks at boot");
	for (size_t i = 0; encoding->has_configs && i < CONFIG_WORDS; i++)
		if (!i || encoding->configs[i])
			add_row(out, config_names[i], "0x%" PRIx64, encoding->configs[i]);
	if (encoding->has_code && event->source &&
	    (event->kind != EVENT_PMU || hardware->code != event->attr.config))
		add_row(out, "code", "0x%" PRIx64, hardware->code);
	if (encoding->has_code && hardware->extra != event->attr.config1)
		add_row(out, "extra", "0x%" PRIx64 " (%s)", hardware->extra,
		        event_extra_register(event) ?: "this event ignores config1");
	vector_for_each(field, &encoding->fields) {
		AUTO_TEXT struct text layout = { 0 };

		pmu_format_describe(field->format, &layout);
		add_row(out, field == encoding->fields.items ? "fields" : "",
		        "%-13s 0x%-12" PRIx64 " %s", field->format->name, field->value,
		        text_string(&layout));
		out->failed |= layout.failed;
	}
	vector_for_each(name, &encoding->names)
		add_row(out, name == encoding->names.items ? "counts" : "", "%s%s%s", name->name,
		        *name->description ? ": " : "", name->description);
	if (*event->unit)
		add_row(out, "unit", "%g %s", event->scale, event->unit);
	if (event->in_braces)
		add_row(out, "group", "led by %s", list->events.items[event->leader].name);
	add_row(out, "perf", "%s", encoding->perf.data);
	if (encoding->note.length)
		add_row(out, "note", "%s", encoding->note.data);
}

static struct pmukit_error *print_text(const struct event_list *list,
                                       const struct encoding *encoding, FILE *out)
{
	AUTO_TEXT struct text rows = { 0 };

	add_rows(list, encoding, &rows);
	TRY(text_check(&rows));
	fputs(text_string(&rows), out);
	return NULL;
}

struct encoding_vector VECTOR_OF(struct encoding);

static void encodings_free(struct encoding_vector *encodings)
{
	vector_for_each(encoding, encodings)
		encoding_free(encoding);
	vector_free(encodings);
}

struct pmukit_error *encodings_write(struct platform *platform, const struct event_list *list,
                                     const struct output *output)
{
	AUTO(code_names_free) struct code_names names = { .platform = platform };
	AUTO(encodings_free) struct encoding_vector encodings = { 0 };
	AUTO_TABLE struct table table = TABLE(columns);

	vector_for_each(event, &list->events) {
		TRY(vector_push(&encodings, (struct encoding){ 0 }));
		TRY(describe(&names, event, vector_last(&encodings)));
		if (output->format == FORMAT_TABLE)
			TRY(print_text(list, vector_last(&encodings), output->stream));
		else
			TRY(add_encoding(&table, vector_last(&encodings)));
	}
	table.put_more = put_fields;
	table.context = encodings.items;
	return output->format == FORMAT_TABLE ? NULL : table_write(&table, output);
}
