#include "compare/store.h"

#include "base/file.h"
#include "base/json_object.h"
#include "base/scan.h"
#include "output/json.h"
#include <math.h>
#include <string.h>

#define FORMAT_NAME "pmukit-compare-runs"
#define FORMAT_VERSION 1
#define MAX_MEBIBYTES 64

static void write_measure(struct json_writer *json, const struct measure *measure)
{
	json_begin_object(json, NULL);
	json_put_string(json, "name", measure->name);
	json_put_string(json, "unit", measure->unit);
	json_put_double(json, "step", measure->step);
	json_put_double(json, "coverage", measure->coverage);
	json_put_string(json, "unavailable", measure->reason);
	json_put_string(json, "note", measure->note);
	json_begin_array(json, "values");
	vector_for_each(value, &measure->values)
		json_put_double(json, NULL, *value);
	json_end_array(json);
	json_end_object(json);
}

struct pmukit_error *store_save(const struct sides *sides, const char *path)
{
	AUTO_FREE char *bytes = NULL;
	size_t size = 0;
	struct json_writer json = { .out = open_memstream(&bytes, &size), .one_line = true };

	TRY_ALLOC(json.out);
	json_begin_object(&json, NULL);
	json_put_string(&json, "format", FORMAT_NAME);
	json_put_int(&json, "version", FORMAT_VERSION);
	json_begin_array(&json, "commands");
	vector_for_each(side, &sides->list) {
		if (side->path)
			continue;
		json_begin_object(&json, NULL);
		json_put_string(&json, "command", side->label);
		json_begin_array(&json, "measures");
		vector_for_each(measure, &side->measures)
			write_measure(&json, measure);
		json_end_array(&json);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_end_object(&json);
	return fclose(json.out) ? error_no_memory() : file_replace(path, bytes, size);
}

static const char *string_at(struct json_object *object, const char *key)
{
	struct json_object *member = json_object_object_get(object, key);

	return json_object_is_type(member, json_type_string) ? json_object_get_string(member)
	                                                     : NULL;
}

/* Returns its length, or 0 if it is no array. */
static size_t array_at(struct json_object *object, const char *key, struct json_object **array)
{
	*array = json_object_object_get(object, key);
	return json_object_is_type(*array, json_type_array) ? json_object_array_length(*array) : 0;
}

static bool read_number(struct json_object *object, double *number)
{
	*number = json_object_get_double(object);
	return isfinite(*number) && (json_object_is_type(object, json_type_double) ||
	                             json_object_is_type(object, json_type_int));
}

static struct pmukit_error *read_measure(struct json_object *object, struct side *side,
                                         struct arena *arena)
{
	struct measure model = { .name = string_at(object, "name"),
		                 .unit = string_at(object, "unit"),
		                 .reason = string_at(object, "unavailable"),
		                 .note = string_at(object, "note") };
	struct json_object *values;
	size_t count = array_at(object, "values", &values);
	double value;

	if (!model.name || !model.unit || (!count && !model.reason) ||
	    !read_number(json_object_object_get(object, "step"), &model.step) ||
	    !read_number(json_object_object_get(object, "coverage"), &model.coverage))
		return error_new(PMUKIT_INVALID,
		                 "a measure lacks its name, unit, step, coverage or values");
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
	struct side side = { .label = string_at(object, "command"), .path = path };
	struct json_object *measures;
	size_t count = array_at(object, "measures", &measures);

	if (!side.label || !count)
		return error_new(PMUKIT_INVALID, "an entry lacks its command or its measures");
	TRY_ALLOC(side.label = arena_string(&sides->arena, side.label));
	TRY(vector_push(&sides->list, side));
	for (size_t i = 0; i < count; i++)
		TRY(read_measure(json_object_array_get_idx(measures, i), vector_last(&sides->list),
		                 &sides->arena));
	return NULL;
}

static struct pmukit_error *read_runs(const char *text, struct sides *sides, const char *path)
{
	enum json_tokener_error fault;
	AUTO_POINTER(json_object_put)
	struct json_object *root = json_tokener_parse_verbose(text, &fault);
	struct json_object *commands;
	size_t count = array_at(root, "commands", &commands);
	int version = json_object_get_int(json_object_object_get(root, "version"));

	if (!root)
		return error_new(PMUKIT_INVALID, "invalid JSON: %s",
		                 json_tokener_error_desc(fault));
	if (version != FORMAT_VERSION)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "saved runs of version %d; this pmukit reads version %d", version,
		                 FORMAT_VERSION);
	if (!count)
		return error_new(PMUKIT_INVALID, "it holds no commands");
	for (size_t i = 0; i < count; i++)
		TRY(read_side(json_object_array_get_idx(commands, i), sides, path));
	return NULL;
}

struct pmukit_error *store_load(struct sides *sides, const char *path, enum saved_decimal decimal)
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
	if (!strstr(text, "\"" FORMAT_NAME "\""))
		return store_load_stat(sides, &contents, path, decimal);
	if (contents.length > (size_t)MAX_MEBIBYTES << 20)
		return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %d MiB", path,
		                 MAX_MEBIBYTES);

	struct pmukit_error *error = read_runs(text + byte_order_mark_length(text), sides, path);

	return error ? error_wrap(error, "%s", path) : NULL;
}
