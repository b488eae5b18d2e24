#include "symbol/embedded_writer.h"

#include "base/radix_sort.h"
#include "symbol/function_code.h"
#include "symbol/store.h"
#include <endian.h>
#include <stdio.h>
#include <zstd.h>

#define COMPRESSION_LEVEL 6

struct stored_binary {
	uint64_t row_plus_one;
	bool has_symbol;
};

struct sampled_function {
	uint64_t binary_id;
	const struct symbol *symbol;
};

static void map_free(struct stored_map *map)
{
	intern_table_free(&map->keys);
	vector_free(&map->values);
}

void embedded_writer_free(struct embedded_writer *writer)
{
	struct stored_map *maps[] = { &writer->names,  &writer->binaries, &writer->symbols,
		                      &writer->places, &writer->lines,    &writer->stacks };

	array_for_each(map, maps)
		map_free(*map);
	array_for_each(table, writer->tables)
		vector_free(table);
	text_free(&writer->strings);
	vector_free(&writer->uses);
	intern_table_free(&writer->sampled);
	vector_free(&writer->source);
}

/* The value is 0 for a new key, and valid until the map's next one. */
static struct pmukit_error *map_value(struct stored_map *map, const void *key, size_t size,
                                      uint64_t **value)
{
	uint32_t id;

	TRY(intern_add(&map->keys, key, size, &id));
	while (id >= map->values.count)
		TRY(vector_push(&map->values, 0));
	*value = &map->values.items[id];
	return NULL;
}

uint64_t embedded_row_count(const struct embedded_writer *writer, enum embedded_table table)
{
	return writer->tables[table].count / embedded_row_width(table);
}

void *embedded_stored_row(const struct embedded_writer *writer, enum embedded_table table,
                          uint64_t index)
{
	return writer->tables[table].items + index * embedded_row_width(table);
}

struct pmukit_error *embedded_add_row(struct embedded_writer *writer, enum embedded_table table,
                                      const void *row)
{
	for (size_t i = 0; i < embedded_row_width(table); i++)
		TRY(vector_push(&writer->tables[table], ((const unaligned_u64 *)row)[i]));
	return NULL;
}

struct pmukit_error *embedded_add_string(struct embedded_writer *writer, const char *string,
                                         uint64_t *offset)
{
	uint64_t *known;

	*offset = 0;
	if (!writer->strings.length)
		text_add_char(&writer->strings, 0);
	if (!string)
		return NULL;
	TRY(map_value(&writer->names, string, strlen(string), &known));
	if (!*known) {
		*known = writer->strings.length;
		text_add_bytes(&writer->strings, string, strlen(string) + 1);
	}
	*offset = *known;
	return text_check(&writer->strings);
}

static struct pmukit_error *add_binary(struct embedded_writer *writer, const struct binary *binary,
                                       uint64_t *row)
{
	while (writer->uses.count <= binary->id)
		TRY(vector_push(&writer->uses, (struct stored_binary){ 0 }));

	struct stored_binary *use = &writer->uses.items[binary->id];

	if (!use->row_plus_one) {
		AUTO_TEXT struct text key = { 0 };
		uint64_t *known;

		embedded_binary_key(binary, &key);
		TRY(text_check(&key));
		TRY(map_value(&writer->binaries, key.data, key.length, &known));
		if (!*known)
			TRY(embedded_add_row(writer, EMBEDDED_BINARIES,
			                     &(struct embedded_binary){ 0 }));
		use->row_plus_one = *known =
			*known ?: embedded_row_count(writer, EMBEDDED_BINARIES);
	}
	*row = use->row_plus_one - 1;
	return NULL;
}

static struct pmukit_error *add_symbol(struct embedded_writer *writer, const struct symbol *symbol,
                                       uint64_t *row_plus_one)
{
	uint64_t *known;

	*row_plus_one = 0;
	if (!symbol)
		return NULL;
	TRY(map_value(&writer->symbols, &(uintptr_t){ (uintptr_t)symbol }, sizeof(uintptr_t),
	              &known));
	if (!*known) {
		struct embedded_symbol row = { symbol->start, symbol->size,
			                       .flags = (symbol->name ? SYMBOL_IS_FINAL : 0) |
			                                (symbol->is_unnamed ? SYMBOL_IS_UNNAMED
			                                                    : 0) };

		TRY(embedded_add_string(writer, symbol->raw_name, &row.name));
		TRY(embedded_add_row(writer, EMBEDDED_SYMBOLS, &row));
		*known = embedded_row_count(writer, EMBEDDED_SYMBOLS);
	}
	*row_plus_one = *known;
	return NULL;
}

