#include "event/describe.h"
#include "event/terms.h"
#include "options.h"
#include "output/escape.h"
#include "output/json.h"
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

static void put_hex_or_null(struct json_writer *json, const char *key, bool known, uint64_t value)
{
	if (known)
		json_put_hex(json, key, value);
	else
		json_put_null(json, key);
}

static void print_json(struct json_writer *json, const struct encoding *encoding)
{
	const struct event *event = encoding->event;

	json_begin_object(json, NULL);
	json_put_string(json, "event", event->name);
	json_put_string(json, "pmu", event->pmu_name);
	if (event->attr.type == PMU_TYPE_UNKNOWN)
		json_put_null(json, "type");
	else
		json_put_uint(json, "type", event->attr.type);
	for (size_t i = 0; i < CONFIG_WORDS; i++)
		put_hex_or_null(json, config_names[i], encoding->has_configs, encoding->configs[i]);
	put_hex_or_null(json, "code", encoding->has_code, event->hardware.code);
	put_hex_or_null(json, "extra", encoding->has_code, event->hardware.extra);
	json_put_bool(json, "supported", !event_is_impossible(event));
	json_put_bool(json, "approximate", *event->approximation);
	json_put_string(json, "note", encoding->note.data);
	json_put_string(json, "perf", encoding->perf.data);
	json_put_uint(json, "leader", event->leader);
	json_put_bool(json, "exclude_user", event->attr.exclude_user);
	json_put_bool(json, "exclude_kernel", event->attr.exclude_kernel);
	json_put_bool(json, "exclude_hv", event->attr.exclude_hv);
	json_put_uint(json, "precise_ip", event->attr.precise_ip);
	json_put_double(json, "scale", event->scale);
	json_put_string(json, "unit", event->unit);
	json_begin_object(json, "fields");
	vector_for_each(field, &encoding->fields)
		json_put_hex(json, field->format->name, field->value);
	json_end_object(json);
	json_begin_array(json, "names");
	vector_for_each(name, &encoding->names)
		json_put_string(json, NULL, name->name);
	json_end_array(json);
	json_end_object(json);
}

PRINTF_LIKE(2, 3) static void print_row(const char *label, const char *format, ...)
{
	AUTO_TEXT struct text value = { 0 };
	va_list arguments;

	va_start(arguments, format);
	text_vprintf(&value, format, arguments);
	va_end(arguments);
	printf("  %-9s ", label);
	print_visible(stdout, text_string(&value));
	putchar('\n');
}

static void print_text(const struct event_list *list, const struct encoding *encoding)
{
	const struct event *event = encoding->event;
	const struct hardware_event *hardware = &event->hardware;

	print_visible(stdout, event->name);
	putchar('\n');
	if (event->attr.type != PMU_TYPE_UNKNOWN)
		print_row("pmu", "%s, type %u", event->pmu_name, event->attr.type);
	else
		print_row("pmu", "%s%s", event->pmu_name,
		          event->kind == EVENT_TOOL ? "" : ", whose type the kernel picks at boot");
	for (size_t i = 0; encoding->has_configs && i < CONFIG_WORDS; i++)
		if (!i || encoding->configs[i])
			print_row(config_names[i], "0x%" PRIx64, encoding->configs[i]);
	if (encoding->has_code && event->source &&
	    (event->kind != EVENT_PMU || hardware->code != event->attr.config))
		print_row("code", "0x%" PRIx64, hardware->code);
	if (encoding->has_code && hardware->extra != event->attr.config1)
		print_row("extra", "0x%" PRIx64 " (%s)", hardware->extra,
		          event_extra_register(event) ?: "this event ignores config1");
	vector_for_each(field, &encoding->fields) {
		AUTO_TEXT struct text layout = { 0 };

		pmu_format_describe(field->format, &layout);
		print_row(field == encoding->fields.items ? "fields" : "",
		          "%-13s 0x%-12" PRIx64 " %s", field->format->name, field->value,
		          text_string(&layout));
	}
	vector_for_each(name, &encoding->names)
		print_row(name == encoding->names.items ? "counts" : "", "%s%s%s", name->name,
		          *name->description ? ": " : "", name->description);
	if (*event->unit)
		print_row("unit", "%g %s", event->scale, event->unit);
	if (event->in_braces)
		print_row("group", "led by %s", list->events.items[event->leader].name);
	print_row("perf", "%s", encoding->perf.data);
	if (encoding->note.length)
		print_row("note", "%s", encoding->note.data);
}

static struct pmukit_error *
print_encodings(struct platform *platform, const struct event_list *list, bool as_json, int *status)
{
	AUTO(code_names_free) struct code_names names = { .platform = platform };
	struct json_writer json = { .out = stdout };

	if (as_json)
		json_begin_array(&json, NULL);
	vector_for_each(event, &list->events) {
		AUTO(encoding_free) struct encoding encoding = { 0 };

		TRY(describe(&names, event, &encoding));
		if (as_json)
			print_json(&json, &encoding);
		else
			print_text(list, &encoding);
		if (event_is_impossible(event)) {
			print_notice("%s cannot be counted on %s: %s", event->name,
			             platform_name(platform), event->hardware.reason);
			*status = EXIT_ERROR;
		}
	}
	if (as_json)
		json_end_array(&json);
	return NULL;
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO_VECTOR struct string_vector selectors = { 0 };
	struct platform_options machine = { 0 };
	struct operands operands;
	bool as_json = false;
	const struct option_spec specs[] = {
		OPTION_LIST('e', "event", "LIST", &selectors,
		            "events, as an alternative to operands"),
		OPTIONS_MACHINE(&machine),
		OPTION_FLAG(0, "json", &as_json, "print JSON"),
		{ 0 },
	};

	TRY(options_parse(&encode_command, specs, argc, argv, &operands));
	for (int i = 0; i < operands.count; i++)
		TRY(vector_push(&selectors, operands.words[i]));
	if (!selectors.count)
		return error_new(PMUKIT_INVALID, "name an event, as in: pmukit encode cycles");

	AUTO_POINTER(platform_free) struct platform *platform = NULL;
	AUTO(event_list_free) struct event_list list = { 0 };

	TRY(platform_open(&machine, &platform));
	vector_for_each(selector, &selectors)
		TRY(event_list_parse(&list, platform, *selector));
	return print_encodings(platform, &list, as_json, status);
}

const struct command encode_command = {
	.name = "encode",
	.summary = "Show what an event's name means to the kernel and the hardware",
	.usage = "encode [OPTIONS] EVENT...",
	.examples = "  pmukit encode --cpu broadwell LLC-load-misses\n"
		    "  pmukit encode --cpu broadwell 'cpu/UOPS_ISSUED.STALL_CYCLES,cmask=10/u'\n"
		    "  pmukit encode --cpu power8 --json r40130\n",
	.run = run,
};
