#include "metric/bind.h"

#include "metric/literals.h"
#include <math.h>
#include <string.h>

struct pmukit_error *metric_list_prepare(struct metric_list *list, struct platform *platform,
                                         const struct metric_options *options,
                                         struct event_list *events)
{
	if (list->binder)
		return NULL;

	AUTO(metric_list_free) struct metric_list prepared = { 0 };
	struct binder *binder = prepared.binder = calloc(1, sizeof(*binder));

	TRY_ALLOC(binder);
	binder->options = *options;
	binder->operands = (struct operand_table){ .platform = platform, .list = events };
	TRY(metric_definitions_load(&binder->definitions, platform));
	TRY_ALLOC(binder->bound = ARENA_NEW(&binder->arena, struct bound_metric *,
	                                    binder->definitions.all.count));
	list->binder = TAKE(prepared.binder);
	return NULL;
}

void metric_list_free(struct metric_list *list)
{
	vector_free(&list->metrics);
	if (!list->binder)
		return;
	metric_definitions_free(&list->binder->definitions);
	operand_table_free(&list->binder->operands);
	arena_free(&list->binder->arena);
	free(TAKE(list->binder));
}

static PRINTF_LIKE(4, 5) struct pmukit_error *set_missing(struct binder *binder,
                                                          struct formula *node, bool is_fault,
                                                          const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *reason = arena_vprintf(&binder->arena, format, arguments);
	va_end(arguments);
	TRY_ALLOC(reason);
	*node = (struct formula){ .kind = FORMULA_MISSING, .is_fault = is_fault };
	node->name = reason;
	return NULL;
}

static void set_number(struct formula *node, double number)
{
	*node = (struct formula){ .kind = FORMULA_NUMBER,
		                  .number = number,
		                  .source = node->source,
		                  .source_length = node->source_length };
}

static struct pmukit_error *bind_machine_value(struct bound_metric *owner, struct formula *node)
{
	struct binder *binder = owner->binder;
	struct platform *platform = binder->operands.platform;
	const struct event_source *core = owner->definition->core;
	double value;

	if (node->kind == FORMULA_CPU_ID)
		TRY(cpu_id_value(platform, core, node->name, &value));
	else
		TRY(literal_value(platform, &binder->options, core,
		                  formula_literal_named(node->name), &value));

	bool has_files = machine_has_files(platform_machine(platform));

	if (isnan(value) && (has_files || !binder->options.events_only))
		return set_missing(binder, node, false, "%.*s is not known %s", node->source_length,
		                   node->source,
		                   has_files ? "on this machine" : "from a CPU's name alone");
	set_number(node, value);
	return NULL;
}

static struct pmukit_error *bind_event(struct bound_metric *owner, struct formula *node)
{
	struct binder *binder = owner->binder;
	AUTO_TEXT struct text name = { 0 };

	if (owner->parameter == NO_PARAMETER && strchr(node->name, '?'))
		return set_missing(binder, node, false, "the values of '?' in %s are not known",
		                   node->name);
	for (const char *at = node->name; *at; at++) {
		if (*at == '?')
			text_printf(&name, "%d", owner->parameter);
		else
			text_add_char(&name, *at);
	}
	TRY(text_check(&name));
	TRY(operand_resolve(&binder->operands, text_string(&name), owner->definition->core,
	                    &node->operand));
	if (node->kind == FORMULA_HAS_EVENT)
		set_number(node, !node->operand->missing);
	else if (node->operand->missing && !(binder->options.earlier && node->kind == FORMULA_NAME))
		return set_missing(binder, node, node->operand->is_fault, "%s",
		                   node->operand->missing);
	else if (node->kind == FORMULA_NAME)
		node->kind = FORMULA_OPERAND;
	return NULL;
}

static struct pmukit_error *bind_name(struct bound_metric *owner, struct formula *node)
{
	struct binder *binder = owner->binder;
	const struct metric_definition *definition =
		definition_referred_to(&binder->definitions, owner->definition, node->name);
	struct bound_metric *inner = NULL;

	if (!definition)
		return bind_event(owner, node);
	if (binder->nesting <= MAX_METRIC_NESTING)
		TRY(bind_metric(binder, definition, owner->parameter, &inner));
	if (inner && !inner->formula)
		return set_missing(binder, node, true, "%s depends on itself, through %s",
		                   definition->selector, owner->definition->selector);

	bool too_deep = !inner || inner->is_cut || inner->nesting >= MAX_METRIC_NESTING;

