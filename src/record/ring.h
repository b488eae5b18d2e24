/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include "base/text.h"
#include <linux/perf_event.h>

struct ring {
	struct perf_event_mmap_page *control; /* NULL unless it is mapped. */
	const char *data;
	size_t size;
	size_t latest_amount; /* The most that it held when it last had new records. */
	uint64_t seen_head;
};

/* Returns 0 or an errno. */
int ring_map(struct ring *ring, int fd, size_t pages);
void ring_unmap(struct ring *ring);

/*
 * Replaces `records` with all the unread ones, and frees their room at once: the kernel can go on
 * while a slow disk or reader takes the copy.
 */
MUST_CHECK struct pmukit_error *ring_take(struct ring *ring, struct text *records);
/* The kernel reports a loss with the next record that fits, so it may still owe the last one. */
bool ring_may_owe_loss(const struct ring *ring, size_t largest_record);
