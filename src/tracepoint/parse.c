/* The part of C that follows "print fmt:". After a fault, every function returns NULL. */
#include "base/scan.h"
#include "base/text.h"
#include "tracepoint/format.h"
#include <string.h>

#define MOST_NESTING 200
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct parser {
	const char *at;
	const struct trace_format *format;
	struct arena *arena;
	uint8_t long_size;
	unsigned depth;
	bool lacks_memory;
};

static const char *next_token(struct parser *parser)
{
	while (ascii_is_space(*parser->at))
		parser->at++;
	return parser->at;
}

static bool take(struct parser *parser, const char *token)
{
	const char *rest = skip_prefix(next_token(parser), token);

	if (!rest || (strspn(token, WORD_CHARACTERS) && strspn(rest, WORD_CHARACTERS)))
		return false;
	parser->at = rest;
	return true;
}

static void *keep(struct parser *parser, const void *bytes, size_t size)
{
	void *copy = arena_copy(parser->arena, bytes, size);

	parser->lacks_memory |= !copy;
	return copy;
}

static struct trace_node *constant(struct parser *parser, struct trace_value value)
{
	return keep(parser, &(struct trace_node){ .value = value }, sizeof(struct trace_node));
}

static struct trace_node *integer(struct parser *parser, int value)
{
	return constant(parser, trace_number(value, (struct trace_type){ 4, true }));
}

static struct trace_node *link_before(struct trace_node *first, struct trace_node *rest)
{
	if (!first || !rest)
		return NULL;
	first->next = rest;
	return first;
}

/* Works out what needs no sample: a table of flags holds thousands of operations. */
static struct trace_node *make(struct parser *parser, struct trace_node node)
{
	/* A pointer stays one, so that a sum with it is not taken for a sum of numbers. */
	bool is_constant = node.operation < TRACE_FLAGS && node.operation != TRACE_POINTER_CAST;

	for (const struct trace_node *operand = node.operands; operand; operand = operand->next) {
		node.height = MAX(node.height, operand->height + 1);
		is_constant &=
			operand->operation == TRACE_CONSTANT && operand->value.kind != TRACE_BYTES;
	}
	if (!node.operands || node.height > MOST_NESTING)
		return NULL;
	if (is_constant)
		return constant(parser,
		                trace_evaluate(&node, &(struct trace_record){
							      .long_size = parser->long_size }));
	return keep(parser, &node, sizeof(node));
}

static struct trace_node *apply(struct parser *parser, enum trace_operation operation,
                                struct trace_node *operands)
{
	return make(parser, (struct trace_node){ .operation = operation, .operands = operands });
}

static char take_character(struct parser *parser)
{
	static const char letters[] = "ntr0", meanings[] = "\n\t\r";

	if (*parser->at != '\\' || !parser->at[1])
		return *parser->at++;
	parser->at += 2;

	const char *letter = strchr(letters, parser->at[-1]);

	return *(letter ? &meanings[letter - letters] : &parser->at[-1]);
}

/* From after the first quote. A NUL follows its bytes. */
static struct trace_node *parse_string(struct parser *parser)
{
	AUTO_TEXT struct text text = { 0 };

	do {
		while (*parser->at && *parser->at != '"')
			text_add_char(&text, take_character(parser));
		if (!take(parser, "\""))
			return NULL;
	} while (take(parser, "\""));
	parser->lacks_memory |= text.failed;

	const uint8_t *bytes = keep(parser, text_string(&text), text.length + 1);

	return bytes ? constant(parser,
	                        (struct trace_value){
					TRACE_BYTES, { 1, false }, text.length + 1, bytes })
	             : NULL;
}

static struct trace_node *parse_number(struct parser *parser)
{
	bool is_decimal = *parser->at != '0', is_unsigned = false;
	char *end;
	uint64_t value = strtoull(parser->at, &end, 0);
	unsigned longs = 0;

	for (; ascii_lower(*end) == 'u' || ascii_lower(*end) == 'l'; end++) {
		is_unsigned |= ascii_lower(*end) == 'u';
		longs += ascii_lower(*end) == 'l';
	}
	parser->at = end;

	bool is_wide = longs > 1 || (longs && parser->long_size == 8) ||
	               value > (is_decimal && !is_unsigned ? INT32_MAX : UINT32_MAX);

	return constant(
		parser,
		trace_number(value,
	                     (struct trace_type){
				     is_wide ? 8 : 4,
				     !is_unsigned && value <= (is_wide ? INT64_MAX : INT32_MAX) }));
}

static struct trace_node *field_node(struct parser *parser, const struct trace_field *field)
{
	return field ? keep(parser,
	                    &(struct trace_node){ .operation = TRACE_FIELD, .field = field },
	                    sizeof(struct trace_node))
	             : NULL;
}

static struct trace_node *parse_field(struct parser *parser)
{
	const struct trace_format *format = parser->format;

	for (const struct trace_field *field = format->fields;
	     field < format->fields + format->field_count; field++)
		if (*field->name && take(parser, field->name))
			return field_node(parser, field);
	return NULL;
}

