#include "symbol/embedded_format.h"

#include "symbol/build_id.h"
#include "symbol/store.h"
#include <inttypes.h>
#include <zlib.h>

#define MOST_GROWTH 1024
#define SMALL_PLAIN_SIZE (64 << 20)

size_t embedded_row_width(enum embedded_table table)
{
	static const size_t sizes[] = {
		[EMBEDDED_BINARIES] = sizeof(struct embedded_binary),
		[EMBEDDED_SYMBOLS] = sizeof(struct embedded_symbol),
		[EMBEDDED_WORDS] = sizeof(uint64_t),
		[EMBEDDED_PLACES] = sizeof(struct embedded_place),
		[EMBEDDED_LINES] = sizeof(struct embedded_line),
		[EMBEDDED_STACKS] = sizeof(struct embedded_stack),
		[EMBEDDED_NOTICES] = sizeof(struct embedded_notice),
		[EMBEDDED_CODE] = sizeof(struct embedded_code),
		[EMBEDDED_OPERANDS] = sizeof(struct embedded_operand),
		[EMBEDDED_ACCESSES] = sizeof(struct embedded_access),
		[EMBEDDED_ACCESS_KINDS] = sizeof(struct embedded_access_kind),
		[EMBEDDED_RECORDS] = sizeof(struct embedded_record),
		[EMBEDDED_MEMBERS] = sizeof(struct embedded_member),
	};

	return sizes[table] / sizeof(uint64_t);
}

int embedded_compare_rows(const void *a, const void *b)
{
	const uint64_t *first = a, *second = b;

	return COMPARE(first[0], second[0]) ?: COMPARE(first[1], second[1])
	                                            ?: COMPARE(first[2], second[2]);
}

bool embedded_size_is_allowed(uint64_t packed, uint64_t plain)
{
	return plain <= MIN(MAX(packed * MOST_GROWTH, SMALL_PLAIN_SIZE), LARGEST_EMBEDDED);
}

/* Options, and build ids that come late in a stream, must not change it. */
void embedded_binary_key(const struct binary *binary, struct text *key)
{
	const struct binary_contents *contents = binary->contents;
	const struct build_id *id =
		binary->build_id.size ? &binary->build_id : &contents->evidence.fingerprint;
	char text[BUILD_ID_TEXT_SIZE];

	if (binary->kind == BINARY_KERNEL)
		text_add(key, "kernel");
	else if (binary->kind == BINARY_JIT)
		text_printf(key, "jit %d", contents->jit_pid);
	else if (binary->kind == BINARY_MODULE)
		text_printf(key, "module %s", contents->file_path);
	else if (binary->inode.number)
		text_printf(key, "inode %u:%u %" PRIu64 " %s", binary->inode.major,
		            binary->inode.minor, binary->inode.number, contents->file_path);
	else
		text_printf(key, "id %s %s", build_id_format(id, text), contents->file_path);
}

uint64_t embedded_address(const struct mapping *mapping, uint64_t address)
{
	enum binary_kind kind = mapping->binary->kind;

	if (kind == BINARY_FILE)
		return address - mapping->start + mapping->file_offset;
	/* A 32-bit process has another vDSO, under the same name. */
	if (kind == BINARY_VDSO && mapping->end > BIT(32))
		return address - mapping->start;
	return address;
}

static uint64_t mix(uint64_t digest, uint64_t word)
{
	digest = (digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return digest ^ digest >> 32;
}

uint64_t embedded_access_digest(const struct sample *sample)
{
	uint64_t digest = mix(mix((uint32_t)sample->tid, sample->event->index), sample->ip);
	int count =
		sample->registers ? __builtin_popcountll(sample->event->attr.sample_regs_user) : 0;

	for (int i = 0; i < count; i++)
		digest = mix(digest, sample->registers[i]);
	/* Only samples of the same time have to be told apart, and the rest would not compress. */
	digest = mix(mix(digest, sample->address), sample->data_source);
	return sample->time ? (uint32_t)digest : digest;
}

uint64_t embedded_sample_digest(const struct sample *sample)
{
	uint64_t digest = mix((uint32_t)sample->tid, (uint64_t)sample->stack_size << 32);

	for (int i = 0; i < __builtin_popcountll(sample->event->attr.sample_regs_user); i++)
		digest = mix(digest, sample->registers[i]);
	return sample->time ? digest : mix(digest, crc32(0, sample->stack, sample->stack_size));
}
