#include "metric/names.h"

#include "base/scan.h"
#include "metric/formula.h"
#include <string.h>

/* Cuts "cpu/NAME,cmask=1/k", "NAME.X/thresh=1/" and "NAME:u" down to the name, or gives NULL. */
static const char *reduce_to_name(char *operand)
{
	char *terms = strchr(operand, '/');

	if (!terms) {
		operand[strcspn(operand, ":")] = '\0';
		return operand;
	}
	*terms++ = '\0';
	if (!name_equal(operand, "cpu") && !skip_prefix(operand, "cpu_"))
		return strchr(operand, '.') ? operand : NULL;

	char *end = terms + strcspn(terms, ",/=");

	if (*end == '=')
		return NULL;
	*end = '\0';
	return terms;
}

static struct pmukit_error *add_names(const struct formula *node, struct arena *arena,
                                      struct string_vector *names)
{
	array_for_each(child, node->children)
		if (*child)
			TRY(add_names(*child, arena, names));
	if (node->kind != FORMULA_NAME && node->kind != FORMULA_SOURCE_COUNT)
		return NULL;

	char *operand = arena_string(arena, node->name);

	TRY_ALLOC(operand);

	const char *name = reduce_to_name(operand);

	return name ? vector_push(names, name) : NULL;
}

struct pmukit_error *formula_names(const char *formula, struct arena *arena,
                                   struct string_vector *names)
{
	const struct formula *tree;

	TRY(formula_parse(formula, arena, &tree));
	return add_names(tree, arena, names);
}
