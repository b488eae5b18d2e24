/* Each input as a list of kernel symbols, a JIT map, build id notes and mangled names. */
#include "fuzz.h"
#include "symbol/build_id.h"
#include "symbol/demangle.h"
#include "symbol/jit_map.h"
#include "symbol/kallsyms.h"
#include <string.h>

static void check_hit(const struct symbol *symbol, uint64_t address)
{
	REQUIRE(!symbol ||
	        (address - symbol->start < symbol->size && !strchr(symbol->raw_name, '\n')));
}

static void use_kallsyms(struct kallsyms *kallsyms, const char *line)
{
	AUTO(symbol_table_free) struct symbol_table module = { 0 };
	uint64_t address = strtoull(line, NULL, 16);
	struct symbol *symbol;

	REQUIRE(succeeded(kallsyms_find(kallsyms, address + 1, &symbol)));
	check_hit(symbol, address + 1);
	REQUIRE(succeeded(
		kallsyms_read_module(kallsyms, strchr(line, '[') ?: "[]", address, &module)));
	REQUIRE(succeeded(symbol_table_find(&module, 8, &symbol)));
	check_hit(symbol, 8);
}

/* The last line that holds an address names it. */
static void use_jit_map(struct jit_map *map, uint64_t address)
{
	const struct numbered_span *expected = NULL;
	struct symbol *symbol;
	bool is_doubtful;

	REQUIRE(succeeded(jit_map_find(map, address, &symbol, &is_doubtful)));
	vector_for_each(span, &map->history.spans)
		if (address - span->start < span->size &&
		    (!expected || span->number > expected->number))
			expected = span;
	REQUIRE(span_history_find(&map->history, address, NO_SPAN) ==
	        (expected ? expected->number : NO_SPAN));
	REQUIRE(!symbol == !expected);
	check_hit(symbol, address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file("symbols", data, size);
	AUTO_POINTER(kallsyms_free) struct kallsyms *kallsyms = NULL;
	AUTO(jit_map_free) struct jit_map map = { 0 };
	AUTO_FREE char *text = fuzz_string(data, size);
	struct build_id id;
	char *rest = text;

	notes_find_build_id((const char *)data, size, &id);
	REQUIRE(id.size <= MAX_BUILD_ID);
	REQUIRE(succeeded(kallsyms_open(path, "_text", &kallsyms)) == (kallsyms != NULL));
	REQUIRE(succeeded(jit_map_read(path, false, &map)));
	REQUIRE(succeeded(span_history_index(&map.history)));
	vector_for_each(span, &map.history.spans) {
		use_jit_map(&map, span->start);
		use_jit_map(&map, span->start + span->size);
	}
	for (const char *line; (line = strsep(&rest, "\n"));) {
		free(demangle(line));
		if (kallsyms)
			use_kallsyms(kallsyms, line);
	}
	return 0;
}
