#include "profile/frames.h"

#define RECENT_BITS 14
#define NO_FRAME UINT32_MAX

/* Saves the walk through the address space for an address that was met lately. */
struct recent_frame {
	const struct address_space *space;
	uint64_t address;
	uint32_t id;
	uint32_t cpumode_plus_one; /* 0 in an empty slot. */
};

void frame_table_free(struct frame_table *table)
{
	vector_free(&table->frames);
	intern_table_free(&table->keys);
	vector_free(&table->frame_of_key);
	free(TAKE(table->recent));
}

/* Where the key's frame is kept. It is valid until the next call. */
static struct pmukit_error *find_slot(struct frame_table *table, const uint64_t key[2],
                                      uint32_t **slot)
{
	uint32_t index;

	TRY(intern_add(&table->keys, key, 2 * sizeof(*key), &index));
	while (index >= table->frame_of_key.count)
		TRY(vector_push(&table->frame_of_key, NO_FRAME));
	*slot = &table->frame_of_key.items[index];
	return NULL;
}

static struct frame_span span_of(const struct mapping *mapping, uint64_t address, uint64_t own)
{
	uint64_t before = MIN(address - mapping->start, own);

	return (struct frame_span){ own - before,
		                    own + MIN(mapping->end - address, UINT64_MAX - own),
		                    mapping->file_offset + (address - mapping->start - before) };
}

static struct pmukit_error *intern_frame(struct frame_table *table, struct symbol_store *symbols,
                                         const struct mapping *mapping, uint8_t cpumode,
                                         uint64_t address, uint32_t *id)
{
	struct frame frame = { .binary = mapping ? mapping->binary : NULL,
		               .location = { address, NULL },
		               .cpumode = cpumode };
	/* A file's code is the same wherever it is mapped. Anything else is known by its address.
	 */
	bool is_file =
		mapping && (frame.binary->kind == BINARY_FILE || frame.binary->kind == BINARY_VDSO);
	uint64_t key[] = { (mapping ? frame.binary->id + UINT64_C(1) : 0) << 8 | cpumode,
		           is_file ? address - mapping->start + mapping->file_offset : address };
	uint32_t *slot;

	TRY(find_slot(table, key, &slot));
	*id = *slot;
	if (*id != NO_FRAME)
		return NULL;
	if (mapping) {
		TRY(locate_code(symbols, mapping, address, &frame.location));
		frame.span = span_of(mapping, address, frame.location.address);
	}

	size_t address_slot = slot - table->frame_of_key.items;

	if (table->by_function && frame.location.symbol)
		TRY(find_slot(table,
		              (uint64_t[]){ key[0] | BIT(63), (uintptr_t)frame.location.symbol },
		              &slot));
	if (*slot == NO_FRAME) {
		TRY(vector_push(&table->frames, frame));
		*slot = table->frames.count - 1;
	}
	*id = table->frame_of_key.items[address_slot] = *slot;
	return NULL;
}

struct pmukit_error *frame_of(struct frame_table *table, struct symbol_store *symbols,
                              const struct task_view *task, uint8_t cpumode, uint64_t address,
                              uint32_t *id)
{
	if (!table->recent)
		TRY_ALLOC(table->recent = calloc(BIT(RECENT_BITS), sizeof(*table->recent)));

	const struct address_space *space =
		cpumode == PERF_RECORD_MISC_KERNEL ? task->kernel : task->user;
	uint64_t hash = (address + (uintptr_t)space) * HASH_MULTIPLIER;
	struct recent_frame *recent = &table->recent[hash >> (64 - RECENT_BITS)];

	if (recent->address != address || recent->space != space ||
	    recent->cpumode_plus_one != cpumode + 1U) {
		TRY(intern_frame(table, symbols, task_find(task, cpumode, address), cpumode,
		                 address, id));
		*recent = (struct recent_frame){ space, address, *id, cpumode + 1U };
	}
	*id = recent->id;
	return NULL;
}
