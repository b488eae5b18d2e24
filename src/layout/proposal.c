/* An order that puts hot fields together and writers apart, and the advice that goes with it. */
#include "layout/layout.h"

#include "object/type_layout.h"
#include <inttypes.h>
#include <math.h>

#define FEWEST_SAMPLES 30
#define FEWEST_HOT_SAMPLES 3
/* A field is hot, or a struct contended, with one part in this many of the struct's samples. */
#define HOT_PARTS 100
#define CONTENDED_PARTS 20
#define FEWEST_MEETINGS 8
/* Fields have different users if they meet this many times as often as those with the same would.
 */
#define MEETING_EXCESS 4
#define MOST_ORDERED_FIELDS 2000
#define MOST_WRITERS 64
#define LARGEST_NEIGHBOUR 16
#define MALLOC_ALIGNMENT 16
#define SMALLEST_GAIN 0.25

struct ranked_field {
	struct layout_field *field;
	unsigned rank;
	double density; /* Samples for each byte; 0 where the order does not matter. */
};

/* Each writer's fields follow, and then what must stay last. */
enum {
	RANK_FIRST,
	RANK_HOT,
	RANK_NEIGHBOUR, /* Small and beside a hot field, so its own misses may have been hidden. */
	RANK_COLD,
	RANK_LAST = UINT16_MAX,
};

struct ranked_fields VECTOR_OF(struct ranked_field);

static uint64_t round_up(uint64_t value, uint64_t step)
{
	return (value + step - 1) / step * step;
}

static int compare_threads(const void *left, const void *right)
{
	return COMPARE(((const struct field_thread *)left)->tid,
	               ((const struct field_thread *)right)->tid);
}

/* Whether over half of each field's use is by the same threads. Both lists are sorted. */
static bool has_same_threads(const struct layout_field *a, const struct layout_field *b)
{
	size_t at = 0;
	double common = 0;

	vector_for_each(thread, &a->threads) {
		while (at < b->threads.count && b->threads.items[at].tid < thread->tid)
			at++;
		if (at < b->threads.count && b->threads.items[at].tid == thread->tid)
			common += MIN((double)thread->samples / (double)a->samples,
			              (double)b->threads.items[at].samples / (double)b->samples);
	}
	return common > 0.5;
}

/*
 * Goroutines, async tasks and a pool's jobs move between threads, so over a whole run every thread
 * may use every field. What tells is the moments when two threads are at work. If both use both
 * fields, a thread goes from one field to the other as often as it meets its rival across them, and
 * the rivals also meet within each field.
 */
static bool are_used_apart(const struct layouts *layouts, const struct layout_field *a,
                           const struct layout_field *b)
{
	struct field_pair pair = layout_pair(layouts, a, b);
	double by_chance = 2 * sqrt((double)(layout_pair(layouts, a, a).alongside + 1) *
	                            (double)(layout_pair(layouts, b, b).alongside + 1));

	return pair.alongside >= FEWEST_MEETINGS &&
	       (double)pair.alongside > MEETING_EXCESS * MIN((double)pair.in_turn, by_chance);
}

static bool has_same_users(const struct layouts *layouts, const struct layout_field *a,
                           const struct layout_field *b)
{
	return has_same_threads(a, b) && !are_used_apart(layouts, a, b);
}

static bool is_contended(const struct struct_layout *layout)
{
	return layout->contended * CONTENDED_PARTS >= layout->samples;
}

static void classify(const struct layouts *layouts, struct struct_layout *layout)
{
	const struct layout_field *leaders[MOST_WRITERS];
	unsigned writers = 0;

	vector_for_each(field, &layout->fields) {
		bool is_sampled = field->samples >= FEWEST_HOT_SAMPLES &&
		                  field->samples * HOT_PARTS >= layout->samples;

		vector_sort(&field->threads, compare_threads);
		field->is_hot = field->name && (is_sampled || field->is_companion);
		if (!is_contended(layout) || !field->name || !is_sampled ||
		    !field->contended_writes)
			continue;
		for (unsigned i = 0; i < writers && !field->writer; i++)
			field->writer = has_same_users(layouts, field, leaders[i]) ? i + 1 : 0;
		if (!field->writer && writers < MOST_WRITERS) {
			leaders[writers] = field;
			field->writer = ++writers;
		}
	}
}

static bool share_line(const struct layout_field *a, const struct layout_field *b,
                       unsigned line_size)
{
	return a->start / line_size <= (b->start + MAX(b->size, 1) - 1) / line_size &&
	       b->start / line_size <= (a->start + MAX(a->size, 1) - 1) / line_size;
}

static bool writers_collide(const struct struct_layout *layout, unsigned line_size)
{
	vector_for_each(a, &layout->fields)
		vector_for_each(b, &layout->fields)
			if (a->writer && b->is_hot && b->samples && a->writer != b->writer &&
			    share_line(a, b, line_size))
				return true;
	return false;
}

