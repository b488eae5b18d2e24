#include "compare/store.h"

#include "base/json_object.h"
#include "base/scan.h"
#include "compare/store_values.h"
#include <math.h>
#include <string.h>

#define FORMAT_NAME "pmukit-compare-runs"
#define FORMAT_VERSION 1
/* The first release would take simulated counts for measured ones, so it must not know the file. */
#define SIMULATED_FORMAT_NAME "pmukit-compare-simulated-runs"
#define SIMULATED_FORMAT_VERSION 2
/* json-c takes about 100 bytes for a number, and 8 times that for an object. */
#define MAX_JSON_VALUES 5000000
#define VALUES_FOR_OBJECT 8

DEFINE_AUTO_POINTER(json_tokener_free, struct json_tokener)

static void write_measure(struct json_writer *json, const struct measure *measure)
{
	json_begin_object(json, NULL);
	json_put_string(json, "name", measure->name);
	json_put_string(json, "unit", measure->unit);
	json_put_double(json, "step", measure->step);
	json_put_double(json, "coverage", measure->coverage);
	json_put_string(json, "unavailable", measure->reason);
	json_put_string(json, "note", measure->note);
	json_put_string(json, "better", direction_name(measure->better));
	json_begin_array(json, "values");
	vector_for_each(value, &measure->values)
		json_put_double(json, NULL, *value);
	json_end_array(json);
	json_end_object(json);
}

