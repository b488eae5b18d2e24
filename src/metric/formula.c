#include "metric/formula.h"

#include "base/scan.h"
#include "catalog/catalog.h"
#include <math.h>
#include <string.h>

struct parser {
	const char *text;
	const char *at;  /* The next token. */
	const char *end; /* Of the last token taken. */
	struct arena *arena;
	unsigned nesting;
};

static const struct binary_operator {
	char symbol;
	int strength;
	enum formula_kind kind;
} binary_operators[] = {
	{ '|', 1, FORMULA_OR },        { '^', 2, FORMULA_XOR },      { '&', 3, FORMULA_AND },
	{ '<', 4, FORMULA_LESS },      { '>', 4, FORMULA_GREATER },  { '+', 5, FORMULA_ADD },
	{ '-', 5, FORMULA_SUBTRACT },  { '*', 6, FORMULA_MULTIPLY }, { '/', 6, FORMULA_DIVIDE },
	{ '%', 6, FORMULA_REMAINDER },
};

static const struct function {
	const char *name;
	enum formula_kind kind;
	bool takes_name; /* Otherwise two values. */
} functions[] = {
	{ "min", FORMULA_MIN, false },
	{ "max", FORMULA_MAX, false },
	{ "d_ratio", FORMULA_RATIO, false },
	{ "source_count", FORMULA_SOURCE_COUNT, true },
	{ "has_event", FORMULA_HAS_EVENT, true },
	{ "strcmp_cpuid_str", FORMULA_CPU_ID, true },
};

enum formula_literal formula_literal_named(const char *name)
{
	static const char *const names[LITERAL_UNKNOWN] = {
		[LITERAL_SMT_ON] = "#smt_on",         [LITERAL_CORE_WIDE] = "#core_wide",
		[LITERAL_CPUS] = "#num_cpus",         [LITERAL_CPUS_ONLINE] = "#num_cpus_online",
		[LITERAL_CORES] = "#num_cores",       [LITERAL_DIES] = "#num_dies",
		[LITERAL_PACKAGES] = "#num_packages", [LITERAL_SLOTS] = "#slots",
		[LITERAL_HAS_PMEM] = "#has_pmem",     [LITERAL_TSC_FREQUENCY] = "#system_tsc_freq",
	};
	enum formula_literal literal = 0;

	while (literal < LITERAL_UNKNOWN && !name_equal(name, names[literal]))
		literal++;
	return literal;
}

static size_t word_length(const char *word)
{
	const char *at = word;

	for (;; at++) {
		if (*at == '\\' && at[1] && strchr("-,=", at[1]))
			at++;
		else if (!ascii_is_letter(*at) && !ascii_is_digit(*at) &&
		         !(*at && strchr("_.:@?", *at)))
			return at - word;
	}
}

static void advance(struct parser *parser, size_t length)
{
	parser->end = parser->at += length;
	while (ascii_is_space(*parser->at))
		parser->at++;
}

static bool take_symbol(struct parser *parser, char symbol)
{
	if (*parser->at != symbol)
		return false;
	advance(parser, 1);
	return true;
}

static bool is_at_word(const struct parser *parser, const char *word)
{
	return skip_prefix(parser->at, word) && word_length(parser->at) == strlen(word);
}

static bool take_word(struct parser *parser, const char *word)
{
	if (!is_at_word(parser, word))
		return false;
	advance(parser, strlen(word));
	return true;
}

static size_t column_of(const struct parser *parser, const char *place)
{
	return place - parser->text + 1;
}

static struct pmukit_error *error_expected(const struct parser *parser, const char *wanted)
{
	struct pmukit_error *error = error_new(PMUKIT_INVALID, "column %zu: expected %s",
	                                       column_of(parser, parser->at), wanted);

	if (!*parser->at)
		return error_append(error, ", but the formula ends");
	return error_append(error, " at '%.*s'", (int)MIN(strcspn(parser->at, "\n"), 24),
	                    parser->at);
}

static struct pmukit_error *error_too_deep(const struct parser *parser)
{
	return error_new(PMUKIT_LIMIT, "column %zu: more than %d levels of operators and brackets",
	                 column_of(parser, parser->at), MAX_FORMULA_DEPTH);
}

static struct pmukit_error *expect(struct parser *parser, char symbol)
{
	const char quoted[] = { '\'', symbol, '\'', '\0' };

	return take_symbol(parser, symbol) ? NULL : error_expected(parser, quoted);
}

/* Stores a node whose text runs from `start` to the last token taken. */
static struct pmukit_error *finish(struct parser *parser, const char *start, struct formula *node,
                                   const struct formula **result)
{
	array_for_each(child, node->children)
		if (*child)
			node->depth = MAX(node->depth, (*child)->depth + 1);
	if (node->depth > MAX_FORMULA_DEPTH)
		return error_too_deep(parser);
	node->source = start;
	node->source_length = (int)(parser->end - start);
	TRY_ALLOC(*result = arena_copy(parser->arena, node, sizeof(*node)));
	return NULL;
}

static struct pmukit_error *parse_name(struct parser *parser, const char *wanted, const char **name)
{
	size_t length = word_length(parser->at);