/* Their writes may not have been sampled, or the threads may not have run at the same time. */
static bool keeps_threads_apart(const struct layouts *layouts, const struct struct_layout *layout)
{
	unsigned line_size = layouts->line_size;

	vector_for_each(a, &layout->fields) {
		if (a->writer || (a->is_hot && a->start && a->alignment >= line_size))
			return true;
		for (const struct layout_field *b = layout->fields.items; a->is_hot && b < a; b++)
			if (b->is_hot && MIN(a->samples, b->samples) >= FEWEST_SAMPLES &&
			    !share_line(a, b, line_size) && !has_same_users(layouts, a, b))
				return true;
	}
	return false;
}

static unsigned rank_of(const struct struct_layout *layout, const struct layout_field *field,
                        unsigned line_size, bool separates)
{
	if (field->stays_first || field->stays_last)
		return field->stays_first ? RANK_FIRST : RANK_LAST;
	if (field->is_hot)
		return separates && field->writer ? RANK_COLD + field->writer : RANK_HOT;
	vector_for_each(other, &layout->fields)
		if (field->size <= LARGEST_NEIGHBOUR && other->is_hot &&
		    share_line(field, other, line_size))
			return RANK_NEIGHBOUR;
	return RANK_COLD;
}

/* Going by alignment leaves no holes. */
static int compare_ranked(const void *left, const void *right)
{
	const struct ranked_field *first = left, *second = right;
	const struct layout_field *a = first->field, *b = second->field;
	int order = COMPARE(first->rank, second->rank) ?: COMPARE(second->density, first->density);

	if (!order && first->rank != RANK_FIRST)
		order = COMPARE(b->alignment, a->alignment);
	return order ?: COMPARE(a->start, b->start);
}

/* A run of bit fields may start within its unit, and a packed struct's members anywhere. */
static uint64_t alignment_of(const struct layout_field *field)
{
	return field->start % field->alignment ? 1 : field->alignment;
}

/* A later field that fits before the next one's aligned start goes first. */
static void pull_filler(struct ranked_fields *ranked, size_t next, uint64_t end)
{
	struct ranked_field *first = &ranked->items[next];
	uint64_t room = round_up(end, alignment_of(first->field));

	for (struct ranked_field *other = first + 1; room > end && other <= vector_last(ranked);
	     other++) {
		struct ranked_field filler = *other;

		if ((filler.rank <= RANK_COLD || filler.rank == first->rank) &&
		    round_up(end, alignment_of(filler.field)) + filler.field->size <= room) {
			memmove(first + 1, first, (other - first) * sizeof(*first));
			*first = filler;
			return;
		}
	}
}

static struct pmukit_error *arrange(struct struct_layout *layout, unsigned line_size,
                                    bool separates)
{
	AUTO_VECTOR struct ranked_fields ranked = { 0 };
	uint64_t end = 0, hot_bytes = 0, alignment = separates ? line_size : 1;
	unsigned writer_rank = 0;

	vector_for_each(field, &layout->fields)
		hot_bytes += field->is_hot ? field->size : 0;
	vector_for_each(field, &layout->fields) {
		struct ranked_field next = { field, rank_of(layout, field, line_size, separates),
			                     0 };

		if (next.rank == RANK_HOT && hot_bytes > line_size)
			next.density = (double)field->samples / (double)MAX(field->size, 8);
		if (field->name)
			TRY(vector_push(&ranked, next));
	}
	vector_sort(&ranked, compare_ranked);
	for (size_t i = 0; i < ranked.count; i++) {
		unsigned rank = ranked.items[i].rank;
		bool starts_line = rank > RANK_COLD && rank != RANK_LAST && rank != writer_rank;

		if (!starts_line && rank != RANK_FIRST)
			pull_filler(&ranked, i, end);

		struct layout_field *field = ranked.items[i].field;

		writer_rank = starts_line ? rank : writer_rank;
		field->starts_line = starts_line;
		field->proposed_start = rank == RANK_FIRST
		                                ? field->start
		                                : round_up(end, MAX(alignment_of(field),
		                                                    starts_line ? line_size : 1));
		end = field->proposed_start +
		      (rank == RANK_LAST && layout->record->is_flexible ? 0 : field->size);
		alignment = MAX(alignment, alignment_of(field));
		TRY(vector_push(&layout->proposal, field));
	}
	if (layout->record->alignment && layout->size % layout->record->alignment == 0)
		alignment = MAX(alignment, layout->record->alignment);
	layout->proposed_size = round_up(end, alignment);
	return NULL;
}

