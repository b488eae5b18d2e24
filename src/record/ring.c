#include "record/ring.h"

#include <errno.h>
#include <sys/mman.h>

int ring_map(struct ring *ring, int fd, size_t pages)
{
	size_t page_size = getpagesize();
	/* Writable, so that the kernel heeds data_tail and never overwrites unread records. */
	void *start =
		mmap(NULL, (pages + 1) * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (start == MAP_FAILED)
		return errno;
	*ring = (struct ring){ start, (const char *)start + page_size, pages * page_size, 0, 0 };
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(TAKE(ring->control), getpagesize() + ring->size);
}

struct pmukit_error *ring_take(struct ring *ring, struct text *records)
{
	/* Acquire: the records must not be read before the head that announces them. */
	uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t tail = ring->control->data_tail, size = head - tail;
	size_t start = tail & (ring->size - 1), before_end = MIN(size, ring->size - start);

	if (size > ring->size)
		return error_new(PMUKIT_INVALID,
		                 "the kernel's buffer claims more than it can hold");
	text_truncate(records, 0);
	text_add_bytes(records, ring->data + start, before_end);
	text_add_bytes(records, ring->data, size - before_end);
	TRY(text_check(records));
	/* Release: the records must have been read before the kernel sees their room as free. */
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	/* It may have filled up during the copy. */
	head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	if (head != ring->seen_head)
		ring->latest_amount = MIN(head - tail, ring->size);
	ring->seen_head = head;
	return NULL;
}

bool ring_may_owe_loss(const struct ring *ring, size_t largest_record)
{
	uint64_t unread = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) -
	                  ring->control->data_tail;

	/* The report of a loss takes less room than this, and must fit with the record. */
	return ring->size - MAX(ring->latest_amount, unread) <= largest_record + 128;
}