	if (!length || is_at_word(parser, "if") || is_at_word(parser, "else"))
		return error_expected(parser, wanted);

	char *copy = arena_alloc(parser->arena, length + 1, 1);

	TRY_ALLOC(*name = copy);
	for (const char *at = parser->at; at < parser->at + length; at++)
		if (*at != '\\')
			*copy++ = (char)(*at == '@' ? '/' : *at);
	advance(parser, length);
	return NULL;
}

static struct pmukit_error *parse_literal(struct parser *parser, struct formula *node)
{
	size_t length = word_length(parser->at + 1) + 1;

	node->kind = FORMULA_LITERAL;
	TRY_ALLOC(node->name = arena_substring(parser->arena, parser->at, length));
	if (formula_literal_named(node->name) == LITERAL_UNKNOWN)
		return error_new(PMUKIT_INVALID, "column %zu: unknown literal '%.40s'",
		                 column_of(parser, parser->at), node->name);
	advance(parser, length);
	return NULL;
}

/* A word that starts as a number but goes on, such as 4k_walks, is a name. */
static bool take_number(struct parser *parser, double *number)
{
	const char *end;

	if (!ascii_is_digit(*parser->at) && *parser->at != '.')
		return false;
	*number = scan_double(parser->at, &end);
	if (end == parser->at || word_length(end))
		return false;
	advance(parser, end - parser->at);
	return true;
}

static struct pmukit_error *parse_choice(struct parser *parser, const struct formula **result);

static struct pmukit_error *parse_arguments(struct parser *parser, const struct function *function,
                                            struct formula *node)
{
	node->kind = function->kind;
	TRY(expect(parser, '('));
	if (function->takes_name) {
		TRY(parse_name(parser, "a name", &node->name));
	} else {
		TRY(parse_choice(parser, &node->children[0]));
		TRY(expect(parser, ','));
		TRY(parse_choice(parser, &node->children[1]));
	}
	return expect(parser, ')');
}

static struct pmukit_error *parse_word(struct parser *parser, struct formula *node)
{
	if (*parser->at == '#')
		return parse_literal(parser, node);
	node->kind = FORMULA_NUMBER;
	node->number = NAN;
	if (take_word(parser, "NaN") || take_number(parser, &node->number))
		return NULL;
	array_for_each(function, functions)
		if (take_word(parser, function->name))
			return parse_arguments(parser, function, node);
	node->kind = FORMULA_NAME;
	return parse_name(parser, "a number, a name or '('", &node->name);
}

static struct pmukit_error *parse_value(struct parser *parser, const struct formula **result)
{
	const char *start = parser->at;
	struct formula node = { .kind = FORMULA_NEGATE };

	if (take_symbol(parser, '(')) {
		TRY(parse_choice(parser, result));
		return expect(parser, ')');
	}
	if (take_symbol(parser, '-')) {
		if (++parser->nesting > MAX_FORMULA_DEPTH)
			return error_too_deep(parser);
		TRY(parse_value(parser, &node.children[0]));
		parser->nesting--;
	} else {
		TRY(parse_word(parser, &node));
	}
	return finish(parser, start, &node, result);
}

static const struct binary_operator *find_operator(char symbol)
{
	array_for_each(known, binary_operators)
		if (known->symbol == symbol)
			return known;
	return NULL;
}

/* Takes the operators that bind more tightly than `floor`, from left to right. */
static struct pmukit_error *parse_operators(struct parser *parser, int floor,
                                            const struct formula **result)
{
	const struct binary_operator *next;
	const char *start = parser->at;

	TRY(parse_value(parser, result));
	while ((next = find_operator(*parser->at)) && next->strength > floor) {
		struct formula node = { .kind = next->kind, .children = { *result } };

		advance(parser, 1);
		TRY(parse_operators(parser, next->strength, &node.children[1]));
		TRY(finish(parser, start, &node, result));
	}
	return NULL;
}

/* A if CONDITION else B */
static struct pmukit_error *parse_choice(struct parser *parser, const struct formula **result)
{
	const char *start = parser->at;

	if (++parser->nesting > MAX_FORMULA_DEPTH)
		return error_too_deep(parser);
	TRY(parse_operators(parser, 0, result));
	if (take_word(parser, "if")) {
		struct formula node = { .kind = FORMULA_IF, .children = { NULL, *result } };

		TRY(parse_operators(parser, 0, &node.children[0]));
		if (!take_word(parser, "else"))
			return error_expected(parser, "'else'");
		TRY(parse_choice(parser, &node.children[2]));
		TRY(finish(parser, start, &node, result));
	}
	parser->nesting--;
	return NULL;
}

struct pmukit_error *formula_parse(const char *text, struct arena *arena,
                                   const struct formula **formula)
{
	struct parser parser = { .text = text, .at = text, .arena = arena };

	if (strlen(text) > MAX_FORMULA_LENGTH)
		return error_new(PMUKIT_LIMIT, "longer than %d characters", MAX_FORMULA_LENGTH);
	advance(&parser, 0);
	TRY(parse_choice(&parser, formula));
	return *parser.at ? error_expected(&parser, "an operator") : NULL;
}
