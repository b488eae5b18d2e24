/*
 * Symbols by address. Of a table's many entries few are ever hit, so the choice among aliases and
 * the end of a symbol with no size are settled only then, by perf's rules. Zero-initialise it.
 */
#pragma once

#include "base/arena.h"
#include "symbol/symbols.h"

#define SMALLEST_PAGE UINT64_C(4096)

struct table_entry {
	uint64_t start, size;
	const char *name;
	struct symbol *chosen; /* In the last entry of each address, once it is hit. */
	uint8_t binding;       /* STB_LOCAL, STB_GLOBAL or STB_WEAK. */
	bool is_dynamic;       /* From .dynsym, which is added last. */
};

struct symbol_table {
	VECTOR(struct table_entry) entries;
	/* Of every few entries. A search through these stays in the cache. */
	VECTOR(uint64_t) block_starts;
	bool is_unsorted;
	struct arena arena; /* Also for the names. */
};

void symbol_table_free(struct symbol_table *table);
MUST_CHECK struct pmukit_error *symbol_table_add(struct symbol_table *table,
                                                 struct table_entry entry);
/* `*symbol` is the innermost one that holds the address, or NULL. */
MUST_CHECK struct pmukit_error *symbol_table_find(struct symbol_table *table, uint64_t address,
                                                  struct symbol **symbol);
