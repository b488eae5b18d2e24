#include "report/trace_keys.h"

#include "base/scan.h"
#include "tracepoint/format.h"
#include "tracepoint/tracepoints.h"

/* The value of a key for an event that lacks it. */
#define NO_TRACE_VALUE "-"
#define TRACES_ALLOWANCE (64 << 20)

void trace_keys_free(struct trace_keys *keys)
{
	tracepoints_free(TAKE(keys->tracepoints));
	intern_table_free(&keys->traces);
	text_free(&keys->line);
	text_free(&keys->values);
	arena_free(&keys->arena);
}

static bool has_tracepoints(const struct recording_header *header)
{
	vector_for_each(event, &header->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    (*event)->attr.sample_type & PERF_SAMPLE_RAW)
			return true;
	return false;
}

static struct pmukit_error *read_formats(struct trace_keys *keys, struct analysis *analysis)
{
	keys->analysis = analysis;
	return keys->tracepoints ? NULL : tracepoints_create(analysis, &keys->tracepoints);
}

/* A whole name wins over a part of one. */
static struct pmukit_error *find_event(const struct analysis *analysis, const char *word,
                                       size_t *found)
{
	size_t count = analysis->header->events.count, matches = 0;
	uint64_t number;

	if (*word == '%' && parse_u64(word + 1, &number) && number - 1 < count) {
		*found = number - 1;
		return NULL;
	}
	for (size_t i = 0; i < count; i++) {
		if (!strstr(analysis->event_names[i], word))
			continue;
		*found = i;
		matches++;
		if (!strcmp(analysis->event_names[i], word))
			return NULL;
	}
	return matches == 1 ? NULL
	                    : error_new(PMUKIT_INVALID, "'%s' names %s; evlist shows them", word,
	                                matches ? "several events" : "no recorded event");
}

static struct pmukit_error *add_field(struct trace_keys *keys, size_t event, const char *name,
                                      bool is_raw, struct sort_order *found)
{
	size_t at = 0;

	while (at < keys->field_count && strcmp(keys->fields[at].name, name) != 0)
		at++;
	if (at == MOST_TRACE_FIELDS)
		return error_new(
			PMUKIT_LIMIT,
			"the limit is %d tracepoint fields; name some, or use --sort trace",
			MOST_TRACE_FIELDS);

	struct trace_key *key = &keys->fields[at];

	if (at == keys->field_count) {
		TRY_ALLOC(key->is_of_event = ARENA_NEW(&keys->arena, bool,
		                                       keys->analysis->header->events.count));
		TRY_ALLOC(keys->column_names[at] =
		                  arena_printf(&keys->arena, TRACE_FIELD_PREFIX "%s", name));
		key->name = name;
		keys->field_count++;
	}
	key->is_of_event[event] = true;
	key->is_raw |= is_raw;
	if (!sort_order_has(found, KEY_TRACE_FIELD + at))
		found->keys[found->count++] = KEY_TRACE_FIELD + at;
	return NULL;
}

struct pmukit_error *trace_keys_find(struct trace_keys *keys, struct analysis *analysis,
                                     const char *word, bool is_raw, struct sort_order *found)
{
	AUTO_FREE char *copy = strdup(word);
	size_t only = SIZE_MAX;

	TRY_ALLOC(copy);
	found->count = 0;
	if (!has_tracepoints(analysis->header))
		return NULL;
	TRY(read_formats(keys, analysis));
	if (has_suffix(copy, "/raw")) {
		*strrchr(copy, '/') = '\0';
		is_raw = true;
	}

	char *dot = strrchr(copy, '.');
	const char *name = dot ? dot + 1 : copy;
	bool takes_all = !strcmp(name, "*") || name_equal(name, "trace_fields");

	if (dot) {
		*dot = '\0';
		TRY(find_event(analysis, copy, &only));
	}
	vector_for_each(event, &analysis->header->events) {
		const struct trace_format *format = NULL;

		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT &&
		    (!dot || only == (*event)->index))
			TRY(tracepoints_format(keys->tracepoints, *event, &format));
		for (size_t i = 0; format && i < format->field_count; i++) {
			const struct trace_field *field = &format->fields[i];

			if (takes_all ? !field->is_common : !strcmp(field->name, name))
				TRY(add_field(keys, (*event)->index, field->name, is_raw, found));
		}
	}
	return NULL;
}

/* With no sample, it is the trace of an event that has none. */
static struct pmukit_error *intern_values(struct trace_keys *keys, const struct sample *sample,
                                          uint32_t *id)
{
	const char *line = sample ? text_string(&keys->line) : NO_TRACE_VALUE;
	struct text *values = &keys->values;
	size_t known = keys->traces.keys.count;

	text_truncate(values, 0);
	text_add(values, keys->has_line ? line : "");
	text_add_char(values, '\0');
	for (size_t i = 0; i < keys->field_count; i++) {
		const struct trace_key *key = &keys->fields[i];

		if (sample && key->is_of_event[sample->event->index])
			TRY(tracepoints_print_field(values, keys->tracepoints, sample, key->name,
			                            key->is_raw ? "" : line));
		else
			text_add(values, NO_TRACE_VALUE);
		text_add_char(values, '\0');
	}
	TRY(text_check(&keys->line) ?: text_check(values));
	TRY(intern_add(&keys->traces, values->data, values->length, id));
	keys->bytes += *id == known ? values->length : 0;
	return analysis_check_memory(keys->analysis, 2 * keys->bytes, TRACES_ALLOWANCE,
	                             "its distinct traces");
}

static struct pmukit_error *trace_of(void *context, const struct sample *sample,
                                     const struct task_view *task, uint32_t *id)
{
	struct trace_keys *keys = context;

	if (sample->event->attr.type != PERF_TYPE_TRACEPOINT || !sample->raw_size)
		return NULL;
	text_truncate(&keys->line, 0);
	return tracepoints_print(&keys->line, keys->tracepoints, sample, task)
	               ?: intern_values(keys, sample, id);
}

struct pmukit_error *trace_keys_prepare(struct trace_keys *keys, struct analysis *analysis,
                                        const struct sort_order *order,
                                        struct profile_options *counting)
{
	uint32_t none;

	keys->has_line = sort_order_has(order, KEY_TRACE);
	if (!keys->has_line && !keys->field_count)
		return NULL;
	if (!has_tracepoints(analysis->header))
		return error_new(PMUKIT_INVALID, "--sort trace needs tracepoints, and %s has none",
		                 analysis->header->path);
	counting->trace_of = trace_of;
	counting->trace_context = keys;
	return read_formats(keys, analysis) ?: intern_values(keys, NULL, &none);
}

struct pmukit_error *trace_keys_name(const struct trace_keys *keys, struct named_stacks *named)
{
	named->trace_field_names = keys->column_names;
	named->trace_field_count = keys->field_count;
	vector_for_each(trace, &keys->traces.keys) {
		for (size_t at = 0; at < trace->length; at += strlen(trace->bytes + at) + 1) {
			uint32_t id;

			TRY(place_table_add_name(&named->places, trace->bytes + at, &id));
			TRY(vector_push(&named->trace_values, id));
		}
	}
	return NULL;
}

bool trace_key_is_of(const struct trace_keys *keys, enum sort_key key, uint32_t event)
{
	return keys->fields[key - KEY_TRACE_FIELD].is_of_event[event];
}
