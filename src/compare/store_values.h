/* What the parts of a file from store_save() share. */
#pragma once

#include "base/json_object.h"
#include "compare/sides.h"
#include "output/json.h"
#include <math.h>

/* So low that no sum or square overflows. */
#define LARGEST_SAVED_NUMBER 1e100

static inline const char *string_at(struct json_object *object, const char *key)
{
	struct json_object *member = json_object_object_get(object, key);

	return json_object_is_type(member, json_type_string) ? json_object_get_string(member)
	                                                     : NULL;
}

/* Returns its length, or 0 if it is no array. */
static inline size_t array_at(struct json_object *object, const char *key,
                              struct json_object **array)
{
	*array = json_object_object_get(object, key);
	return json_object_is_type(*array, json_type_array) ? json_object_array_length(*array) : 0;
}

static inline bool read_number(struct json_object *object, double *number)
{
	*number = json_object_get_double(object);
	/* json-c clamps integers to 64 bits, and takes NaN and Infinity for doubles. */
	if (json_object_is_type(object, json_type_int))
		return *number > -0x1p63 && *number < 0x1p64;
	return json_object_is_type(object, json_type_double) &&
	       fabs(*number) <= LARGEST_SAVED_NUMBER;
}

/* store_costs.c: the members of a simulated command's object, other than its measures. */
void store_write_simulation(struct json_writer *json, const struct compare_side *side);
MUST_CHECK struct pmukit_error *
store_read_simulation(struct json_object *object, struct compare_side *side, struct arena *arena);
