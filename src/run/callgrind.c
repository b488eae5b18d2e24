#include "run/callgrind.h"

#include "base/file.h"
#include "base/scan.h"
#include <errno.h>
#include <inttypes.h>

#define NO_NAME "???"
#define CALLER_SEPARATOR "'"

static const char *const column_names[CG_COLUMNS] = {
	"Ir", "I1mr", "ILmr", "Dr", "D1mr", "DLmr", "Dw", "D1mw", "DLmw", "Bc", "Bcm", "Bi", "Bim",
};

enum name_kind {
	NAME_BINARY,
	NAME_FILE,
	NAME_FUNCTION,
	NAME_KINDS,
};

struct callgrind_reader {
	struct callgrind_sums *sums;
	enum callgrind_column columns[CG_COLUMNS]; /* In the file's order. */
	size_t column_count;
	/* A name is spelt out once, as "(7) main", and is "(7)" from then on. */
	struct intern_table numbers;
	struct string_vector names; /* By id in `numbers`. */
	const char *current[NAME_KINDS];
	struct text stack; /* The current function and its callers, as a key of stacks. */
	bool is_call;      /* The next costs are a callee's, which has them too. */
	struct arena arena;
};

static void reader_free(struct callgrind_reader *reader)
{
	intern_table_free(&reader->numbers);
	vector_free(&reader->names);
	text_free(&reader->stack);
	arena_free(&reader->arena);
}

uint64_t callgrind_sum(const uint64_t counts[CG_COLUMNS], uint64_t columns)
{
	uint64_t sum = 0;

	for (int i = 0; i < CG_COLUMNS; i++)
		sum += columns & BIT(i) ? counts[i] : 0;
	return sum;
}

static struct pmukit_error *read_columns(struct callgrind_reader *reader, char *list)
{
	reader->column_count = 0;
	for (char *word; (word = strsep(&list, " "));) {
		int column = 0;

		while (column < CG_COLUMNS && strcmp(word, column_names[column]) != 0)
			column++;
		if (column == CG_COLUMNS || reader->column_count == CG_COLUMNS)
			return error_new(PMUKIT_UNSUPPORTED,
			                 "Valgrind's counts have an unknown column, '%s'", word);
		reader->columns[reader->column_count++] = column;
	}
	return NULL;
}

static struct pmukit_error *read_name(struct callgrind_reader *reader, enum name_kind kind,
                                      char *text, const char **name)
{
	uint64_t key[] = { kind, strtoull(text + (*text == '('), &text, 10) };
	uint32_t id;

	TRY(intern_add(&reader->numbers, key, sizeof(key), &id));
	if (id == reader->names.count) {
		text += strspn(text, ") ");
		TRY_ALLOC(*name = arena_string(&reader->arena,
		                               kind == NAME_FUNCTION ? text : basename(text)));
		TRY(vector_push(&reader->names, *name));
	}
	*name = reader->names.items[id];
	return NULL;
}

/* Only the address is known of a function with no symbol, and it moves unless it has a binary. */
static void add_frame(struct text *stack, const char *name, size_t length, bool has_binary)
{
	const char *version = memchr(name, '@', length);

	if (!skip_prefix(name, "0x"))
		text_add_bytes(stack, name, version ? (size_t)(version - name) : length);
	else if (has_binary)
		text_printf(stack, "%#llx", strtoull(name, NULL, 16));
	else
		text_add(stack, UNKNOWN_NAME);
	text_add_char(stack, '\0');
}

static struct pmukit_error *enter_function(struct callgrind_reader *reader)
{
	const char *name = reader->current[NAME_FUNCTION];
	bool has_binary = strcmp(reader->current[NAME_BINARY], NO_NAME) != 0;

	text_truncate(&reader->stack, 0);
	do {
		size_t length = strcspn(name, reader->sums->has_callers ? CALLER_SEPARATOR : "");

		add_frame(&reader->stack, name, length, has_binary || reader->stack.length);
		name += length;
	} while (*name++);
	TRY(text_check(&reader->stack));
	reader->sums->has_regions |= !strcmp(reader->stack.data, "pmukit_region_begin");
	return NULL;
}

