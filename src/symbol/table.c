#include "symbol/table.h"

#include "base/bisect.h"
#include "base/radix_sort.h"
#include "base/scan.h"
#include "symbol/demangle.h"
#include <elf.h>
#include <string.h>

/* How many symbols may lie inside a function before an address that is still the function's. */
#define MOST_NESTED 8
#define BLOCK_ENTRIES 4

void symbol_table_free(struct symbol_table *table)
{
	vector_free(&table->entries);
	vector_free(&table->block_starts);
	arena_free(&table->arena);
	*table = (struct symbol_table){ 0 };
}

struct pmukit_error *symbol_table_add(struct symbol_table *table, struct table_entry entry)
{
	if (table->entries.count && entry.start < vector_last(&table->entries)->start)
		table->is_unsorted = true;
	return vector_push(&table->entries, entry);
}

static size_t count_up_to(const struct symbol_table *table, uint64_t address)
{
	size_t blocks = vector_partition(start, &table->block_starts, *start <= address);
	size_t first = blocks ? (blocks - 1) * BLOCK_ENTRIES : 0, count = first;

	for (size_t i = first; i < MIN(first + BLOCK_ENTRIES, table->entries.count); i++)
		count += table->entries.items[i].start <= address;
	return count;
}

/* The first entry with the same start as the one before `end`. */
static size_t first_alias(const struct symbol_table *table, size_t end)
{
	const struct table_entry *last = &table->entries.items[end - 1];

	if (end == 1 || last[-1].start != last->start)
		return end - 1;
	return last->start ? count_up_to(table, last->start - 1) : 0;
}

static struct pmukit_error *index_entries(struct symbol_table *table)
{
	if (table->is_unsorted) {
		TRY(vector_radix_sort(&table->entries));
		table->block_starts.count = 0;
	}
	table->is_unsorted = false;
	for (size_t next;
	     (next = table->block_starts.count * BLOCK_ENTRIES) < table->entries.count;)
		TRY(vector_push(&table->block_starts, table->entries.items[next].start));
	return NULL;
}

static int binding_rank(uint8_t binding)
{
	return binding == STB_GLOBAL ? 2 : binding != STB_WEAK;
}

static bool is_better_name(const char *raw, const char *best_raw)
{
	AUTO_FREE char *demangled = demangle(raw);
	AUTO_FREE char *best_demangled = demangle(best_raw);
	const char *name = demangled ? demangled : raw;
	const char *best = best_demangled ? best_demangled : best_raw;

	if (strspn(name, "_") != strspn(best, "_"))
		return strspn(name, "_") < strspn(best, "_");
	if (strlen(name) != strlen(best))
		return strlen(name) > strlen(best);
	/* Older kernels give each system call a second name. */
	return skip_prefix(best, "SyS") || skip_prefix(best, "compat_SyS");
}

static bool is_better(const struct table_entry *entry, const struct table_entry *best)
{
	if (!entry->size != !best->size)
		return entry->size;
	if (binding_rank(entry->binding) != binding_rank(best->binding))
		return binding_rank(entry->binding) > binding_rank(best->binding);
	/* Most aliases are one symbol in both of a file's tables, which saves demangling them. */
	return strcmp(entry->name, best->name) != 0 && is_better_name(entry->name, best->name);
}

/* Chooses among the aliases that end before `end`. */
static struct pmukit_error *choose(struct symbol_table *table, size_t end, struct symbol **chosen)
{
	struct table_entry *entries = table->entries.items, best = { 0 };
	bool is_unsized = false;
	uint64_t start = entries[end - 1].start;
	uint64_t room = end < table->entries.count ? entries[end].start - start
	                                           : -start % SMALLEST_PAGE + SMALLEST_PAGE;

	for (size_t i = first_alias(table, end); i < end; i++) {
		struct table_entry entry = entries[i];

		/* Only the last alias of each ELF table grows up to the next symbol. */
		if (!entry.size && (i + 1 == end || entries[i + 1].is_dynamic != entry.is_dynamic))
			entry.size = room;
		if (!best.name || is_better(&entry, &best)) {
			best = entry;
			is_unsized = !entries[i].size;
		}
	}

	struct symbol symbol = {
		.start = start, .size = best.size, .raw_name = best.name, .is_unsized = is_unsized
	};

	TRY_ALLOC(*chosen = arena_copy(&table->arena, &symbol, sizeof(symbol)));
	return NULL;
}

struct pmukit_error *symbol_table_find(struct symbol_table *table, uint64_t address,
                                       struct symbol **symbol)
{
	TRY(index_entries(table));
	*symbol = NULL;

	size_t end = count_up_to(table, address);

	for (int nested = 0; end && nested <= MOST_NESTED; nested++) {
		struct table_entry *last = &table->entries.items[end - 1];
		bool has_alias = end > 1 && last[-1].start == last->start;

		/* A stripped binary's addresses mostly lie past every symbol that is near. */
		if (has_alias || !last->size || address - last->start < last->size) {
			if (!last->chosen)
				TRY(choose(table, end, &last->chosen));
			if (address - last->start < last->chosen->size) {
				*symbol = last->chosen;
				break;
			}
		}
		end = first_alias(table, end);
	}
	return NULL;
}
