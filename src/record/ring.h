/* The buffer through which the kernel hands over one CPU's records. */
#pragma once

#include "base/text.h"
#include <linux/perf_event.h>

struct ring {
	struct perf_event_mmap_page *control; /* NULL unless it is mapped. */
	const char *data;
	size_t size;
};

struct ring_span {
	const char *bytes;
	size_t size;
};

/* Returns 0 or an errno. */
int ring_map(struct ring *ring, int fd, size_t pages);
void ring_unmap(struct ring *ring);

/* Gives all unread records in one piece: a copy in `scratch` if they wrap around the end. */
MUST_CHECK struct pmukit_error *ring_peek(const struct ring *ring, struct text *scratch,
                                          struct ring_span *span);
/* Lets the kernel overwrite them. */
void ring_release(struct ring *ring, const struct ring_span *span);
