#include "symbol/embedded.h"

#include "base/cursor.h"
#include "symbol/embedded_format.h"
#include "symbol/store.h"
#include <endian.h>
#include <stdio.h>
#include <zstd.h>

#define MOST_STACK_WORDS 4096
#define MOST_INLINED 1024
#define NO_BINARY UINT32_MAX

/* Its numbers are not trusted: each is checked where it is used. */
struct embedded {
	uint64_t *plain;
	const char *strings;
	uint64_t strings_size;
	struct {
		const uint64_t *rows;
		uint64_t count;
	} tables[EMBEDDED_TABLE_COUNT];
	struct symbol *symbols;
	struct intern_table keys;              /* By binary's row. */
	VECTOR(struct matched_binary) matches; /* By the store's id. */
	bool has_warned;
};

struct matched_binary {
	bool is_matched, has_warned[ON_ANY_BINARY];
	uint32_t row;
};

void embedded_free(struct embedded *embedded)
{
	if (!embedded)
		return;
	free(embedded->plain);
	free(embedded->symbols);
	intern_table_free(&embedded->keys);
	vector_free(&embedded->matches);
	free(embedded);
}

DEFINE_AUTO_POINTER(embedded_free, struct embedded)

static const char *string_at(const struct embedded *embedded, uint64_t offset)
{
	return offset && offset < embedded->strings_size ? embedded->strings + offset : NULL;
}

/* NULL past the end. */
static const void *row_at(const struct embedded *embedded, enum embedded_table table,
                          uint64_t index)
{
	return index < embedded->tables[table].count
	               ? embedded->tables[table].rows + index * embedded_row_width(table)
	               : NULL;
}

