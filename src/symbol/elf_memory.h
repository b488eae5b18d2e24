/* An ELF file's sections by the addresses that it was linked for. */
#pragma once

#include "base/cursor.h"
#include "symbol/elf_file.h"

struct loaded_section {
	uint64_t address, size;
	uint8_t *bytes; /* The file's; NULL if they cannot be read. */
};

/* In a position-independent file, this also fills in the pointers that a loader would. */
struct loaded_section elf_load_section(Elf *elf, Elf_Scn *section);
/* NULL if no section with contents holds the address. */
Elf_Scn *elf_section_at(Elf *elf, uint64_t address);
bool elf_is_swapped(Elf *elf);

/* From `offset` to the end of `whole`. It has overrun if the offset lies outside. */
static inline struct cursor cursor_from(struct cursor whole, uint64_t offset)
{
	cursor_take(&whole, offset);
	return whole;
}

static inline uint64_t cursor_word(struct cursor *cursor, unsigned size)
{
	return size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
	const uint8_t *byte = cursor_take(cursor, 1);

	return byte ? *byte : 0;
}

/* Seven bits a byte, the lowest first: DWARF's ULEB128 and Go's varint. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}