static struct pmukit_error *add_cost(struct callgrind_reader *reader, struct costs *costs,
                                     uint32_t line, double count)
{
	const char *name = text_string(&reader->stack), *binary = reader->current[NAME_BINARY];
	struct function_cost function = { name, strcmp(binary, NO_NAME) ? binary : "",
		                          .is_named = !skip_prefix(name, "0x") };
	struct line_cost place = { .line = line, .file = reader->current[NAME_FILE] };
	struct cost *cost;

	TRY(costs_find_function(costs, function, &place.function));
	costs->functions.items[place.function].cost.pending += count;
	if (line) {
		TRY(costs_find_line(costs, place, &cost));
		cost->pending += count;
	}
	if (reader->sums->has_callers) {
		TRY(costs_find_stack(costs, name, reader->stack.length, &cost));
		cost->pending += count;
	}
	return NULL;
}

static struct pmukit_error *read_costs(struct callgrind_reader *reader, char *text)
{
	uint64_t counts[CG_COLUMNS] = { 0 };
	uint32_t line = (uint32_t)strtoul(text, &text, 10);

	if (reader->is_call) {
		reader->is_call = false;
		return NULL;
	}
	/* Those that a line leaves out are 0. */
	for (size_t i = 0; i < reader->column_count && *text; i++) {
		counts[reader->columns[i]] = strtoull(text, &text, 10);
		reader->sums->totals[reader->columns[i]] += counts[reader->columns[i]];
	}
	vector_for_each(event, &reader->sums->events) {
		uint64_t count = callgrind_sum(counts, event->columns);

		if (count)
			TRY(add_cost(reader, event->costs, line, (double)count));
	}
	return NULL;
}

static struct pmukit_error *read_line(struct callgrind_reader *reader, char *line,
                                      struct callgrind_dump *dump)
{
	static const struct {
		const char *key;
		enum name_kind kind;
		bool is_callees;
	} keys[] = {
		{ "fn=", NAME_FUNCTION, false }, { "cfn=", NAME_FUNCTION, true },
		{ "fl=", NAME_FILE, false },     { "fi=", NAME_FILE, false },
		{ "fe=", NAME_FILE, false },     { "cfi=", NAME_FILE, true },
		{ "cfl=", NAME_FILE, true },     { "ob=", NAME_BINARY, false },
		{ "cob=", NAME_BINARY, true },
	};
	const char *name;

	if (ascii_is_digit(*line))
		return read_costs(reader, line);
	array_for_each(known, keys) {
		if (!skip_prefix(line, known->key))
			continue;
		TRY(read_name(reader, known->kind, line + strlen(known->key), &name));
		if (known->is_callees)
			return NULL;
		reader->current[known->kind] = name;
		return known->kind == NAME_FUNCTION ? enter_function(reader) : NULL;
	}
	reader->is_call = skip_prefix(line, "calls=");
	dump->is_first |= skip_prefix(line, "desc: Timerange: Basic block 0 ") != NULL;
	dump->is_whole = skip_prefix(line, "totals:") && reader->column_count;
	return skip_prefix(line, "events: ") ? read_columns(reader, line + strlen("events: "))
	                                     : NULL;
}

struct pmukit_error *callgrind_read(const char *path, struct callgrind_sums *sums,
                                    struct callgrind_dump *dump)
{
	AUTO(reader_free)
	struct callgrind_reader reader = { sums, .current = { NO_NAME, NO_NAME, NO_NAME } };
	AUTO_POINTER(fclose) FILE *file = fopen(path, "re");
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	*dump = (struct callgrind_dump){ 0 };
	if (!file)
		return error_system(errno, "cannot open %s", path);
	while (!dump->is_whole && getline(&line, &size, file) > 0)
		TRY(read_line(&reader, trim(line), dump));
	return NULL;
}
