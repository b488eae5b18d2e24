#include "symbol/span_history.h"

#include "base/bisect.h"
#include "base/radix_sort.h"

struct numbered_spans VECTOR_OF(struct numbered_span);

void span_history_free(struct span_history *history)
{
	vector_free(&history->spans);
	vector_free(&history->bounds);
	vector_free(&history->covers);
	history->is_indexed = false;
}

struct pmukit_error *span_history_add(struct span_history *history, struct numbered_span span)
{
	history->is_indexed = false;
	return vector_push(&history->spans, span);
}

static struct pmukit_error *list_overlapping(const struct span_history *history,
                                             struct numbered_spans *overlapping)
{
	uint64_t reach = 0;

	vector_for_each(span, &history->spans) {
		uint64_t end = span->start + span->size;

		if (span->start < reach ||
		    (span != vector_last(&history->spans) && span[1].start < end))
			TRY(vector_push(overlapping, *span));
		reach = MAX(reach, end);
	}
	return NULL;
}

static struct pmukit_error *list_bounds(struct span_history *history,
                                        const struct numbered_spans *overlapping)
{
	size_t kept = 0;

	history->bounds.count = 0;
	vector_for_each(span, overlapping) {
		TRY(vector_push(&history->bounds, span->start));
		TRY(vector_push(&history->bounds, span->start + span->size));
	}
	TRY(vector_radix_sort(&history->bounds));
	vector_for_each(bound, &history->bounds)
		if (!kept || *bound != history->bounds.items[kept - 1])
			history->bounds.items[kept++] = *bound;
	history->bounds.count = kept;
	return NULL;
}

/* Node N has the children 2N and 2N + 1, and each bound starts a leaf. 0 before the first. */
static uint64_t leaf_of(const struct span_history *history, uint64_t address)
{
	size_t count = vector_partition(bound, &history->bounds, *bound <= address);

	return count ? history->bounds.count + count - 1 : 0;
}

static struct pmukit_error *cover(struct span_history *history, const struct numbered_span *span)
{
	for (uint64_t low = leaf_of(history, span->start),
	              high = leaf_of(history, span->start + span->size);
	     low < high; low /= 2, high /= 2) {
		if (low % 2)
			TRY(vector_push(&history->covers, low++ << 32 | span->number));
		if (high % 2)
			TRY(vector_push(&history->covers, --high << 32 | span->number));
	}
	return NULL;
}

struct pmukit_error *span_history_index(struct span_history *history)
{
	AUTO_VECTOR struct numbered_spans overlapping = { 0 };

	if (history->is_indexed)
		return NULL;
	TRY(vector_radix_sort(&history->spans));
	TRY(list_overlapping(history, &overlapping));
	TRY(list_bounds(history, &overlapping));
	history->covers.count = 0;
	vector_for_each(span, &overlapping)
		TRY(cover(history, span));
	TRY(vector_radix_sort(&history->covers));
	history->is_indexed = true;
	return NULL;
}

uint32_t span_history_find(const struct span_history *history, uint64_t address, uint32_t limit)
{
	size_t count = vector_partition(span, &history->spans, span->start <= address);
	const struct numbered_span *nearest = count ? &history->spans.items[count - 1] : NULL;
	int64_t latest = -1;

	if (nearest && address - nearest->start < nearest->size && nearest->number < limit)
		latest = nearest->number;
	for (uint64_t node = leaf_of(history, address); node; node /= 2) {
		size_t end = vector_partition(item, &history->covers, *item < (node << 32 | limit));

		if (end && history->covers.items[end - 1] >> 32 == node)
			latest = MAX(latest, (int64_t)(uint32_t)history->covers.items[end - 1]);
	}
	return latest < 0 ? NO_SPAN : (uint32_t)latest;
}
