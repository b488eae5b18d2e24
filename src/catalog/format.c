#include "catalog/format.h"
#include <string.h>

/* Part of the format, so it must not follow HASH_MULTIPLIER. */
#define ODD_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)
/* Setting this bit in every byte makes upper-case letters lower-case. */
#define CASE_BITS UINT64_C(0x2020202020202020)

static inline uint64_t mix_word(uint64_t state, uint64_t word)
{
	state = (state ^ word) * ODD_MULTIPLIER;
	return state ^ state >> 32;
}

static inline uint64_t mix_bytes(const unsigned char *bytes, size_t size, uint64_t ignored_bits)
{
	uint64_t state = size;
	uint64_t word;

	for (; size >= sizeof(word); bytes += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		state = mix_word(state, le64toh(word) | ignored_bits);
	}
	for (word = 0; size > 0; size--)
		word = word << 8 | bytes[size - 1];
	return mix_word(state, word | ignored_bits);
}

uint32_t stored_name_hash(const char *name)
{
	return (uint32_t)mix_bytes((const unsigned char *)name, strlen(name), CASE_BITS);
}

uint64_t stored_checksum(const void *bytes, size_t size)
{
	return mix_bytes(bytes, size, 0);
}
