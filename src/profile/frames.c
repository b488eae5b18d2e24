#include "profile/frames.h"

#define KEY_HAS_SYMBOL BIT(63)
#define KEY_IS_JITTED BIT(62)

void frame_table_free(struct frame_table *table)
{
	vector_free(&table->frames);
	word_table_free(&table->ids);
	word_table_free(&table->addresses);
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

static uint64_t kind_of(const struct mapping *mapping, uint8_t cpumode)
{
	return (mapping ? mapping->binary->id + UINT64_C(1) : 0) << 8 | cpumode;
}

struct pmukit_error *frame_look_up(struct frame_table *table, struct symbol_store *symbols,
                                   const struct mapping *mapping, uint8_t cpumode, uint64_t address,
                                   uint64_t time, uint32_t *id)
{
	struct frame frame = { .location = { address, NULL }, .cpumode = cpumode };
	uint64_t kind = kind_of(mapping, cpumode);

	if (mapping) {
		frame.binary = mapping->binary;
		TRY(locate_code_at(symbols, mapping, address, time, &frame.location));
		frame.span = span_of(mapping, address, frame.location.address);
	}
	if (!frame.location.symbol)
		return intern_frame(table, kind, frame.location.address, &frame, id);
	/* Only its frame remembers an address in code that changes. */
	if (binary_changes_over_time(frame.binary))
		return intern_frame(table, (uintptr_t)frame.location.symbol | KEY_IS_JITTED,
		                    frame.location.address, &frame, id);
	return intern_frame(table, kind | KEY_HAS_SYMBOL,
	                    table->by_function ? (uintptr_t)frame.location.symbol
	                                       : frame.location.address,
	                    &frame, id);
}

struct pmukit_error *frame_in_mapping(struct frame_table *table, struct symbol_store *symbols,
                                      const struct mapping *mapping, uint8_t cpumode,
                                      uint64_t address, uint64_t time, uint32_t *id)
{
	if (!mapping || binary_changes_over_time(mapping->binary))
		return frame_look_up(table, symbols, mapping, cpumode, address, time, id);

	/* A file's code is the same wherever it is mapped. Anything else is known by its address.
	 */
	bool is_file = mapping->binary->kind == BINARY_FILE || mapping->binary->kind == BINARY_VDSO;
	uint64_t key[] = { kind_of(mapping, cpumode),
		           is_file ? address - mapping->start + mapping->file_offset : address };
	uint64_t *id_plus_one;

	TRY(word_table_value(&table->addresses, key, 2, 1, &id_plus_one));
	if (!*id_plus_one) {
		TRY(frame_look_up(table, symbols, mapping, cpumode, address, time, id));
		*id_plus_one = *id + 1;
	}
	*id = *id_plus_one - 1;
	return NULL;
}

void frame_fetch_unmapped(const struct frame_table *table, uint8_t cpumode, uint64_t address)
{
	if (table->ids.slots)
		word_table_fetch_slot(
			&table->ids,
			hash_words((uint64_t[]){ kind_of(NULL, cpumode), address }, 2));
}
