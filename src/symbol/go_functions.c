/* What Go's table says of each function: its name, its size, its lines and its inlined calls. */
#include "symbol/go_table.h"

#define INLINE_INDEX_TABLE 2 /* PCDATA_InlTreeIndex */
#define INLINE_TREE_DATA 3   /* FUNCDATA_InlTree */
#define NO_VALUE (-1)
#define TREES_TO_CHECK 16
#define DEEPEST_INLINING 256
/* Functions may share a table of values, so the size of the file does not bound the work. */
#define MOST_STEPS_PER_BYTE 64

struct go_function {
	uint64_t start, room; /* Padding and code in C may lie between its end and the next one. */
	uint32_t name, unit;
	uint32_t stack_sizes, files, lines, inline_indexes; /* Tables of values; 0 for none. */
	uint64_t inline_tree;                               /* 0 for none. */
};

struct inlined_call {
	uint32_t name;
	uint32_t caller_offset; /* Of an instruction that has the position of the call. */
};

static unsigned index_word_size(const struct go_table *table)
{
	return table->format == GO_1_16 ? table->pointer_size : sizeof(uint32_t);
}

/* The index is pairs of a start and the offset of a description. */
static uint64_t index_word(const struct go_table *table, uint64_t position)
{
	struct cursor word = cursor_from(table->functions, position * index_word_size(table));

	return cursor_word(&word, index_word_size(table));
}

uint64_t go_function_start(const struct go_table *table, uint64_t index)
{
	return table->text + index_word(table, 2 * index);
}

static uint64_t take_inline_tree(const struct go_table *table, struct cursor data)
{
	if (table->format == GO_1_16) {
		cursor_take(&data, -(size_t)(data.at - table->functions.at) % table->pointer_size);
		cursor_array(&data, INLINE_TREE_DATA, table->pointer_size);
		return cursor_word(&data, table->pointer_size);
	}
	cursor_array(&data, INLINE_TREE_DATA, sizeof(uint32_t));

	uint32_t offset = cursor_u32(&data);

	return offset == UINT32_MAX ? 0 : table->function_data + offset;
}

static struct go_function function_at(const struct go_table *table, uint64_t index)
{
	struct cursor fields = cursor_from(table->functions, index_word(table, 2 * index + 1));
	struct go_function function = { .start = go_function_start(table, index) };
	uint64_t end = go_function_start(table, index + 1);

	cursor_take(&fields, index_word_size(table));
	function.name = cursor_u32(&fields);
	cursor_take(&fields, 8); /* args, deferreturn */
	function.stack_sizes = cursor_u32(&fields);
	function.files = cursor_u32(&fields);
	function.lines = cursor_u32(&fields);

	uint32_t table_count = cursor_u32(&fields);

	function.unit = cursor_u32(&fields);
	cursor_take(&fields, table->format >= GO_1_20 ? 7 : 3); /* startLine, funcID, flag */

	uint8_t data_count = cursor_byte(&fields);
	struct cursor indexes = cursor_from(fields, INLINE_INDEX_TABLE * sizeof(uint32_t));

	cursor_array(&fields, table_count, sizeof(uint32_t));
	if (fields.overran || end < function.start)
		return (struct go_function){ .start = function.start };
	function.room = end - function.start;
	if (table_count > INLINE_INDEX_TABLE && data_count > INLINE_TREE_DATA) {
		function.inline_indexes = cursor_u32(&indexes);
		function.inline_tree = take_inline_tree(table, fields);
	}
	return function;
}

/* NULL unless a string starts and ends there. */
static const char *string_at(struct cursor strings, uint32_t offset)
{
	struct cursor rest = cursor_from(strings, offset);

	return rest.overran || (offset && rest.at[-1]) ? NULL : cursor_string(&rest);
}

/* A table of values is pairs of how the value changes and for how many instructions it holds. */
struct value_walk {
	struct cursor pairs;
	uint64_t end; /* The offset in the function up to which `value` holds. */
	uint32_t value;
};

static struct value_walk walk_values(const struct go_table *table, uint32_t values)
{
	return (struct value_walk){ cursor_from(table->value_tables, values ?: UINT64_MAX), 0,
		                    NO_VALUE };
}

static bool next_value(const struct go_table *table, struct value_walk *walk)
{
	uint32_t change = cursor_varint(&walk->pairs);

	if (!change && walk->end)
		return false;
	walk->value += change % 2 ? ~(change / 2) : change / 2;
	walk->end += (uint64_t)(uint32_t)cursor_varint(&walk->pairs) * table->instruction_size;
	return !walk->pairs.overran;
}

