#include "run/cachegrind.h"

#include "base/file.h"
#include "base/scan.h"
#include <errno.h>
#include <inttypes.h>

#define HEADER "events: Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim"
#define UNKNOWN "???"

struct cachegrind_reader {
	uint64_t columns;
	struct function_costs *costs;
	struct text source, function;
	bool has_header;
};

static void reader_free(struct cachegrind_reader *reader)
{
	text_free(&reader->source);
	text_free(&reader->function);
}

void function_costs_free(struct function_costs *costs)
{
	vector_free(&costs->functions);
	intern_table_free(&costs->names);
	arena_free(&costs->arena);
	*costs = (struct function_costs){ 0 };
}

struct pmukit_error *function_costs_find(struct function_costs *costs, const char *name,
                                         struct function_cost **function)
{
	uint32_t id;

	TRY(intern_add(&costs->names, name, strlen(name), &id));
	if (id == costs->functions.count)
		TRY(vector_push(
			&costs->functions,
			(struct function_cost){ .name = costs->names.keys.items[id].bytes }));
	*function = &costs->functions.items[id];
	return NULL;
}

uint64_t cachegrind_sum(const uint64_t counts[CG_COLUMNS], uint64_t columns)
{
	uint64_t sum = 0;

	for (int i = 0; i < CG_COLUMNS; i++)
		sum += columns & BIT(i) ? counts[i] : 0;
	return sum;
}

/* Those that a line leaves out are 0. */
static void add_numbers(char *text, uint64_t counts[CG_COLUMNS])
{
	for (int i = 0; i < CG_COLUMNS; i++)
		counts[i] += strtoull(text, &text, 10);
}

static struct pmukit_error *read_costs(struct cachegrind_reader *reader, char *text)
{
	uint64_t counts[CG_COLUMNS] = { 0 }, line = strtoull(text, &text, 10);
	const char *name = text_string(&reader->function);
	struct function_cost *function;

	add_numbers(text, counts);

	double count = (double)cachegrind_sum(counts, reader->columns);

	if (!count)
		return NULL;
	TRY(function_costs_find(reader->costs, strcmp(name, UNKNOWN) ? name : "[unknown]",
	                        &function));
	function->count += count;
	if (!line || count <= function->at_place)
		return NULL;
	function->at_place = count;
	TRY_ALLOC(function->place = arena_printf(&reader->costs->arena, "%s:%" PRIu64,
	                                         text_string(&reader->source), line));
	return NULL;
}

static struct pmukit_error *read_line(struct cachegrind_reader *reader, char *line)
{
	const char *source = skip_prefix(line, "fl="), *function = skip_prefix(line, "fn=");
	struct text *name = source ? &reader->source : &reader->function;

	reader->has_header |= !strcmp(line, HEADER);
	if (!source && !function)
		return ascii_is_digit(*line) ? read_costs(reader, line) : NULL;
	text_truncate(name, 0);
	/* Two checkouts have the same files in different folders. */
	text_add(name, function ?: strrchr(source, '/') ? strrchr(source, '/') + 1 : source);
	return text_check(name);
}

struct pmukit_error *cachegrind_read(const char *path, uint64_t totals[CG_COLUMNS],
                                     uint64_t columns, struct function_costs *costs)
{
	AUTO(reader_free) struct cachegrind_reader reader = { columns, .costs = costs };
	AUTO_POINTER(fclose) FILE *file = fopen(path, "re");
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	if (!file)
		return error_system(errno, "cannot open %s", path);
	while (getline(&line, &size, file) > 0) {
		if (!skip_prefix(line, "summary:")) {
			TRY(read_line(&reader, trim(line)));
		} else if (reader.has_header) {
			add_numbers(line + strlen("summary:"), totals);
			return NULL;
		}
	}
	return error_new(
		PMUKIT_UNSUPPORTED,
		"Valgrind's counts in %s are cut short, or have other columns than expected", path);
}
