#include "profile/frames.h"

/* What the second word of a key is. */
#define KEY_IS_SYMBOL BIT(63)
#define KEY_IS_LOCATION BIT(62)

void frame_table_free(struct frame_table *table)
{
	vector_free(&table->frames);
	word_table_free(&table->ids);
}

static struct frame_span span_of(const struct mapping *mapping, uint64_t address, uint64_t own)
{
	uint64_t before = MIN(address - mapping->start, own);

	return (struct frame_span){ own - before,
		                    own + MIN(mapping->end - address, UINT64_MAX - own),
		                    mapping->file_offset + (address - mapping->start - before) };
}

/* Gives the id of an earlier frame with the same key, or adds this one. */
static struct pmukit_error *intern_frame(struct frame_table *table, uint64_t kind, uint64_t value,
                                         const struct frame *frame, uint32_t *id)
{
	uint64_t *id_plus_one;

	TRY(word_table_value(&table->ids, (uint64_t[]){ kind, value }, 2, 1, &id_plus_one));
	if (!*id_plus_one) {
		TRY(vector_push(&table->frames, *frame));
		*id_plus_one = table->frames.count;
	}
	*id = *id_plus_one - 1;
	return NULL;
}

struct pmukit_error *frame_in_mapping(struct frame_table *table, struct symbol_store *symbols,
                                      const struct mapping *mapping, uint8_t cpumode,
                                      uint64_t address, uint64_t time, uint32_t *id)
{
	struct binary *binary = mapping ? mapping->binary : NULL;
	/* A file's code is the same wherever it is mapped. Anything else is known by its address.
	 */
	bool is_file = binary && (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO);
	bool changes = binary && binary_changes_over_time(binary);
	uint64_t key[] = { (binary ? binary->id + UINT64_C(1) : 0) << 8 | cpumode,
		           is_file ? address - mapping->start + mapping->file_offset : address };
	uint64_t *id_plus_one;

	TRY(word_table_value(&table->ids, key, 2, 1, &id_plus_one));
	*id = *id_plus_one - 1;
	if (*id_plus_one && !changes)
		return NULL;

	size_t position = id_plus_one - table->ids.pool.items;
	struct frame frame = { .binary = binary,
		               .location = { address, NULL },
		               .cpumode = cpumode };

	if (mapping) {
		TRY(locate_code_at(symbols, mapping, address, time, &frame.location));
		frame.span = span_of(mapping, address, frame.location.address);
	}
	if (table->by_function && frame.location.symbol) {
		TRY(intern_frame(table, key[0] | KEY_IS_SYMBOL, (uintptr_t)frame.location.symbol,
		                 &frame, id));
	} else if (changes) {
		TRY(intern_frame(table, key[0] | KEY_IS_LOCATION, frame.location.address, &frame,
		                 id));
	} else {
		*id = table->frames.count;
		TRY(vector_push(&table->frames, frame));
	}
	table->ids.pool.items[position] = *id + 1;
	return NULL;
}
