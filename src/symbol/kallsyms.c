#include "symbol/kallsyms.h"

#include "base/bisect.h"
#include "base/file.h"
#include "base/scan.h"
#include "base/thread.h"
#include <ctype.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#define BLOCK_SIZE 65536
#define LARGEST_LIST (256 << 20)

struct listed_symbol {
	uint64_t address;
	const char *name;
	const char *module; /* NULL for the kernel's own. */
	char type;          /* In lower case. */
	uint32_t name_length, order;
};

/* There are some 100,000 of these, so they are smaller than a symbol table's entries. */
struct kernel_entry {
	uint64_t address;
	uint32_t name;         /* An offset in `names`, so it also gives the order in the list. */
	uint32_t hit_plus_one; /* In `hits`; 0 until an address falls here. */
};

struct kallsyms {
	const char *path, *reference;
	uint64_t reference_address;

	int fd;
	char block[BLOCK_SIZE + 1];
	size_t length; /* Between reads, of the line that the last one cut. */

	size_t blocks;
	bool has_ended, has_zero_addresses, is_unsorted, has_sorted_modules;
	VECTOR(struct kernel_entry) entries;
	struct text names;
	VECTOR(struct symbol *) hits;
	struct arena arena;
	VECTOR(struct listed_symbol) of_modules;

	bool has_reader;
	atomic_bool is_wanted;
	pthread_t reader;
};

/* Returns what the reader met. */
static struct pmukit_error *stop_reader(struct kallsyms *kallsyms)
{
	void *error = NULL;

	if (!kallsyms->has_reader)
		return NULL;
	kallsyms->is_wanted = true;
	pthread_join(kallsyms->reader, &error);
	kallsyms->has_reader = false;
	return error;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	pmukit_error_free(stop_reader(kallsyms));
	close_at(&kallsyms->fd);
	vector_free(&kallsyms->entries);
	text_free(&kallsyms->names);
	vector_free(&kallsyms->hits);
	arena_free(&kallsyms->arena);
	vector_free(&kallsyms->of_modules);
	free(kallsyms);
}

static char *skip_spaces(char *at)
{
	while (ascii_is_space(*at))
		at++;
	return at;
}

/* "ffffffffc0001000 t name\t[module]" */
static bool parse_line(char *at, struct listed_symbol *symbol)
{
	uint64_t address = 0;

	/* No branch tells digits from letters, since it would be mispredicted on every line. */
	for (at = skip_spaces(at); isxdigit((unsigned char)*at); at++)
		address = address << 4 | ((*at & 15) + 9 * (*at >> 6));
	if (!ascii_is_space(*at))
		return false;
	at = skip_spaces(at);
	if (!at[0] || !ascii_is_space(at[1]))
		return false;

	char *name = skip_spaces(at + 1), *end = strchrnul(name, ' ');

	end = memchr(name, '\t', end - name) ?: end;

	char *module = skip_spaces(end);

	*symbol = (struct listed_symbol){
		address,    name, *module == '[' ? trim(module) : NULL, ascii_lower(at[0]),
		end - name, 0
	};
	*end = '\0';
	return *name;
}

static struct pmukit_error *add_of_module(struct kallsyms *kallsyms, struct listed_symbol symbol)
{
	TRY_ALLOC(symbol.name = arena_string(&kallsyms->arena, symbol.name));
	TRY_ALLOC(symbol.module = arena_string(&kallsyms->arena, symbol.module));
	symbol.order = kallsyms->of_modules.count;
	return vector_push(&kallsyms->of_modules, symbol);
}

static struct pmukit_error *add_of_kernel(struct kallsyms *kallsyms, struct listed_symbol symbol)
{
	struct kernel_entry entry = { .address = symbol.address, .name = kallsyms->names.length };

	if (kallsyms->entries.count && entry.address < vector_last(&kallsyms->entries)->address)
		kallsyms->is_unsorted = true;
	text_add_bytes(&kallsyms->names, symbol.name, symbol.name_length + 1);
	TRY(text_check(&kallsyms->names));
	return vector_push(&kallsyms->entries, entry);
}

static struct pmukit_error *add_line(struct kallsyms *kallsyms, char *line)
{
	struct listed_symbol symbol;