/* A known item of a fixed array, such as a system call's argument, becomes a field of its own. */
static struct trace_node *index_into(struct parser *parser, struct trace_node *array,
                                     struct trace_node *index)
{
	const struct trace_field *whole = array->field;

	if (!whole || !whole->is_array || whole->is_dynamic || !index ||
	    index->value.kind != TRACE_NUMBER ||
	    index->value.number >= whole->size / whole->type.size ||
	    whole->size > UINT32_MAX - whole->offset)
		return apply(parser, TRACE_INDEX, link_before(array, index));

	struct trace_field item = { .name = whole->name,
		                    .offset = whole->offset +
		                              (uint32_t)index->value.number * whole->type.size,
		                    .size = whole->type.size,
		                    .type = whole->type };

	return field_node(parser, keep(parser, &item, sizeof(item)));
}

/* From after "(", up to and with the ")". False if what is there cannot be a type. */
static bool take_type(struct parser *parser, struct trace_node *cast)
{
	const char *words = next_token(parser);
	size_t length = strspn(words, WORD_CHARACTERS " *");
	const char *star = memchr(words, '*', length);

	if (!length || words[length] != ')' || ascii_is_digit(*words) || *words == '*' ||
	    (star && star + strspn(star, " *") != words + length))
		return false;
	cast->operation = star ? TRACE_POINTER_CAST : TRACE_CAST;
	cast->value.type = trace_type_named(words, length, parser->long_size);

	/* An unknown name may as well be a constant in brackets. */
	const char *after = words + length + 1 + strspn(words + length + 1, " ");

	if (!star && !cast->value.type.size && !strspn(after, WORD_CHARACTERS "(~"))
		return false;
	parser->at = after;
	return true;
}

// NOLINTBEGIN(misc-no-recursion): parse_nested() limits the depth.
static struct trace_node *parse_choice(struct parser *parser);
static struct trace_node *parse_unary(struct parser *parser);

static struct trace_node *parse_nested(struct parser *parser,
                                       struct trace_node *(*parse)(struct parser *))
{
	struct trace_node *node = ++parser->depth <= MOST_NESTING ? parse(parser) : NULL;

	parser->depth--;
	return node;
}

/* Expressions with commas between them, up to and with `end`. */
static struct trace_node *parse_list(struct parser *parser, const char *end)
{
	struct trace_node *first = NULL, **last = &first;

	do {
		if (!(*last = parse_nested(parser, parse_choice)))
			return NULL;
		last = &(*last)->next;
	} while (take(parser, ","));
	return take(parser, end) ? first : NULL;
}

static struct trace_node *parse_enclosed(struct parser *parser, const char *end)
{
	struct trace_node *node = parse_list(parser, end);

	return node && !node->next ? node : NULL;
}

static struct trace_node *parse_call(struct parser *parser)
{
	static const struct {
		const char *name;
		enum trace_operation operation;
		bool takes_field;
		unsigned least_arguments;
	} functions[] = {
		{ "__get_str", TRACE_CAST, true, 1 },
		{ "__get_rel_str", TRACE_CAST, true, 1 },
		{ "__get_dynamic_array", TRACE_CAST, true, 1 },
		{ "__get_rel_dynamic_array", TRACE_CAST, true, 1 },
		{ "__get_sockaddr", TRACE_CAST, true, 1 },
		{ "__get_dynamic_array_len", TRACE_LENGTH, true, 1 },
		{ "__get_rel_dynamic_array_len", TRACE_LENGTH, true, 1 },
		{ "__get_bitmask", TRACE_BITMASK, true, 1 },
		{ "__get_cpumask", TRACE_BITMASK, true, 1 },
		{ "__print_flags", TRACE_FLAGS, false, 2 },
		{ "__print_flags_u64", TRACE_FLAGS, false, 2 },
		{ "__print_symbolic", TRACE_SYMBOLIC, false, 1 },
		{ "__print_symbolic_u64", TRACE_SYMBOLIC, false, 1 },
		{ "__print_hex", TRACE_HEX, false, 2 },
		{ "__print_hex_str", TRACE_HEX_STRING, false, 2 },
		{ "__print_array", TRACE_ARRAY, false, 3 },
	};

	array_for_each(function, functions) {
		if (!take(parser, function->name))
			continue;
		if (!take(parser, "("))
			return NULL;

		struct trace_node *arguments =
			function->takes_field ? parse_field(parser) : parse_list(parser, ")");
		unsigned count = 0;

		for (const struct trace_node *argument = arguments; argument;
		     argument = argument->next)
			count++;
		if (count < function->least_arguments ||
		    (function->takes_field && !take(parser, ")")))
			return NULL;
		return apply(parser, function->operation, arguments);
	}

	/* One of the kernel's variables, or a constant that it did not spell out. */
	size_t length = strspn(parser->at, WORD_CHARACTERS);

