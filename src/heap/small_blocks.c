#include "heap/small_blocks.h"

#include <string.h>

/* A block starts in the page of any of its bytes, or in the one before. */
#define PAGE_BYTES SMALL_BLOCK_LIMIT
#define STRIP_BYTES ((uint64_t)64 * SMALL_BLOCK_STEP)
#define FEWEST_SLOTS 64

struct small_block {
	uint64_t time, stack, size;
};

/*
 * Each mask has a bit for each place where a block can start. A freed block keeps its entry, since
 * the allocator will most likely use the place again.
 */
struct strip {
	uint64_t known, live, touched;
	struct small_block *entries; /* One for each known place, in their order. */
};

struct block_page {
	struct strip strips[PAGE_BYTES / STRIP_BYTES];
};

struct page_slot {
	uint64_t number;
	struct block_page *page; /* NULL if the slot is free. */
};

static void page_free(struct block_page *page)
{
	if (!page)
		return;
	array_for_each(strip, page->strips)
		free(strip->entries);
	free(page);
}

void small_blocks_free(struct small_blocks *blocks)
{
	for (size_t i = 0; i < blocks->capacity; i++)
		page_free(blocks->slots[i].page);
	free(blocks->slots);
	*blocks = (struct small_blocks){ 0 };
}

static struct page_slot *find_slot(const struct small_blocks *blocks, uint64_t number)
{
	for (size_t at = number * HASH_MULTIPLIER >> 32;; at++) {
		struct page_slot *slot = &blocks->slots[at & (blocks->capacity - 1)];

		if (slot->number == number || !slot->page)
			return slot;
	}
}

static struct strip *strip_in(struct block_page *page, uint64_t address)
{
	return page ? &page->strips[address % PAGE_BYTES / STRIP_BYTES] : NULL;
}

static struct block_page *page_of(const struct small_blocks *blocks, uint64_t address)
{
	return blocks->count ? find_slot(blocks, address / PAGE_BYTES)->page : NULL;
}

static uint64_t bit_of(uint64_t address)
{
	return BIT(address % STRIP_BYTES / SMALL_BLOCK_STEP);
}

static struct small_block *entry_of(const struct strip *strip, uint64_t bit)
{
	return &strip->entries[__builtin_popcountll(strip->known & (bit - 1))];
}

static bool is_in_use(const struct block_page *page)
{
	for (size_t i = 0; page && i < ARRAY_SIZE(page->strips); i++)
		if (page->strips[i].live)
			return true;
	return false;
}

/* Empty pages go now, so that a heap that wanders takes no more than one that stays. */
static struct pmukit_error *make_room(struct small_blocks *blocks)
{
	struct small_blocks made = { .capacity = FEWEST_SLOTS, .latest_time = blocks->latest_time };

	for (size_t i = 0; i < blocks->capacity; i++)
		made.count += is_in_use(blocks->slots[i].page);
	while (made.capacity < 4 * made.count)
		made.capacity *= 2;
	TRY_ALLOC(made.slots = calloc(made.capacity, sizeof(*made.slots)));
	for (size_t i = 0; i < blocks->capacity; i++) {
		struct page_slot *old = &blocks->slots[i];

		if (is_in_use(old->page))
			*find_slot(&made, old->number) =
				(struct page_slot){ old->number, TAKE(old->page) };
	}
	small_blocks_free(blocks);
	*blocks = made;
	return NULL;
}

static struct pmukit_error *add_page(struct small_blocks *blocks, uint64_t address,
                                     struct block_page **page)
{
	if (2 * blocks->count >= blocks->capacity)
		TRY(make_room(blocks));
	TRY_ALLOC(*page = calloc(1, sizeof(**page)));
	*find_slot(blocks, address / PAGE_BYTES) =
		(struct page_slot){ address / PAGE_BYTES, *page };
	blocks->count++;
	return NULL;
}

/* The entries' room is their number, rounded up to a power of two. */
static struct pmukit_error *add_entry(struct strip *strip, uint64_t bit)
{
	size_t count = __builtin_popcountll(strip->known);

	if (!(count & (count - 1))) {
		void *grown =
			reallocarray(strip->entries, MAX(2 * count, 1), sizeof(*strip->entries));

		TRY_ALLOC(grown);
		strip->entries = grown;
	}

