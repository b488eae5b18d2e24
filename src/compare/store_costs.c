/*
 * "costs" has an object for each event: "event", "runs", "functions" and "lines". A program has
 * many lines, so that is one flat array, with LINE_FIELDS values for each. Version 1 had one
 * event, whose "functions_event" and "functions" were members of the command.
 */
#include "compare/store_values.h"

/* Far more than the simulator has, with all their spellings. */
#define MOST_COSTED_EVENTS 256

enum line_field {
	FIELD_FUNCTION,
	FIELD_LINE,
	FIELD_COUNT,
	FIELD_SQUARES,
	FIELD_FILE,
	LINE_FIELDS,
};

static void write_costs(struct json_writer *json, const struct costs *costs)
{
	json_begin_object(json, NULL);
	json_put_string(json, "event", costs->event);
	json_put_uint(json, "runs", costs->runs);
	json_begin_array(json, "functions");
	vector_for_each(function, &costs->functions) {
		json_begin_object(json, NULL);
		json_put_string(json, function->is_named ? "name" : "address", function->name);
		json_put_string(json, "binary", function->binary);
		json_put_double(json, "count", function->cost.mean);
		if (function->cost.squares > 0)
			json_put_double(json, "squares", function->cost.squares);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "lines");
	vector_for_each(line, &costs->lines) {
		json_put_uint(json, NULL, line->function);
		json_put_uint(json, NULL, line->line);
		json_put_double(json, NULL, line->cost.mean);
		json_put_double(json, NULL, fmax(line->cost.squares, 0));
		json_put_string(json, NULL, line->file);
	}
	json_end_array(json);
	json_end_object(json);
}

void store_write_simulation(struct json_writer *json, const struct compare_side *side)
{
	json_put_string(json, "simulator", side->simulator);
	if (side->repeats_jumps)
		json_put_double(json, "jump_spread", side->jump_spread);
	json_begin_array(json, "costs");
	vector_for_each(costs, &side->costs)
		write_costs(json, costs);
	json_end_array(json);
}

static bool read_amount(struct json_object *object, double *number)
{
	return read_number(object, number) && *number >= 0;
}

struct function_ids VECTOR_OF(uint32_t);

static struct pmukit_error *read_function(struct json_object *object, struct costs *costs,
                                          struct function_ids *ids)
{
	struct json_object *squares = json_object_object_get(object, "squares");
	const char *name = string_at(object, "name");
	struct function_cost model = { name ?: string_at(object, "address"),
		                       string_at(object, "binary") ?: "", .is_named = name };
	struct cost cost = { 0 };
	uint32_t id;

	if (!model.name || !read_amount(json_object_object_get(object, "count"), &cost.mean) ||
	    (squares && !read_amount(squares, &cost.squares)))
		return error_new(PMUKIT_INVALID, "function %zu lacks its name or its count",
		                 ids->count + 1);
	/* Names that are not UTF-8 may have become equal. */
	TRY(costs_find_function(costs, model, &id));
	costs->functions.items[id].cost.mean += cost.mean;
	costs->functions.items[id].cost.squares += cost.squares;
	return vector_push(ids, id);
}

static struct pmukit_error *read_line(struct json_object *lines, size_t first, struct costs *costs,
                                      const struct function_ids *ids)
{
	struct json_object *file = json_object_array_get_idx(lines, first + FIELD_FILE);
	bool is_valid = json_object_is_type(file, json_type_string);
	double numbers[FIELD_FILE];
	struct cost *cost;

	for (size_t i = 0; i < FIELD_FILE; i++)
		is_valid &= read_amount(json_object_array_get_idx(lines, first + i), &numbers[i]);
	if (!is_valid || numbers[FIELD_FUNCTION] >= (double)ids->count ||
	    numbers[FIELD_LINE] > UINT32_MAX || !ids->items)
		return error_new(PMUKIT_INVALID, "source line %zu is damaged",
		                 first / LINE_FIELDS + 1);
	TRY(costs_find_line(costs,
	                    (struct line_cost){ ids->items[(size_t)numbers[FIELD_FUNCTION]],
	                                        (uint32_t)numbers[FIELD_LINE],
	                                        .file = json_object_get_string(file) },
	                    &cost));
	cost->mean += numbers[FIELD_COUNT];
	cost->squares += numbers[FIELD_SQUARES];
	return NULL;
}

static struct pmukit_error *read_costs(struct json_object *object, const char *event,
                                       struct compare_side *side)
{
	AUTO_VECTOR struct function_ids ids = { 0 };
	struct json_object *functions, *lines;
	size_t function_count = array_at(object, "functions", &functions);
	size_t field_count = array_at(object, "lines", &lines);
	struct costs *costs;
	double runs;

	if (!event)
		return NULL;
	if (side->costs.count == MOST_COSTED_EVENTS)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d events by function",
		                 MOST_COSTED_EVENTS);
	TRY(costs_obtain(&side->costs, event, &costs));
	costs->runs = read_amount(json_object_object_get(object, "runs"), &runs)
	                      ? (size_t)fmin(runs, MOST_RUNS)
	                      : 1;
	for (size_t i = 0; i < function_count; i++)
		TRY(read_function(json_object_array_get_idx(functions, i), costs, &ids));
	for (size_t i = 0; i < field_count; i += LINE_FIELDS)
		TRY(read_line(lines, i, costs, &ids));
	return NULL;
}

struct pmukit_error *store_read_simulation(struct json_object *object, struct compare_side *side,
                                           struct arena *arena)
{
	const char *simulator = string_at(object, "simulator");
	struct json_object *all;
	size_t count = array_at(object, "costs", &all);
	double spread;

	if (!simulator)
		return NULL;
	TRY_ALLOC(side->simulator = arena_string(arena, simulator));
	side->repeats_jumps = read_amount(json_object_object_get(object, "jump_spread"), &spread);
	side->jump_spread = side->repeats_jumps ? spread : 0;
	TRY(read_costs(object, string_at(object, "functions_event"), side));
	for (size_t i = 0; i < count; i++) {
		struct json_object *costs = json_object_array_get_idx(all, i);

		TRY(read_costs(costs, string_at(costs, "event"), side));
	}
	return NULL;
}