static uint64_t rows_before(const struct embedded *embedded, enum embedded_table table,
                            uint64_t first, uint64_t second, uint64_t third)
{
	uint64_t key[] = { first, second, third }, low = 0, high = embedded->tables[table].count;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (embedded_compare_rows(row_at(embedded, table, middle), key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* NULL unless that row starts with those two numbers. */
static const void *row_with(const struct embedded *embedded, enum embedded_table table,
                            uint64_t index, uint64_t first, uint64_t second)
{
	const uint64_t *row = row_at(embedded, table, index);

	return row && row[0] == first && row[1] == second ? row : NULL;
}

static struct pmukit_error *damaged(void)
{
	return error_new(PMUKIT_INVALID, "they are damaged");
}

static struct pmukit_error *find_tables(struct embedded *embedded, size_t size)
{
	struct cursor cursor = cursor_over(embedded->plain, size, BYTE_ORDER == BIG_ENDIAN);
	uint64_t length = embedded->strings_size = cursor_u64(&cursor);

	embedded->strings = cursor_take(&cursor, length);
	if (cursor.overran || !length || length % sizeof(uint64_t) || embedded->strings[length - 1])
		return damaged();
	for (int table = 0; table < EMBEDDED_TABLE_COUNT; table++) {
		if (table >= EMBEDDED_CODE && !cursor_left(&cursor))
			break;

		uint64_t count = cursor_u64(&cursor), width = embedded_row_width(table);
		uint64_t *rows = (uint64_t *)cursor_array(&cursor, count, width * sizeof(*rows));

		if (cursor.overran)
			return damaged();
		for (uint64_t i = 0; cursor.swap && i < count * width; i++)
			rows[i] = le64toh(rows[i]);
		embedded->tables[table].rows = rows;
		embedded->tables[table].count = count;
	}
	return NULL;
}

static struct pmukit_error *index_names(struct embedded *embedded)
{
	const struct embedded_binary *binary;
	const struct embedded_symbol *stored;
	uint64_t key_bytes = 0;
	uint32_t id;

	for (uint64_t i = 0; (binary = row_at(embedded, EMBEDDED_BINARIES, i)); i++) {
		const char *key = string_at(embedded, binary->key);

		/* Keys that overlap could take far more memory than the strings do. */
		if (!key || (key_bytes += strlen(key)) > embedded->strings_size)
			return damaged();
		TRY(intern_add(&embedded->keys, key, strlen(key), &id));
		if (id != i)
			return damaged();
	}
	TRY_ALLOC(embedded->symbols = calloc(embedded->tables[EMBEDDED_SYMBOLS].count + 1,
	                                     sizeof(struct symbol)));
	for (uint64_t i = 0; (stored = row_at(embedded, EMBEDDED_SYMBOLS, i)); i++) {
		const char *name = string_at(embedded, stored->name) ?: "";

		embedded->symbols[i] = (struct symbol){
			.start = stored->start,
			.size = stored->size,
			.raw_name = name,
			.name = stored->flags & SYMBOL_IS_FINAL ? name : NULL,
			.is_unnamed = stored->flags & SYMBOL_IS_UNNAMED,
		};
	}
	return NULL;
}

static struct pmukit_error *unpack_names(const struct recording_header *header,
                                         struct embedded *embedded)
{
	struct cursor cursor =
		cursor_over(header->trailer, header->trailer_size, BYTE_ORDER == BIG_ENDIAN);
	uint64_t version = cursor_u64(&cursor);
	size_t packed = cursor_left(&cursor);
	unsigned long long size = ZSTD_getFrameContentSize(cursor.at, packed);

	if (version > EMBEDDED_VERSION)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "they are of version %ju, which takes a newer pmukit",
		                 (uintmax_t)version);
	if (!version || !size || !embedded_size_is_allowed(packed, size))
		return damaged();
	TRY_ALLOC(embedded->plain = malloc(size));
	if (ZSTD_decompress(embedded->plain, size, cursor.at, packed) != size)
		return damaged();
	return find_tables(embedded, size) ?: index_names(embedded);
}

struct pmukit_error *embedded_open(struct symbol_store *store)
{
	if (!store->header->trailer)
		return NULL;

	AUTO_POINTER(embedded_free) struct embedded *embedded = calloc(1, sizeof(*embedded));

	TRY_ALLOC(embedded);

	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = unpack_names(store->header, embedded);

	if (error)
		return notices_add(&store->notices, NOTICE_CUT_FILE, NULL,
		                   "cannot use the names embedded in %s: %s", store->header->path,
		                   pmukit_error_message(error));
	store->embedded = TAKE(embedded);
	return NULL;
}

static uint32_t row_of_key(const struct embedded *embedded, const char *key)
{
	uint32_t row;

	return embedded && intern_find(&embedded->keys, key, strlen(key), &row) ? row : NO_BINARY;
}

static enum notice_kind kind_named(const char *name)
{
	for (enum notice_kind kind = 0; name && kind <= NOTICE_HINT; kind++)
		if (strcmp(name, notice_kind_name(kind)) == 0)
			return kind;
	return NOTICE_DOUBTFUL_NAMES;
}

static struct pmukit_error *repeat_notices(const struct embedded *embedded, uint64_t binary,
                                           enum notice_occasion occasion, struct notices *notices)
{
	const struct embedded_notice *notice;

	for (uint64_t i = rows_before(embedded, EMBEDDED_NOTICES, binary, occasion, 0);
	     (notice = row_with(embedded, EMBEDDED_NOTICES, i, binary, occasion)); i++) {
		const char *fix = string_at(embedded, notice->fix);

		TRY(notices_add(notices, kind_named(string_at(embedded, notice->kind)),
		                fix && strnlen(fix, PATH_MAX) < PATH_MAX ? fix : NULL, "%.*s",
		                2 * PATH_MAX, string_at(embedded, notice->cause) ?: ""));
	}
	return NULL;
}

/* `*row` is NO_BINARY if nothing is embedded for it. */
static struct pmukit_error *use_binary(struct symbol_store *store, struct binary *binary,
                                       enum notice_occasion occasion, uint32_t *row)
{
	struct embedded *embedded = store->embedded;

	while (embedded->matches.count <= binary->id)
		TRY(vector_push(&embedded->matches, (struct matched_binary){ 0 }));

	struct matched_binary *match = &embedded->matches.items[binary->id];

	if (!match->is_matched) {
		AUTO_TEXT struct text key = { 0 };

		embedded_binary_key(binary, &key);
		TRY(text_check(&key));
		*match = (struct matched_binary){ true, .row = row_of_key(embedded, key.data) };
	}
	*row = match->row;
	if (*row == NO_BINARY || match->has_warned[occasion])
		return NULL;

	const struct embedded_binary *stored = row_at(embedded, EMBEDDED_BINARIES, *row);

	binary->is_stripped = stored->is_stripped;
	if (!embedded->has_warned)
		TRY(repeat_notices(embedded, 0, ON_ANY_BINARY, &store->notices));
	embedded->has_warned = match->has_warned[occasion] = true;
	return repeat_notices(embedded, *row, occasion, &store->notices);
}

static struct symbol *symbol_at(const struct embedded *embedded, uint64_t row_plus_one)
{
	return row_plus_one - 1 < embedded->tables[EMBEDDED_SYMBOLS].count
	               ? &embedded->symbols[row_plus_one - 1]
	               : NULL;
}

/* False if the symbol is not an embedded one. */
static bool find_symbol_row(const struct embedded *embedded, const struct symbol *symbol,
                            uint64_t *row)
{
	if (!embedded)
		return false;
	*row = ((uintptr_t)symbol - (uintptr_t)embedded->symbols) / sizeof(*symbol);
	return *row < embedded->tables[EMBEDDED_SYMBOLS].count;
}

struct pmukit_error *embedded_locate(struct symbol_store *store, const struct mapping *mapping,
                                     uint64_t address, uint64_t time, struct location *location,
                                     bool *is_known)
{
	const struct embedded *embedded = store->embedded;
	uint32_t row;

	*is_known = false;
	if (!embedded)
		return NULL;
	TRY(use_binary(store, mapping->binary, ON_NAME, &row));
	address = embedded_address(mapping, address);

	uint64_t after =
		rows_before(embedded, EMBEDDED_PLACES, row, address, MIN(time, UINT64_MAX - 1) + 1);
	const struct embedded_place *place =
		row_with(embedded, EMBEDDED_PLACES, after - 1, row, address);

	if (!place || row == NO_BINARY)
		return NULL;
	*is_known = true;
	*location = (struct location){ place->own_address,
		                       symbol_at(embedded, place->symbol_plus_one) };
	return NULL;
}

struct pmukit_error *embedded_source_frames(struct symbol_store *store, struct binary *binary,
                                            uint64_t address, struct source_frame_vector *frames,
                                            bool *is_known)
{
	const struct embedded *embedded = store->embedded;
	const struct embedded_line *line;
	uint32_t row = NO_BINARY;

	if (embedded)
		TRY(use_binary(store, binary, ON_LINE, &row));
	/* Once a binary's file is in use for what was not embedded, it has the lines too. */
	*is_known = row != NO_BINARY && !binary->contents->found.loaded;
	if (row == NO_BINARY)
		return NULL;

	line = row_at(embedded, EMBEDDED_LINES,
	              rows_before(embedded, EMBEDDED_LINES, row, address, UINT64_MAX) - 1);
	if (line && line->binary == row && address - line->own_address <= line->line >> 32)
		address = line->own_address;

	uint64_t first = rows_before(embedded, EMBEDDED_LINES, row, address, 0);

	for (uint64_t i = first; i - first < MOST_INLINED &&
	                         (line = row_with(embedded, EMBEDDED_LINES, i, row, address));
	     i++) {
		struct symbol function = { .raw_name = string_at(embedded, line->function) };

		*is_known = true;
		TRY(vector_push(frames,
		                (struct source_frame){
					function.raw_name ? symbol_name(store, &function) : NULL,
					string_at(embedded, line->file), (unsigned)line->line }));
	}
	return NULL;
}

struct pmukit_error *embedded_read_code(const struct symbol_store *store,
                                        const struct symbol *symbol, struct function_code *code,
                                        bool *is_known)
{
	const struct embedded *embedded = store->embedded;
	uint64_t index = 0;

	*is_known = find_symbol_row(embedded, symbol, &index);
	if (!*is_known)
		return NULL;

	const struct embedded_code *stored =
		row_at(embedded, EMBEDDED_CODE, rows_before(embedded, EMBEDDED_CODE, index, 0, 0));
	const uint64_t *word;

	if (!stored || stored->symbol != index || stored->size > symbol->size)
		return NULL;
	for (uint64_t at = 0;
	     at < stored->size &&
	     (word = row_at(embedded, EMBEDDED_WORDS, stored->first_word + at / sizeof(*word)));
	     at += sizeof(*word))
		text_add_bytes(&code->bytes, &(uint64_t){ htole64(*word) },
		               MIN(stored->size - at, sizeof(*word)));
	code->address = stored->address;
	code->arch = arch_from_name(string_at(embedded, stored->arch) ?: "");
	code->is_32_bit = stored->flags & CODE_IS_32_BIT;
	code->big_endian = stored->flags & CODE_IS_BIG_ENDIAN;
	return text_check(&code->bytes);
}

static const void *find_row(const struct embedded *embedded, enum embedded_table table,
                            uint64_t first, uint64_t second)
{
	return row_with(embedded, table, rows_before(embedded, table, first, second, 0), first,
	                second);
}

bool embedded_name_operands(const struct symbol_store *store, const struct symbol *function,
                            uint64_t address, struct operand_names *names)
{
	const struct embedded *embedded = store->embedded;
	uint64_t row;

	if (!find_symbol_row(embedded, function, &row) || !embedded->tables[EMBEDDED_OPERANDS].rows)
		return false;

	const struct embedded_operand *stored = find_row(embedded, EMBEDDED_OPERANDS, row, address);

	if (stored)
		*names = (struct operand_names){
			{ stored->target_address, symbol_at(embedded, stored->target_plus_one) },
			symbol_at(embedded, stored->variable_plus_one),
			string_at(embedded, stored->field),
		};
	return true;
}

const struct embedded_access *embedded_find_access(const struct symbol_store *store,
                                                   const struct sample *sample)
{
	return store->embedded ? find_row(store->embedded, EMBEDDED_ACCESSES, sample->time,
	                                  embedded_access_digest(sample))
	                       : NULL;
}

const void *embedded_row(const struct symbol_store *store, enum embedded_table table,
                         uint64_t index)
{
	return row_at(store->embedded, table, index);
}

const char *embedded_string(const struct symbol_store *store, uint64_t offset)
{
	return string_at(store->embedded, offset);
}

struct pmukit_error *embedded_access_notices(const struct symbol_store *store,
                                             struct notices *notices)
{
	return repeat_notices(store->embedded, 0, ON_ACCESS, notices);
}

struct pmukit_error *embedded_unwind(const struct symbol_store *store, const struct sample *sample,
                                     struct address_vector *addresses, bool *whole, bool *is_known)
{
	const struct embedded *embedded = store->embedded;

	*is_known = false;
	if (!embedded)
		return NULL;

	const struct embedded_stack *stack =
		find_row(embedded, EMBEDDED_STACKS, sample->time, embedded_sample_digest(sample));
	const uint64_t *word;

	if (!stack)
		return NULL;
	*is_known = true;
	*whole = stack->is_whole;
	for (uint64_t i = 0; i < MIN(stack->word_count, MOST_STACK_WORDS) &&
	                     (word = row_at(embedded, EMBEDDED_WORDS, stack->first_word + i));
	     i++)
		TRY(vector_push(addresses, *word));
	return NULL;
}

bool embedded_has_kernel(const struct symbol_store *store)
{
	return row_of_key(store->embedded, "kernel") != NO_BINARY;
}

bool embedded_has_jit_code(const struct symbol_store *store, const struct task_record *mapping)
{
	const struct embedded *embedded = store->embedded;
	char key[32];

	if (!embedded)
		return false;
	snprintf(key, sizeof(key), "jit %d", mapping->pid);

	uint32_t row = row_of_key(embedded, key);
	const struct embedded_place *place =
		row_at(embedded, EMBEDDED_PLACES,
	               rows_before(embedded, EMBEDDED_PLACES, row, mapping->start, 0));

	return row != NO_BINARY && place && place->binary == row &&
	       place->address - mapping->start < mapping->length;
}
