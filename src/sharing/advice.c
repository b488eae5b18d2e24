/* What to change about a contended line, in words. */
#include "sharing/state.h"

#include "base/text.h"

#define MOST_NAMED 4

/* The offsets that a sentence is about. */
struct sharers {
	const struct shared_offset *named[MOST_NAMED];
	size_t count;
	bool is_one_field, is_one_allocation, is_heap;
};

/* The words of a mutex are one sharer. */
static bool continues_shared_field(const struct shared_offset *offset)
{
	const struct shared_offset *before = offset - 1;

	return before->verdict == SHARING_TRUE && offset->place.field &&
	       offset->place.field == before->place.field &&
	       offset->place.field_start == before->place.field_start;
}

static struct sharers find_sharers(const struct contended_line *line, enum sharing_verdict kind)
{
	struct sharers sharers = { .is_one_field = true,
		                   .is_one_allocation = true,
		                   .is_heap = true };

	vector_for_each(offset, &line->offsets) {
		const struct data_place *place = &offset->place;

		/* False sharing is between any of the offsets; true sharing lies within one. */
		if (kind == SHARING_TRUE && offset->verdict != SHARING_TRUE)
			continue;
		if (offset != line->offsets.items && continues_shared_field(offset))
			continue;
		if (sharers.count < MOST_NAMED)
			sharers.named[sharers.count] = offset;
		sharers.count++;

		const struct data_place *first = &sharers.named[0]->place;

		sharers.is_one_field &= place->field == first->field;
		sharers.is_one_allocation &=
			place->object == first->object && place->start == first->start;
		sharers.is_heap &= place->object->kind == OBJECT_HEAP;
	}
	return sharers;
}

static void name_sharers(struct text *text, const struct sharers *sharers)
{
	for (size_t i = 0; i < MIN(sharers->count, MOST_NAMED); i++) {
		const struct shared_offset *offset = sharers->named[i];

		if (i)
			text_add(text, i + 1 == sharers->count ? " and " : ", ");
		text_printf(text, "%s (offset %u)",
		            offset->place.field ?: offset->place.object->name, offset->offset);
	}
	if (sharers->count > MOST_NAMED)
		text_printf(text, " and %zu more", sharers->count - MOST_NAMED);
}

/* Every thread reads these, so there is no thread whose data they could be moved with. */
static bool has_only_read_victims(const struct contended_line *line)
{
	bool has_victim = false;

	vector_for_each(offset, &line->offsets) {
		if (offset->verdict == SHARING_FALSE &&
		    (offset->counts.writes || offset->threads.count < 2))
			return false;
		has_victim |= offset->verdict == SHARING_FALSE;
	}
	return line->counts.writes && has_victim;
}

static void advise_on_victims(struct text *text, const struct contended_line *line, unsigned size)
{
	struct sharers readers = { 0 };

	vector_for_each(offset, &line->offsets)
		if (offset->verdict == SHARING_FALSE && readers.count++ < MOST_NAMED)
			readers.named[readers.count - 1] = offset;
	text_add(text, "Threads only read ");
	name_sharers(text, &readers);
	text_printf(text,
	            ", but must fetch the line again after each write to the rest. Move that to "
	            "another %u-byte line, with ",
	            size);
	advise_alignment(text, line->language, size);
	text_add(text, ", or let each thread keep a copy.");
}

static void advise_on_false(struct text *text, const struct contended_line *line, unsigned size)
{
	struct sharers sharers = find_sharers(line, SHARING_FALSE);

	if (sharers.count > 1 && sharers.is_heap && !sharers.is_one_allocation) {
		text_add(text, "Separate allocations share this line: ");
		name_sharers(text, &sharers);
		if (line->language == LANGUAGE_C) {
			text_printf(text,
			            ". Allocate each with aligned_alloc(%u, ...), in a multiple of "
			            "%u bytes.",
			            size, size);
			return;
		}
		text_add(text, ". Give each a line of its own with ");
		advise_alignment(text, line->language, size);
		text_add(text, ".");
	} else if (sharers.count > 1 && sharers.is_one_field && sharers.is_one_allocation) {
		const struct data_place *place = &sharers.named[0]->place;

		text_printf(text,
		            "Threads use neighbouring parts of %s. Pad and align each thread's "
		            "element to %u bytes with ",
		            place->field ?: place->object->name, size);
		advise_alignment(text, line->language, size);
		text_add(text, ", or work on a local copy and store it once.");
	} else {
		text_add(text, "Move ");
		name_sharers(text, &sharers);
		text_printf(text, " apart: start each thread's data on its own %u-byte line with ",
		            size);
		advise_alignment(text, line->language, size);
		text_add(text, ", and keep data that is only read away from data that is written.");
	}
}

static void advise_on_true(struct text *text, const struct contended_line *line)
{
	struct sharers sharers = find_sharers(line, SHARING_TRUE);

	text_add(text, "Threads use the same bytes");
	if (sharers.count)
		text_add(text, " of ");
	name_sharers(text, &sharers);
	text_add(text,
	         ", so padding will not help there. Give each thread its own copy and combine "
	         "them later, batch the updates, or split the lock.");
}

static void advise_on(struct text *text, const struct contended_line *line,
                      enum sharing_verdict kind, unsigned size)
{
	if (kind == SHARING_TRUE)
		advise_on_true(text, line);
	else if (has_only_read_victims(line))
		advise_on_victims(text, line, size);
	else
		advise_on_false(text, line, size);
}

struct pmukit_error *sharing_advise(struct sharing *sharing, struct contended_line *line)
{
	AUTO_TEXT struct text text = { 0 };

	advise_on(&text, line, line->verdict, sharing->line_size);
	if (line->shows_both) {
		enum sharing_verdict other = !line->verdict;

		text_printf(&text, " There is also %s sharing (%.0f%% of the line's weight). ",
		            other == SHARING_TRUE ? "true" : "false",
		            100.0 * (double)line->weight_by_verdict[other] /
		                    (double)line->counts.weight);
		advise_on(&text, line, other, sharing->line_size);
	}
	if (!line->counts.writes)
		text_add(&text,
		         " No store to this line was sampled, so the verdict rests on its loads: "
		         "record stores too to confirm it.");
	TRY(text_check(&text));
	TRY_ALLOC(line->advice = arena_string(&sharing->arena, text_string(&text)));
	return NULL;
}