struct pmukit_error *embedded_add_notice(struct embedded_writer *writer, uint64_t binary,
                                         enum notice_occasion occasion, const struct notice *notice)
{
	struct embedded_notice row = { binary, occasion,
		                       .order = embedded_row_count(writer, EMBEDDED_NOTICES) };

	TRY(embedded_add_string(writer, notice_kind_name(notice->kind), &row.kind));
	TRY(embedded_add_string(writer, notice->cause, &row.cause));
	TRY(embedded_add_string(writer, notice->fix, &row.fix));
	return embedded_add_row(writer, EMBEDDED_NOTICES, &row);
}

/* Those since the last call. A report finds out by itself that a binary is missing. */
static struct pmukit_error *add_notices(struct embedded_writer *writer, uint64_t binary,
                                        enum notice_occasion occasion)
{
	const struct notices *notices = &writer->store->notices;

	for (; writer->notices_seen < notices->count; writer->notices_seen++) {
		const struct notice *notice = &notices->items[writer->notices_seen];

		if (occasion != ON_ANY_BINARY || notice->kind == NOTICE_DOUBTFUL_NAMES)
			TRY(embedded_add_notice(writer, binary, occasion, notice));
	}
	return NULL;
}

static struct pmukit_error *add_frames(struct embedded_writer *writer, uint64_t binary,
                                       uint64_t address, const struct source_frame_vector *frames,
                                       uint64_t more_bytes)
{
	vector_for_each(frame, frames) {
		struct embedded_line row = { binary, address, frame - frames->items,
			                     .line = more_bytes << 32 | frame->line };

		TRY(embedded_add_string(writer, frame->function, &row.function));
		TRY(embedded_add_string(writer, frame->file, &row.file));
		TRY(embedded_add_row(writer, EMBEDDED_LINES, &row));
	}
	return NULL;
}

static struct pmukit_error *add_lines(struct embedded_writer *writer, struct binary *binary,
                                      const struct embedded_place *place)
{
	uint64_t key[] = { place->binary, place->own_address }, *is_stored;

	TRY(map_value(&writer->lines, key, sizeof(key), &is_stored));
	if (*is_stored)
		return NULL;
	*is_stored = true;
	writer->source.count = 0;
	TRY(debug_source_frames(writer->debug, binary, place->own_address, &writer->source));
	TRY(add_frames(writer, place->binary, place->own_address, &writer->source, 0));
	return add_notices(writer, place->binary, ON_LINE);
}

struct pmukit_error *embedded_add_address(struct embedded_writer *writer,
                                          const struct mapping *mapping, uint64_t address,
                                          uint64_t time)
{
	struct binary *binary = mapping->binary;
	struct embedded_place place = { .address = embedded_address(mapping, address) };
	struct location location;
	uint64_t *latest_plus_one;

	/* The recording itself says all that there is of these. */
	if (binary->kind == BINARY_MEMORY || binary->kind == BINARY_KERNEL_CODE)
		return NULL;
	TRY(add_binary(writer, binary, &place.binary));
	TRY(map_value(&writer->places, &place, offsetof(struct embedded_place, since),
	              &latest_plus_one));
	if (*latest_plus_one && !binary_changes_over_time(binary))
		return NULL;
	TRY(add_notices(writer, 0, ON_ANY_BINARY));
	TRY(locate_code_at(writer->store, mapping, address, time, &location));
	TRY(add_notices(writer, place.binary, ON_NAME));
	TRY(add_symbol(writer, location.symbol, &place.symbol_plus_one));
	place.own_address = location.address;
	writer->uses.items[binary->id].has_symbol |= location.symbol != NULL;
	if (*latest_plus_one) {
		const struct embedded_place *latest =
			embedded_stored_row(writer, EMBEDDED_PLACES, *latest_plus_one - 1);

		if (latest->own_address == place.own_address &&
		    latest->symbol_plus_one == place.symbol_plus_one)
			return NULL;
		place.since = time;
	}
	TRY(embedded_add_row(writer, EMBEDDED_PLACES, &place));
	*latest_plus_one = embedded_row_count(writer, EMBEDDED_PLACES);
	return add_lines(writer, binary, &place);
}

struct pmukit_error *embedded_add_function(struct embedded_writer *writer,
                                           const struct mapping *mapping, uint64_t address,
                                           uint64_t time)
{
	struct sampled_function function;
	struct location location;
	uint32_t id;

	if (mapping->binary->kind == BINARY_KERNEL_CODE)
		return NULL;
	TRY(locate_code_at(writer->store, mapping, address, time, &location));
	memset(&function, 0, sizeof(function));
	function.binary_id = mapping->binary->id;
	function.symbol = location.symbol;
	return location.symbol ? intern_add(&writer->sampled, &function, sizeof(function), &id)
	                       : NULL;
}