	if (!parse_line(line, &symbol))
		return NULL;
	if (!symbol.address) {
		kallsyms->has_zero_addresses = true;
		return NULL;
	}
	if (!kallsyms->reference_address && *kallsyms->reference && !symbol.module &&
	    strcmp(symbol.name, kallsyms->reference) == 0)
		kallsyms->reference_address = symbol.address;
	/* Code, weak symbols and data; "$x" and the like are Arm's marks, not names. */
	if ((symbol.type != 't' && !strchr("wdbr", symbol.type)) || symbol.name[0] == '$')
		return NULL;
	return symbol.module ? add_of_module(kallsyms, symbol) : add_of_kernel(kallsyms, symbol);
}

static struct pmukit_error *check_size(const struct kallsyms *kallsyms, uint64_t size)
{
	if (size <= LARGEST_LIST)
		return NULL;
	return error_new(PMUKIT_LIMIT, "%s is larger than the limit of %d MiB", kallsyms->path,
	                 LARGEST_LIST >> 20);
}

/* Only the last block is left short. */
static struct pmukit_error *fill_block(struct kallsyms *kallsyms)
{
	for (ssize_t got = 1; got && kallsyms->length < BLOCK_SIZE; kallsyms->length += got) {
		got = TEMP_FAILURE_RETRY(read(kallsyms->fd, kallsyms->block + kallsyms->length,
		                              BLOCK_SIZE - kallsyms->length));
		if (got < 0)
			return error_system(errno, "cannot read %s", kallsyms->path);
	}
	return NULL;
}

static struct pmukit_error *parse_block(struct kallsyms *kallsyms)
{
	char *line = kallsyms->block, *limit = line + kallsyms->length;

	TRY(check_size(kallsyms, ++kallsyms->blocks * BLOCK_SIZE));

	*limit = '\0';
	for (char *end = line; (end = memchr(end, '\r', limit - end));)
		*end = '\n';
	line += byte_order_mark_length(line);
	for (char *end; (end = memchr(line, '\n', limit - line)); line = end + 1) {
		*end = '\0';
		TRY(add_line(kallsyms, line));
	}
	if (kallsyms->length < BLOCK_SIZE) {
		kallsyms->has_ended = true;
		return add_line(kallsyms, line);
	}
	if (line == kallsyms->block)
		return error_new(PMUKIT_INVALID, "%s is not a list of kernel symbols",
		                 kallsyms->path);
	kallsyms->length = limit - line;
	memmove(kallsyms->block, line, kallsyms->length);
	return NULL;
}

static struct pmukit_error *read_block(struct kallsyms *kallsyms)
{
	struct pmukit_error *error = fill_block(kallsyms) ?: parse_block(kallsyms);

	kallsyms->has_ended |= error != NULL;
	return error;
}

static void *read_until_wanted(void *argument)
{
	struct kallsyms *kallsyms = argument;

	while (!kallsyms->has_ended && !kallsyms->is_wanted)
		TRY(read_block(kallsyms));
	return NULL;
}

void kallsyms_read_ahead(struct kallsyms *kallsyms)
{
	if (!kallsyms->has_reader && !kallsyms->has_ended)
		kallsyms->has_reader = thread_start(&kallsyms->reader, read_until_wanted, kallsyms);
}

/* Modules come last, so UINT64_MAX reads them too. */
static struct pmukit_error *read_past(struct kallsyms *kallsyms, uint64_t address)
{
	TRY(stop_reader(kallsyms));
	while (!kallsyms->has_ended &&
	       (!kallsyms->entries.count || vector_last(&kallsyms->entries)->address <= address))
		TRY(read_block(kallsyms));
	return NULL;
}

struct pmukit_error *kallsyms_open(const char *path, const char *reference,
                                   struct kallsyms **result)
{
	AUTO_POINTER(kallsyms_free) struct kallsyms *kallsyms = malloc(sizeof(*kallsyms));
	struct stat status;