/* How many lines the hot fields take, on average over the places where an allocator may put it. */
static double hot_lines(const struct struct_layout *layout, unsigned line_size, bool as_proposed)
{
	uint64_t step = MAX(layout->record->alignment, MALLOC_ALIGNMENT), lines = 0, places = 0;
	size_t count = as_proposed ? layout->proposal.count : layout->fields.count;

	for (uint64_t shift = 0; shift < line_size; shift += step, places++) {
		uint64_t counted = 0; /* Lines below this one. */

		for (size_t i = 0; i < count; i++) {
			const struct layout_field *field =
				as_proposed ? layout->proposal.items[i] : &layout->fields.items[i];
			uint64_t start =
				shift + (as_proposed ? field->proposed_start : field->start);
			/* Of a long array, one access touches only a part. */
			uint64_t end =
				(start + MIN(MAX(field->size, 1), line_size) - 1) / line_size + 1;

			if (field->is_hot && end > counted) {
				lines += end - MAX(start / line_size, counted);
				counted = end;
			}
		}
	}
	return (double)lines / (double)places;
}

static void advise_on_writers(struct text *text, const struct struct_layout *layout,
                              unsigned line_size)
{
	const char *separator = "";

	text_add(text, "Threads on different CPUs write a line that holds other hot fields. Use "
	               "the order below, and start a new line at ");
	vector_for_each(field, &layout->proposal) {
		if ((*field)->starts_line) {
			text_printf(text, "%s%s", separator, (*field)->name);
			separator = " and at ";
		}
	}
	text_add(text, ", with ");
	advise_alignment(text, layout->language, line_size);
	text_add(text, ".");
}

static bool has_several_writers(const struct struct_layout *layout)
{
	const struct field_thread *first = NULL;

	vector_for_each(field, &layout->fields) {
		for (size_t i = 0; field->is_hot && field->writes && i < field->threads.count;
		     i++) {
			first = first ?: &field->threads.items[i];
			if (field->threads.items[i].tid != first->tid)
				return true;
		}
	}
	return false;
}

/* Returns whether the proposal is worth showing. */
static bool explain(struct text *text, const struct struct_layout *layout, unsigned line_size,
                    bool separates)
{
	double before = hot_lines(layout, line_size, false),
	       after = hot_lines(layout, line_size, true);
	bool is_closer = before - after >= SMALLEST_GAIN;
	bool is_smaller = layout->proposed_size < layout->size && after <= before;

	if (separates)
		advise_on_writers(text, layout, line_size);
	else if (is_closer)
		text_printf(text,
		            "The hot fields take %.1f cache lines on average, and would take %.1f "
		            "in the order below.",
		            before, after);
	else if (is_smaller)
		text_add(text, "The order below closes holes.");
	else
		text_printf(text,
		            "No better order was found: the hot fields take %.1f cache lines on "
		            "average.",
		            before);
	if (!is_contended(layout) && has_several_writers(layout))
		text_add(text, " Several threads write it, but were seldom sampled in the same one "
		               "at once: with more free CPUs they may contend.");
	if (!separates && !is_closer && !is_smaller)
		return false;
	if (layout->proposed_size != layout->size)
		text_printf(text, " The size goes from %" PRIu64 " to %" PRIu64 " bytes.",
		            layout->size, layout->proposed_size);
	if (layout->language == LANGUAGE_RUST)
		text_add(text, " Add #[repr(C)], or the compiler chooses its own order.");
	return true;
}

struct pmukit_error *layout_advise(struct layouts *layouts, struct struct_layout *layout)
{
	AUTO_TEXT struct text text = { 0 };

	classify(layouts, layout);
	if (layout->samples < FEWEST_SAMPLES || layouts->method == ACCESS_FIRST_TOUCH) {
		layout->advice = layout->samples < FEWEST_SAMPLES
		                         ? "There are too few samples to propose an order."
		                         : "First touches do not show which fields are hot.";
		return NULL;
	}
	if (layout->record->has_hidden_members || layout->fields.count > MOST_ORDERED_FIELDS) {
		layout->advice = "No order is proposed: the type has variants, virtual bases or "
				 "too many members.";
		return NULL;
	}

	bool collides = writers_collide(layout, layouts->line_size), separates = false;

	if (!collides && keeps_threads_apart(layouts, layout)) {
		layout->advice =
			"No order is proposed: several threads use these fields, and bringing them "
			"together could cause false sharing. c2c report tells if they have it now.";
		return NULL;
	}
	TRY(arrange(layout, layouts->line_size, collides));
	vector_for_each(field, &layout->proposal)
		separates |= (*field)->starts_line;
	if (!explain(&text, layout, layouts->line_size, separates))
		layout->proposal.count = 0;
	TRY(text_check(&text));
	TRY_ALLOC(layout->advice = arena_string(&layouts->arena, text_string(&text)));
	return NULL;
}