void store_save(const struct sides *sides, FILE *out)
{
	struct json_writer json = { .out = out, .one_line = true };
	bool is_simulated = false;

	vector_for_each(side, &sides->list)
		is_simulated |= side->simulator && !side->path;
	json_begin_object(&json, NULL);
	json_put_string(&json, "format", is_simulated ? SIMULATED_FORMAT_NAME : FORMAT_NAME);
	json_put_int(&json, "version", is_simulated ? SIMULATED_FORMAT_VERSION : FORMAT_VERSION);
	json_begin_array(&json, "commands");
	vector_for_each(side, &sides->list) {
		if (side->path)
			continue;
		json_begin_object(&json, NULL);
		json_put_string(&json, "command", side->label);
		if (side->simulator)
			store_write_simulation(&json, side);
		json_begin_array(&json, "measures");
		vector_for_each(measure, &side->measures)
			write_measure(&json, measure);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
}

static struct pmukit_error *read_measure(struct json_object *object, struct compare_side *side,
                                         struct arena *arena)
{
	struct measure model = { .name = string_at(object, "name"),
		                 .unit = string_at(object, "unit"),
		                 .reason = string_at(object, "unavailable"),
		                 .note = string_at(object, "note"),
		                 .better = direction_named(string_at(object, "better") ?: "") };
	struct json_object *values;
	size_t count = array_at(object, "values", &values);
	double value;

	if (!model.name)
		return error_new(PMUKIT_INVALID, "a measure of '%s' has no name", side->label);
	if (!model.unit || (!count && !model.reason))
		return error_new(PMUKIT_INVALID, "%s lacks its %s", model.name,
		                 model.unit ? "values" : "unit");
	if (!read_number(json_object_object_get(object, "step"), &model.step) || model.step < 0)
		return error_new(PMUKIT_INVALID, "the step of %s is not a number from 0",
		                 model.name);
	if (!read_number(json_object_object_get(object, "coverage"), &model.coverage) ||
	    model.coverage < 0 || model.coverage > 1)
		return error_new(PMUKIT_INVALID, "the coverage of %s is not a number from 0 to 1",
		                 model.name);
	if (count > MOST_RUNS)
		return error_new(PMUKIT_LIMIT, "%s has more than the limit of %d runs", model.name,
		                 MOST_RUNS);
	if (side_find(side, model.name))
		return error_new(PMUKIT_INVALID, "%s is there twice", model.name);
	if (model.reason)
		return side_record(side, arena, &model, 0);
	side->runs = MAX(side->runs, count);
	for (size_t i = 0; i < count; i++) {
		if (!read_number(json_object_array_get_idx(values, i), &value))
			return error_new(PMUKIT_INVALID, "value %zu of %s is not a number", i + 1,
			                 model.name);
		TRY(i ? vector_push(&vector_last(&side->measures)->values, value)
		      : side_record(side, arena, &model, value));
	}
	return NULL;
}

static struct pmukit_error *read_side(struct json_object *object, struct sides *sides,
                                      const char *path)
{
	struct compare_side side = { .label = string_at(object, "command"), .path = path };
	struct json_object *measures;
	size_t count = array_at(object, "measures", &measures);

	if (!side.label || !count)
		return error_new(PMUKIT_INVALID, "an entry lacks its command or its measures");
	TRY_ALLOC(side.label = arena_string(&sides->arena, side.label));
	TRY(sides_add(sides, side));
	TRY(store_read_simulation(object, vector_last(&sides->list), &sides->arena));
	for (size_t i = 0; i < count; i++)
		TRY(read_measure(json_object_array_get_idx(measures, i), vector_last(&sides->list),
		                 &sides->arena));
	return NULL;
}

static struct pmukit_error *check_size(const char *text)
{
	size_t values = 0;

	for (; *text && values <= MAX_JSON_VALUES; text++)
		values += *text == '{' || *text == '[' ? VALUES_FOR_OBJECT : *text == ',';
	return values > MAX_JSON_VALUES
	               ? error_new(PMUKIT_LIMIT, "more than the limit of %d values",
	                           MAX_JSON_VALUES)
	               : NULL;
}

static struct pmukit_error *parse_json(const struct text *contents, struct json_object **root)
{
	const char *text = contents->data + byte_order_mark_length(contents->data);
	size_t length = contents->length - (text - contents->data), line = 1;
	AUTO_POINTER(json_tokener_free) struct json_tokener *tokener = json_tokener_new();

	TRY_ALLOC(tokener);
	TRY(check_size(text));
	/* The NUL tells it that no more follows. */
	*root = json_tokener_parse_ex(tokener, text, (int)length + 1);

	enum json_tokener_error fault = json_tokener_get_error(tokener);
	size_t end = MIN(json_tokener_get_parse_end(tokener), length);

	if (!fault && end == length)
		return NULL;
	for (size_t i = 0; i < end; i++)
		line += text[i] == '\n';
	return error_new(PMUKIT_INVALID, "invalid JSON in line %zu: %s", line,
	                 fault ? json_tokener_error_desc(fault)
	                       : "more follows the runs; give each saved file on its own");
}

static struct pmukit_error *read_runs(const struct text *contents, struct sides *sides,
                                      const char *path)
{
	AUTO_POINTER(json_object_put) struct json_object *root = NULL;
	struct json_object *commands;
	double version;

	TRY(parse_json(contents, &root));

	size_t count = array_at(root, "commands", &commands);
	int newest = strcmp(string_at(root, "format") ?: "", SIMULATED_FORMAT_NAME)
	                     ? FORMAT_VERSION
	                     : SIMULATED_FORMAT_VERSION;

	if (!read_number(json_object_object_get(root, "version"), &version))
		return error_new(PMUKIT_INVALID, "the saved runs have no version number");
	if (version != FORMAT_VERSION && version != newest)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "saved runs of version %g; this pmukit reads version %d", version,
		                 newest);
	if (!count)
		return error_new(PMUKIT_INVALID, "it holds no commands");
	for (size_t i = 0; i < count; i++)
		TRY(read_side(json_object_array_get_idx(commands, i), sides, path));
	return NULL;
}

struct pmukit_error *store_load(struct sides *sides, const char *path,
                                const struct compare_options *options)
{
	AUTO_TEXT struct text contents = { 0 };

	TRY(saved_read_bytes(path, &contents));

	const char *text = text_string(&contents);

	if (skip_prefix(text, "#!") || skip_prefix(text, "\177ELF"))
		return error_new(PMUKIT_INVALID, "%s is a program, but is not executable", path);
	if (strstr(text, "\"confidence_percent\"") || skip_prefix(text, "baseline_command,"))
		return error_new(PMUKIT_INVALID,
		                 "%s is a printed comparison, which lacks the runs; keep them with "
		                 "--save FILE",
		                 path);
	if (!strstr(text, "\"" FORMAT_NAME "\"") && !strstr(text, "\"" SIMULATED_FORMAT_NAME "\""))
		return store_load_stat(sides, &contents, path, options);

	struct pmukit_error *error = read_runs(&contents, sides, path);

	return error ? error_wrap(error, "%s", path) : NULL;
}