struct pmukit_error *embedded_add_operands(struct embedded_writer *writer,
                                           const struct symbol *function, uint64_t address,
                                           const struct operand_names *names)
{
	struct embedded_operand row = { .address = address,
		                        .target_address = names->target.address };

	if (!names->target.symbol && !names->variable && !names->field)
		return NULL;
	TRY(add_symbol(writer, function, &row.symbol));
	row.symbol--;
	TRY(add_symbol(writer, names->target.symbol, &row.target_plus_one));
	TRY(add_symbol(writer, names->variable, &row.variable_plus_one));
	TRY(embedded_add_string(writer, names->field, &row.field));
	return embedded_add_row(writer, EMBEDDED_OPERANDS, &row);
}

static bool are_same_frames(const struct source_frame_vector *a,
                            const struct source_frame_vector *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (a->items[i].line != b->items[i].line || a->items[i].file != b->items[i].file ||
		    strcmp(a->items[i].function ?: "", b->items[i].function ?: "") != 0)
			return false;
	return a->count == b->count;
}

/* The lines of a function between the addresses that have their own, in runs of bytes. */
static struct pmukit_error *add_other_lines(struct embedded_writer *writer, struct binary *binary,
                                            uint64_t start, uint64_t size)
{
	AUTO_VECTOR struct source_frame_vector run = { 0 };
	struct source_frame_vector *here = &writer->source;
	uint64_t row, run_start = start;
	uint32_t id;

	TRY(add_binary(writer, binary, &row));
	for (uint64_t offset = 0; offset <= size; offset++) {
		uint64_t key[] = { row, start + offset }, *is_stored;
		struct source_frame_vector ended = run;

		here->count = 0;
		if (offset < size)
			TRY(debug_source_frames(writer->debug, binary, key[1], here));
		if (here->count && intern_find(&writer->lines.keys, key, sizeof(key), &id))
			here->count = 0;
		if (are_same_frames(here, &run))
			continue;
		TRY(add_frames(writer, row, run_start, &run, key[1] - run_start - 1));
		if (here->count)
			TRY(map_value(&writer->lines, key, sizeof(key), &is_stored));
		run = *here;
		*here = ended;
		run_start = key[1];
	}
	return NULL;
}

/* Code that cannot be had is left out: annotate says why, if it is ever asked for. */
static struct pmukit_error *add_code(struct embedded_writer *writer, struct code_reader *reader,
                                     const struct symbol *symbol)
{
	struct function_code code = { 0 };
	AUTO_POINTER(pmukit_error_free)
	struct pmukit_error *error = code_reader_read(reader, symbol, &code);
	AUTO_TEXT struct text bytes = code.bytes;

	if (error)
		return pmukit_error_cause(error) == PMUKIT_NO_MEMORY ? TAKE(error) : NULL;

	struct embedded_code row = { .address = code.address,
		                     .size = bytes.length,
		                     .first_word = embedded_row_count(writer, EMBEDDED_WORDS),
		                     .flags = (code.is_32_bit ? CODE_IS_32_BIT : 0) |
		                              (code.big_endian ? CODE_IS_BIG_ENDIAN : 0) };

	for (size_t at = 0; at < bytes.length; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, bytes.data + at, MIN(bytes.length - at, sizeof(word)));
		TRY(embedded_add_row(writer, EMBEDDED_WORDS, &(uint64_t){ le64toh(word) }));
	}
	TRY(add_other_lines(writer, reader->binary, symbol->start, bytes.length));
	TRY(embedded_add_string(writer, arch_name(code.arch), &row.arch));
	TRY(add_symbol(writer, symbol, &row.symbol));
	row.symbol--;
	return embedded_add_row(writer, EMBEDDED_CODE, &row);
}

static struct pmukit_error *add_sampled_code(struct embedded_writer *writer)
{
	AUTO_VECTOR VECTOR(struct sampled_function) functions = { 0 };
	AUTO(code_reader_close) struct code_reader reader = { 0 };

	vector_for_each(key, &writer->sampled.keys)
		TRY(vector_push(&functions, *(const struct sampled_function *)key->bytes));
	TRY(vector_radix_sort(&functions));
	vector_for_each(function, &functions) {
		struct binary *binary = writer->store->binaries.items[function->binary_id];

		if (binary != reader.binary) {
			code_reader_close(&reader);
			reader = (struct code_reader){ .store = writer->store, .binary = binary };
		}
		TRY(add_code(writer, &reader, function->symbol));
	}
	return NULL;
}