	struct small_block *entry = entry_of(strip, bit);

	memmove(entry + 1, entry, (strip->entries + count - entry) * sizeof(*entry));
	strip->known |= bit;
	return NULL;
}

/* Blocks that were freed unseen would hide the end of one that has taken their place. */
static void clear_starts(struct small_blocks *blocks, struct block_page *page, uint64_t from,
                         uint64_t until)
{
	for (;;) {
		struct strip *strip = strip_in(page, from);
		uint64_t last = from | (STRIP_BYTES - 1);

		if (strip)
			strip->live &= ~(2 * bit_of(MIN(last, until - 1)) - bit_of(from));
		if (until - 1 <= last)
			return;
		from = last + 1;
		if (from % PAGE_BYTES == 0)
			page = page_of(blocks, from);
	}
}

struct pmukit_error *small_blocks_add(struct small_blocks *blocks,
                                      const struct heap_allocation *block)
{
	struct block_page *page = page_of(blocks, block->start);

	if (!page)
		TRY(add_page(blocks, block->start, &page));

	struct strip *strip = strip_in(page, block->start);
	uint64_t bit = bit_of(block->start);

	if (!(strip->known & bit))
		TRY(add_entry(strip, bit));
	clear_starts(blocks, page, block->start, block->start + block->size);
	*entry_of(strip, bit) = (struct small_block){ block->time, block->stack, block->size };
	blocks->latest_time = MAX(blocks->latest_time, block->time);
	strip->live |= bit;
	strip->touched &= ~bit;
	return NULL;
}

enum small_removal small_blocks_remove(struct small_blocks *blocks, uint64_t start, uint64_t time)
{
	struct strip *strip = strip_in(page_of(blocks, start), start);
	uint64_t bit = bit_of(start);

	if (!strip || start % SMALL_BLOCK_STEP || !(strip->live & bit))
		return SMALL_ABSENT;
	/* The entry is seldom in the cache, and seldom needed. */
	if (blocks->latest_time > time && entry_of(strip, bit)->time > time)
		return SMALL_SPARED;
	strip->live &= ~bit;
	return strip->touched & bit ? SMALL_REMOVED_TOUCHED : SMALL_REMOVED;
}

static struct heap_allocation block_at(const struct strip *strip, uint64_t start)
{
	const struct small_block *entry = entry_of(strip, bit_of(start));

	return (struct heap_allocation){ start, entry->size, .time = entry->time,
		                         .stack = entry->stack };
}

bool small_blocks_touch(struct small_blocks *blocks, uint64_t address,
                        struct heap_allocation *block)
{
	struct block_page *page = page_of(blocks, address);

	for (uint64_t at = address; address - at < SMALL_BLOCK_LIMIT;) {
		struct strip *strip = strip_in(page, at);
		uint64_t below = strip ? strip->live & (2 * bit_of(at) - 1) : 0;

		at -= at % (strip ? STRIP_BYTES : PAGE_BYTES);
		if (below) {
			*block = block_at(strip, at + (uint64_t)(63 - __builtin_clzll(below)) *
			                                         SMALL_BLOCK_STEP);
			if (address - block->start >= block->size)
				return false;
			strip->touched |= bit_of(block->start);
			return true;
		}
		if (at-- % PAGE_BYTES == 0)
			page = page_of(blocks, at);
	}
	return false;
}

struct pmukit_error *small_blocks_move(struct small_blocks *blocks, uint32_t pid,
                                       struct heap_node **root)
{
	for (size_t i = 0; i < blocks->capacity; i++) {
		const struct page_slot *slot = &blocks->slots[i];

		for (uint64_t offset = 0; slot->page && offset < PAGE_BYTES;
		     offset += STRIP_BYTES) {
			const struct strip *strip = strip_in(slot->page, offset);

			for (uint64_t live = strip->live; live; live &= live - 1) {
				struct heap_allocation block =
					block_at(strip, slot->number * PAGE_BYTES + offset +
				                                (uint64_t)__builtin_ctzll(live) *
				                                        SMALL_BLOCK_STEP);

				block.pid = pid;
				TRY(heap_blocks_add(root, &block));
			}
		}
	}
	small_blocks_free(blocks);
	return NULL;
}