	TRY_ALLOC(kallsyms);
	*kallsyms = (struct kallsyms){ .path = path, .reference = reference, .fd = -1 };
	TRY(file_open_regular(path, &kallsyms->fd));
	if (fstat(kallsyms->fd, &status) == 0)
		TRY(check_size(kallsyms, status.st_size));
	while (!kallsyms->has_ended && *reference && !kallsyms->reference_address)
		TRY(read_block(kallsyms));
	/* Only the kernel's own list is sure to be in order. */
	TRY(read_past(kallsyms, strcmp(path, LIVE_KALLSYMS) == 0 ? 0 : UINT64_MAX));
	if (kallsyms->entries.count) {
		*result = TAKE(kallsyms);
		return NULL;
	}
	if (kallsyms->has_zero_addresses)
		return error_new(PMUKIT_INVALID,
		                 "%s hides its addresses; read it as root, or after sysctl "
		                 "kernel.kptr_restrict=0 kernel.perf_event_paranoid=1",
		                 path);
	return error_new(PMUKIT_INVALID, "%s has no lines of the form 'ADDRESS TYPE NAME'", path);
}

uint64_t kallsyms_reference_address(const struct kallsyms *kallsyms)
{
	return kallsyms->reference_address;
}

static int compare_entries(const void *left, const void *right)
{
	const struct kernel_entry *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->name, b->name);
}

/* As in perf, a symbol reaches to the next, and the last one to the end of the page after it. */
static struct pmukit_error *add_hit(struct kallsyms *kallsyms, struct kernel_entry *entry)
{
	struct symbol *symbol = ARENA_NEW(&kallsyms->arena, struct symbol, 1);

	TRY_ALLOC(symbol);
	symbol->start = entry->address;
	symbol->size = entry == vector_last(&kallsyms->entries)
	                       ? -entry->address % SMALLEST_PAGE + SMALLEST_PAGE
	                       : entry[1].address - entry->address;
	TRY_ALLOC(symbol->raw_name =
	                  arena_string(&kallsyms->arena, kallsyms->names.data + entry->name));
	TRY(vector_push(&kallsyms->hits, symbol));
	entry->hit_plus_one = kallsyms->hits.count;
	return NULL;
}

struct pmukit_error *kallsyms_find(struct kallsyms *kallsyms, uint64_t address,
                                   struct symbol **symbol)
{
	TRY(read_past(kallsyms, address));
	if (kallsyms->is_unsorted)
		vector_sort(&kallsyms->entries, compare_entries);
	kallsyms->is_unsorted = false;
	*symbol = NULL;

	size_t count = vector_partition(entry, &kallsyms->entries, entry->address <= address);

	if (!count)
		return NULL;

	/* Of several names for one address, perf shows the last. */
	struct kernel_entry *entry = &kallsyms->entries.items[count - 1];

	if (!entry->hit_plus_one)
		TRY(add_hit(kallsyms, entry));

	struct symbol *hit = kallsyms->hits.items[entry->hit_plus_one - 1];

	*symbol = address - hit->start < hit->size ? hit : NULL;
	return NULL;
}

static int compare_modules(const void *left, const void *right)
{
	const struct listed_symbol *a = left, *b = right;

	return strcmp(a->module, b->module) ?: COMPARE(a->order, b->order);
}

struct pmukit_error *kallsyms_read_module(struct kallsyms *kallsyms, const char *name,
                                          uint64_t start, struct symbol_table *table)
{
	TRY(read_past(kallsyms, UINT64_MAX));
	if (!kallsyms->has_sorted_modules)
		vector_sort(&kallsyms->of_modules, compare_modules);
	kallsyms->has_sorted_modules = true;

	const struct listed_symbol *symbols = kallsyms->of_modules.items;
	size_t first =
		vector_partition(symbol, &kallsyms->of_modules, strcmp(symbol->module, name) < 0);
	size_t end =
		vector_partition(symbol, &kallsyms->of_modules, strcmp(symbol->module, name) <= 0);
	uint64_t first_code = UINT64_MAX;

	for (size_t i = first; i < end; i++)
		if (symbols[i].type == 't')
			first_code = MIN(first_code, symbols[i].address);
	/* A module starts with its code, and moves by whole pages. */
	if (first_code - start >= SMALLEST_PAGE)
		return NULL;
	for (size_t i = first; i < end; i++)
		if (symbols[i].address >= start)
			TRY(symbol_table_add(
				table, (struct table_entry){ .start = symbols[i].address - start,
			                                     .name = symbols[i].name }));
	return NULL;
}
