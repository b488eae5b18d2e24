#include "compare/pairing.h"

#include "base/text.h"

/* Code has moved if, on both sides, this share of it ran at addresses that the other lacks. */
#define MOVED_SHARE 0.01

/* Of the functions with no symbol in one binary. */
struct unnamed_code {
	double all[2], alone[2];
};

struct unnamed_index {
	struct intern_table binaries, functions[2];
	VECTOR(struct unnamed_code) codes; /* By id in `binaries`. */
	struct text name;
};

static void index_free(struct unnamed_index *index)
{
	intern_table_free(&index->binaries);
	intern_table_free(&index->functions[BEFORE]);
	intern_table_free(&index->functions[AFTER]);
	vector_free(&index->codes);
	text_free(&index->name);
}

void function_pairing_free(struct function_pairing *pairing)
{
	vector_free(&pairing->pairs);
	vector_free(&pairing->pair_of[BEFORE]);
	vector_free(&pairing->pair_of[AFTER]);
	intern_table_free(&pairing->names);
}

static struct pmukit_error *name_by_address(struct text *name, const struct function_cost *function)
{
	text_truncate(name, 0);
	text_printf(name, "%s+%s", function->binary, function->name);
	return text_check(name);
}

static struct pmukit_error *find_code(struct unnamed_index *index, const char *binary,
                                      struct unnamed_code **code)
{
	uint32_t id;

	TRY(intern_add(&index->binaries, binary, strlen(binary), &id));
	if (id == index->codes.count)
		TRY(vector_push(&index->codes, (struct unnamed_code){ 0 }));
	*code = &index->codes.items[id];
	return NULL;
}

static struct pmukit_error *index_unnamed(struct unnamed_index *index,
                                          const struct function_pairing *pairing)
{
	struct text *name = &index->name;
	struct unnamed_code *code;
	uint32_t id;

	for (int side = BEFORE; side <= AFTER; side++)
		vector_for_each(function, &pairing->sides[side]->functions)
			if (!function->is_named)
				TRY(name_by_address(name, function)
				            ?: intern_add(&index->functions[side], name->data,
				                          name->length, &id));
	for (int side = BEFORE; side <= AFTER; side++) {
		vector_for_each(function, &pairing->sides[side]->functions) {
			if (function->is_named)
				continue;
			TRY(name_by_address(name, function));
			TRY(find_code(index, function->binary, &code));
			code->all[side] += function->cost.mean;
			if (!intern_find(&index->functions[!side], name->data, name->length, &id))
				code->alone[side] += function->cost.mean;
		}
	}
	return NULL;
}

static struct pmukit_error *name_unnamed(struct unnamed_index *index,
                                         const struct function_cost *function)
{
	struct unnamed_code *code;

	TRY(find_code(index, function->binary, &code));
	text_truncate(&index->name, 0);
	/* Binaries that only one side has, such as old and new, are taken for each other. */
	if (!code->all[BEFORE] || !code->all[AFTER])
		text_add(&index->name, "[no symbol]");
	else if (code->alone[BEFORE] > MOVED_SHARE * code->all[BEFORE] &&
	         code->alone[AFTER] > MOVED_SHARE * code->all[AFTER])
		text_printf(&index->name, "[no symbol in %s]", function->binary);
	else
		return name_by_address(&index->name, function);
	return text_check(&index->name);
}

static struct pmukit_error *add_function(struct function_pairing *pairing, enum side side,
                                         const struct function_cost *function, const char *name)
{
	uint32_t id;

	TRY(intern_add(&pairing->names, name, strlen(name), &id));
	if (id == pairing->pairs.count)
		TRY(vector_push(
			&pairing->pairs,
			(struct function_pair){ .name = pairing->names.keys.items[id].bytes }));

	struct function_pair *pair = &pairing->pairs.items[id];

	pair->binary = function->binary;
	pair->costs[side].mean += function->cost.mean;
	pair->costs[side].squares += function->cost.squares;
	return vector_push(&pairing->pair_of[side], id);
}

struct pmukit_error *function_pairing_find(struct function_pairing *pairing,
                                           const struct costs *before, const struct costs *after)
{
	AUTO(index_free) struct unnamed_index index = { 0 };

	pairing->sides[BEFORE] = before;
	pairing->sides[AFTER] = after;
	TRY(index_unnamed(&index, pairing));
	for (int side = BEFORE; side <= AFTER; side++) {
		vector_for_each(function, &pairing->sides[side]->functions) {
			if (!function->is_named)
				TRY(name_unnamed(&index, function));
			TRY(add_function(pairing, side, function,
			                 function->is_named ? function->name : index.name.data));
		}
	}
	return NULL;
}