static int32_t value_at(const struct go_table *table, uint32_t values, uint64_t offset)
{
	for (struct value_walk walk = walk_values(table, values); next_value(table, &walk);)
		if (offset < walk.end)
			return (int32_t)walk.value;
	return NO_VALUE;
}

struct pmukit_error *go_table_add_symbols(const struct go_table *table,
                                          struct symbol_table *symbols)
{
	size_t names_size = cursor_left(&table->names);
	const char *names =
		arena_substring(&symbols->arena, (const char *)table->names.at, names_size);
	uint64_t steps_left =
		MOST_STEPS_PER_BYTE * (uint64_t)(table->functions.end - table->names.at);

	TRY_ALLOC(names);
	for (uint64_t i = 0; i < table->function_count; i++) {
		struct go_function function = function_at(table, i);
		struct value_walk walk = walk_values(table, function.stack_sizes);

		while (steps_left && next_value(table, &walk))
			steps_left--;
		/* The table of stack sizes covers just the function, though one in C has none. */
		if (function.room && function.name < names_size)
			TRY(symbol_table_add(symbols, (struct table_entry){
							      .start = function.start,
							      .size = MIN(walk.end ?: function.room,
			                                                  function.room),
							      .name = names + function.name,
							      .binding = STB_GLOBAL }));
	}
	return NULL;
}

static bool read_inlined_call(const struct go_table *table, const struct go_function *function,
                              uint32_t index, struct inlined_call *call)
{
	const struct loaded_section *trees = &table->inline_trees;
	bool is_short = table->format >= GO_1_20;

	if (!trees->bytes || !function->inline_tree)
		return false;

	struct cursor fields = cursor_over(trees->bytes, trees->size, table->names.swap);

	cursor_take(&fields, function->inline_tree - trees->address);
	cursor_array(&fields, index, is_short ? 16 : 20);
	cursor_take(&fields, is_short ? 4 : 12);
	call->name = cursor_u32(&fields);
	call->caller_offset = cursor_u32(&fields);
	return !fields.overran && call->caller_offset < function->room &&
	       string_at(table->names, call->name);
}

bool go_inline_trees_fit(Elf *elf, struct go_table *table)
{
	unsigned checked = 0;
	uint32_t names = 0;

	table->inline_trees = (struct loaded_section){ 0 };
	for (uint64_t i = 0; i < table->function_count && checked < TREES_TO_CHECK; i++) {
		struct go_function function = function_at(table, i);
		struct inlined_call first;

		if (!function.inline_tree || !function.inline_indexes)
			continue;
		if (!checked++)
			table->inline_trees =
				elf_load_section(elf, elf_section_at(elf, function.inline_tree));
		/* A list has callers first, so its first call is made by the function itself. */
		if (!read_inlined_call(table, &function, 0, &first) ||
		    value_at(table, function.inline_indexes, first.caller_offset) != NO_VALUE) {
			table->inline_trees = (struct loaded_section){ 0 };
			return false;
		}
		names |= first.name;
	}
	/* Zeros would pass for calls of the first function. */
	return names || !checked;
}

static struct source_frame position_at(const struct go_table *table,
                                       const struct go_function *function, uint64_t offset)
{
	int32_t file = value_at(table, function->files, offset);
	int32_t line = value_at(table, function->lines, offset);
	struct cursor name = cursor_from(table->unit_files,
	                                 ((uint64_t)function->unit + file) * sizeof(uint32_t));
	uint32_t name_offset = cursor_u32(&name);

	if (file < 0 || line < 0 || name.overran)
		return (struct source_frame){ 0 };
	return (struct source_frame){ .file = string_at(table->file_names, name_offset),
		                      .line = line };
}

struct pmukit_error *go_table_frames(const struct go_table *table, uint64_t address,
                                     struct source_frame_vector *frames)
{
	uint64_t low = 0, high = table->function_count;

	if (!high)
		return NULL;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(go_function_start(table, middle) <= address ? &low : &high) = middle;
	}

	struct go_function function = function_at(table, low);
	uint64_t offset = address - function.start;

	if (offset >= function.room || value_at(table, function.lines, offset) == NO_VALUE)
		return NULL;
	for (int depth = 0;; depth++) {
		struct source_frame frame = position_at(table, &function, offset);
		int32_t index = value_at(table, function.inline_indexes, offset);
		struct inlined_call call;
		bool is_inlined = index >= 0 && depth < DEEPEST_INLINING &&
		                  read_inlined_call(table, &function, index, &call);

		frame.function = string_at(table->names, is_inlined ? call.name : function.name);
		TRY(vector_push(frames, frame));
		if (!is_inlined)
			return NULL;
		offset = call.caller_offset;
	}
}
