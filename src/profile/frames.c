#include "profile/frames.h"

#define RECENT_BITS 14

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
	free(TAKE(table->recent));
}

static struct pmukit_error *intern_frame(struct frame_table *table, struct symbol_store *symbols,
                                         const struct mapping *mapping, uint8_t cpumode,
                                         uint64_t address, uint32_t *id)
{
	struct frame frame = { mapping ? mapping->binary : NULL, { address, NULL }, cpumode };
	/* A file's code is the same wherever it is mapped. Anything else is known by its address.
	 */
	bool is_file =
		mapping && (frame.binary->kind == BINARY_FILE || frame.binary->kind == BINARY_VDSO);
	uint64_t key[] = { (mapping ? frame.binary->id + UINT64_C(1) : 0) << 8 | cpumode,
		           is_file ? address - mapping->start + mapping->file_offset : address };

	TRY(vector_reserve(&table->frames, table->frames.count + 1));
	TRY(intern_add(&table->keys, key, sizeof(key), id));
	if (*id < table->frames.count)
		return NULL;
	TRY(vector_push(&table->frames, frame));
	return mapping ? locate_code(symbols, mapping, address,
	                             &vector_last(&table->frames)->location)
	               : NULL;
}

struct pmukit_error *frame_of(struct frame_table *table, struct symbol_store *symbols,
                              const struct task_view *task, uint8_t cpumode, uint64_t address,
                              uint32_t *id)
{
	if (!table->recent)
		TRY_ALLOC(table->recent = calloc(BIT(RECENT_BITS), sizeof(*table->recent)));

	const struct address_space *space =
		cpumode == PERF_RECORD_MISC_KERNEL ? task->kernel : task->user;
	uint64_t hash = (address + (uintptr_t)space) * UINT64_C(0x9e3779b97f4a7c15);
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