	/* A threshold is bound after the formula, and no other metric sees it. */
	if (!owner->formula) {
		owner->nesting = MAX(owner->nesting, inner ? inner->nesting + 1 : 1);
		owner->is_cut |= too_deep;
	}
	if (too_deep)
		return set_missing(binder, node, true, "metrics nest more than %d deep at %s",
		                   MAX_METRIC_NESTING, node->name);
	node->kind = FORMULA_METRIC;
	node->metric = inner;
	if (inner->formula->kind == FORMULA_NUMBER)
		set_number(node, inner->formula->number);
	return NULL;
}

static bool is_constant(const struct formula *node)
{
	return node->kind == FORMULA_NUMBER && isfinite(node->number);
}

/* Whether this child alone gives an & or an | its value. */
static bool decides(const struct formula *node, const struct formula *child)
{
	return is_constant(child) && node->kind == (child->number != 0 ? FORMULA_OR : FORMULA_AND);
}

static struct pmukit_error *bind_node(struct bound_metric *owner, const struct formula *parsed,
                                      const struct formula **bound);

static struct pmukit_error *bind_operator(struct bound_metric *owner, struct formula *node)
{
	bool all_constant = true;

	for (size_t i = 0; i < ARRAY_SIZE(node->children) && node->children[i]; i++) {
		const struct formula *child;

		TRY(bind_node(owner, node->children[i], &child));
		node->children[i] = child;
		if (node->kind == FORMULA_IF && i == 0 && is_constant(child)) {
			TRY(bind_node(owner, node->children[child->number != 0 ? 1 : 2], &child));
			*node = *child;
			return NULL;
		}
		if (decides(node, child)) {
			set_number(node, child->number != 0);
			return NULL;
		}
		all_constant = all_constant && is_constant(child);
	}
	if (all_constant) {
		struct value value = evaluate_constant(node);

		if (value.status == METRIC_OK)
			set_number(node, value.number);
	}
	return NULL;
}

static struct pmukit_error *bind_node(struct bound_metric *owner, const struct formula *parsed,
                                      const struct formula **bound)
{
	struct formula *node = arena_copy(&owner->binder->arena, parsed, sizeof(*parsed));

	TRY_ALLOC(*bound = node);
	switch (parsed->kind) {
	case FORMULA_NUMBER:
		return NULL;
	case FORMULA_NAME:
		return bind_name(owner, node);
	case FORMULA_SOURCE_COUNT:
	case FORMULA_HAS_EVENT:
		return bind_event(owner, node);
	case FORMULA_LITERAL:
	case FORMULA_CPU_ID:
		return bind_machine_value(owner, node);
	default:
		return bind_operator(owner, node);
	}
}

static struct pmukit_error *bind_text(struct bound_metric *owner, const char *text,
                                      const struct formula **bound)
{
	const struct metric_definition *definition = owner->definition;
	struct binder *binder = owner->binder;
	const struct formula *parsed;
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = formula_parse(text, &binder->arena, &parsed);

	if (!error)
		return bind_node(owner, parsed, bound);
	if (pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
		return TAKE(error);

	struct formula *node = ARENA_NEW(&binder->arena, struct formula, 1);

	TRY_ALLOC(*bound = node);
	if (definition->unavailable)
		return set_missing(binder, node, false, "%s", definition->unavailable);
	return set_missing(binder, node, true, "the formula of %s: %s", definition->selector,
	                   pmukit_error_message(error));
}

struct pmukit_error *bind_metric(struct binder *binder, const struct metric_definition *definition,
                                 int parameter, struct bound_metric **bound)
{
	struct bound_metric **chain = &binder->bound[definition - binder->definitions.all.items];
	const struct formula *formula = NULL;

	for (*bound = *chain; *bound && (*bound)->parameter != parameter;)
		*bound = (*bound)->next;
	if (!*bound) {
		TRY_ALLOC(*bound = ARENA_NEW(&binder->arena, struct bound_metric, 1));
		**bound = (struct bound_metric){ .binder = binder,
			                         .definition = definition,
			                         .parameter = parameter,
			                         .next = *chain };
		*chain = *bound;
	} else if (!(*bound)->is_cut || !(*bound)->formula ||
	           binder->nesting + (*bound)->nesting > MAX_METRIC_NESTING) {
		return NULL;
	}
	(*bound)->formula = NULL;
	(*bound)->is_cut = false;
	binder->nesting++;

	struct pmukit_error *error = bind_text(*bound, definition->entry.formula, &formula);

	binder->nesting--;
	(*bound)->formula = formula;
	return error;
}

struct pmukit_error *bind_threshold(struct bound_metric *bound)
{
	const char *text = bound->definition->entry.threshold;

	return *text && !bound->threshold ? bind_text(bound, text, &bound->threshold) : NULL;
}
