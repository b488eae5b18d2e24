/* A jitdump, read whole and then as it grows, and asked about all that it places. */
#include "symbol/jit_dump.h"
#include "fuzz.h"
#include <string.h>

#define MOST_PROBES 64

/* The latest placement by then that holds an address names it. */
static void probe(struct jit_dump *dump, uint64_t address, uint64_t time)
{
	struct location location = { .address = address };
	const struct jit_placement *expected = NULL;
	bool is_doubtful;

	REQUIRE(succeeded(jit_dump_find(dump, address, time, &location, &is_doubtful)));
	vector_for_each(placement, &dump->placements)
		if (placement->time <= time &&
		    address - placement->address < placement->code->symbol.size)
			expected = placement;
	REQUIRE(location.symbol == (expected ? &expected->code->symbol : NULL));
	if (!expected)
		return;

	const struct jit_line *line = jit_code_line(expected->code, location.address);

	REQUIRE(jit_dump_code(dump, location.address) == expected->code);
	REQUIRE(!line || strlen(line->file ?: "") < SIZE_MAX);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(jit_dump_free) struct jit_dump dump = { 0 };
	AUTO(jit_dump_file_free) struct jit_dump_file file = { 0 };
	const size_t sizes[] = { size / 2, size };

	array_for_each(written, sizes) {
		succeeded(jit_dump_read(&dump, &file, fuzz_file("jit-1.dump", data, *written)));
		for (size_t i = 0; i < MIN(dump.placements.count, MOST_PROBES); i++) {
			struct jit_placement placement = dump.placements.items[i];
			uint64_t end = placement.address + placement.code->symbol.size;

			probe(&dump, placement.address, placement.time - 1);
			probe(&dump, end - 1, placement.time);
			probe(&dump, end, UNKNOWN_TIME);
		}
	}
	return 0;
}