	parser->at += length;
	return length && !take(parser, "(") ? constant(parser, (struct trace_value){ 0 }) : NULL;
}

static struct trace_node *parse_primary(struct parser *parser)
{
	struct trace_node type = { 0 };

	if (take(parser, "REC") || take(parser, "(REC)"))
		return take(parser, "->") ? parse_field(parser) : NULL;
	if (take(parser, "sizeof")) {
		if (!take(parser, "(") || !take_type(parser, &type) || !type.value.type.size)
			return NULL;
		return integer(parser, type.operation == TRACE_CAST ? type.value.type.size
		                                                    : parser->long_size);
	}
	if (take(parser, "(")) {
		if (!take_type(parser, &type))
			return parse_enclosed(parser, ")");
		type.operands = parse_nested(parser, parse_unary);
		return make(parser, type);
	}
	if (take(parser, "{"))
		return take(parser, "}") ? integer(parser, 0)
		                         : apply(parser, TRACE_ENTRY, parse_list(parser, "}"));
	if (take(parser, "\""))
		return parse_string(parser);
	if (take(parser, "'")) {
		struct trace_node *node =
			*parser->at ? integer(parser, take_character(parser)) : NULL;

		return take(parser, "'") ? node : NULL;
	}
	return ascii_is_digit(*parser->at) ? parse_number(parser) : parse_call(parser);
}

static struct trace_node *parse_unary(struct parser *parser)
{
	/* Each is an operation with a constant on the left. */
	static const struct {
		const char *token;
		int left;
		enum trace_operation operation;
	} prefixes[] = { { "-", 0, TRACE_SUBTRACT },
		         { "+", 0, TRACE_ADD },
		         { "~", -1, TRACE_XOR },
		         { "!", 0, TRACE_EQUAL } };

	array_for_each(prefix, prefixes)
		if (take(parser, prefix->token))
			return apply(parser, prefix->operation,
			             link_before(integer(parser, prefix->left),
			                         parse_nested(parser, parse_unary)));

	struct trace_node *node = parse_primary(parser);

	while (node && take(parser, "["))
		node = index_into(parser, node, parse_enclosed(parser, "]"));
	return node;
}

static struct trace_node *parse_binary(struct parser *parser, int loosest)
{
	/* A token comes before those that it starts with. */
	static const struct binary_operator {
		const char *token;
		enum trace_operation operation;
		int tightness;
	} operators[] = {
		{ "||", TRACE_EITHER, 0 },      { "&&", TRACE_BOTH, 1 },
		{ "|", TRACE_OR, 2 },           { "^", TRACE_XOR, 3 },
		{ "&", TRACE_AND, 4 },          { "==", TRACE_EQUAL, 5 },
		{ "!=", TRACE_UNEQUAL, 5 },     { "<<", TRACE_SHIFT_LEFT, 7 },
		{ ">>", TRACE_SHIFT_RIGHT, 7 }, { "<=", TRACE_AT_MOST, 6 },
		{ ">=", TRACE_AT_LEAST, 6 },    { "<", TRACE_BELOW, 6 },
		{ ">", TRACE_ABOVE, 6 },        { "+", TRACE_ADD, 8 },
		{ "-", TRACE_SUBTRACT, 8 },     { "*", TRACE_MULTIPLY, 9 },
		{ "/", TRACE_DIVIDE, 9 },       { "%", TRACE_REMAINDER, 9 },
	};
	struct trace_node *left = parse_unary(parser);

	while (left) {
		const struct binary_operator *found = NULL;

		array_for_each(known, operators)
			if (!found && skip_prefix(next_token(parser), known->token))
				found = known;
		if (!found || found->tightness < loosest)
			break;
		parser->at += strlen(found->token);
		/* Arithmetic on a pointer needs the size of what it points to. */
		if (left->operation == TRACE_POINTER_CAST && found->operation >= TRACE_ADD)
			left = constant(parser, (struct trace_value){ 0 });
		left = apply(parser, found->operation,
		             link_before(left, parse_binary(parser, found->tightness + 1)));
	}
	return left;
}

static struct trace_node *parse_choice(struct parser *parser)
{
	struct trace_node *condition = parse_binary(parser, 0);

	if (!condition || !take(parser, "?"))
		return condition;

	struct trace_node *chosen = parse_enclosed(parser, ":");

	return chosen ? apply(parser, TRACE_CHOICE,
	                      link_before(condition,
	                                  link_before(chosen, parse_nested(parser, parse_choice))))
	              : NULL;
}
// NOLINTEND(misc-no-recursion)

struct pmukit_error *trace_parse_print(const struct trace_format *format, const char *text,
                                       uint8_t long_size, struct arena *arena,
                                       const struct trace_node **print)
{
	struct parser parser = {
		.at = text, .format = format, .arena = arena, .long_size = long_size
	};
	const struct trace_node *list = parse_list(&parser, "");

	*print = list && list->value.kind == TRACE_BYTES && !*next_token(&parser) ? list : NULL;
	return parser.lacks_memory ? error_no_memory() : NULL;
}