struct pmukit_error *embedded_add_stack(struct embedded_writer *writer, const struct sample *sample,
                                        const unaligned_u64 *words, size_t count, bool whole)
{
	uint64_t *first_plus_one;

	TRY(map_value(&writer->stacks, words, count * sizeof(*words), &first_plus_one));
	if (!*first_plus_one) {
		*first_plus_one = embedded_row_count(writer, EMBEDDED_WORDS) + 1;
		for (size_t i = 0; i < count; i++)
			TRY(embedded_add_row(writer, EMBEDDED_WORDS, &words[i]));
	}
	return embedded_add_row(writer, EMBEDDED_STACKS,
	                        &(struct embedded_stack){ sample->time,
	                                                  embedded_sample_digest(sample),
	                                                  *first_plus_one - 1, count, whole });
}

/* A binary that could not be read keeps its row, under a key that matches nothing. */
static struct pmukit_error *name_binaries(struct embedded_writer *writer, size_t *usable_count)
{
	vector_for_each(use, &writer->uses) {
		const struct binary *binary =
			writer->store->binaries.items[use - writer->uses.items];

		if (!use->row_plus_one ||
		    !(use->has_symbol || binary->contents->segments.count || binary->is_stripped))
			continue;

		struct embedded_binary *row =
			embedded_stored_row(writer, EMBEDDED_BINARIES, use->row_plus_one - 1);

		*usable_count += !row->key;
		row->is_stripped = binary->is_stripped;
		TRY(embedded_add_string(
			writer, writer->binaries.keys.keys.items[use->row_plus_one - 1].bytes,
			&row->key));
	}
	for (uint64_t i = 0; i < embedded_row_count(writer, EMBEDDED_BINARIES); i++) {
		struct embedded_binary *row = embedded_stored_row(writer, EMBEDDED_BINARIES, i);
		char key[32];

		snprintf(key, sizeof(key), "none %ju", (uintmax_t)i);
		if (!row->key)
			TRY(embedded_add_string(writer, key, &row->key));
	}
	return NULL;
}

static void put_number(struct text *bytes, uint64_t number)
{
	text_add_bytes(bytes, &(uint64_t){ htole64(number) }, sizeof(number));
}

static struct pmukit_error *pack(const struct text *plain, struct text *packed)
{
	size_t room = ZSTD_compressBound(plain->length);
	AUTO_FREE char *frame = malloc(room);

	TRY_ALLOC(frame);

	ZSTD_CCtx *context = ZSTD_createCCtx();

	TRY_ALLOC(context);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);

	size_t size = ZSTD_compress2(context, frame, room, plain->data, plain->length);

	ZSTD_freeCCtx(context);
	if (ZSTD_isError(size))
		return error_new(PMUKIT_LIMIT, "cannot compress the names: %s",
		                 ZSTD_getErrorName(size));
	if (!embedded_size_is_allowed(size, plain->length))
		return error_new(PMUKIT_LIMIT, "the names and stacks, %zu MiB, are past the limit",
		                 plain->length >> 20);
	put_number(packed, EMBEDDED_VERSION);
	text_add_bytes(packed, frame, size);
	return text_check(packed);
}

struct pmukit_error *embedded_writer_finish(struct embedded_writer *writer, struct text *packed,
                                            size_t *binary_count)
{
	AUTO_TEXT struct text plain = { 0 };

	*binary_count = 0;
	TRY(add_notices(writer, 0, ON_ANY_BINARY));
	TRY(name_binaries(writer, binary_count));
	TRY(add_sampled_code(writer));
	do
		text_add_char(&writer->strings, 0);
	while (!writer->strings.failed && writer->strings.length % sizeof(uint64_t));
	TRY(text_check(&writer->strings));
	put_number(&plain, writer->strings.length);
	text_add_bytes(&plain, writer->strings.data, writer->strings.length);
	for (int table = 0; table < EMBEDDED_TABLE_COUNT; table++) {
		uint64_t count = embedded_row_count(writer, table);

		if (table >= EMBEDDED_PLACES && table <= EMBEDDED_ACCESSES && count)
			qsort(writer->tables[table].items, count,
			      embedded_row_width(table) * sizeof(uint64_t), embedded_compare_rows);
		put_number(&plain, count);
		vector_for_each(number, &writer->tables[table])
			put_number(&plain, *number);
	}
	TRY(text_check(&plain));
	return pack(&plain, packed);
}
