/* Which of a contended line's uses share bytes with another thread, and which only the line. */
#include "sharing/state.h"

/* Another thread's part in some bytes is stray if it is less than one in this many. */
#define STRAY_PARTS 20
/* Such moves account for at most one sample in this many. */
#define MOVING_PARTS 10

struct byte_facts {
	const struct line_use *heaviest, *rival; /* The rival is the heaviest of another thread. */
	uint64_t returns, stays, rivalled;
	bool is_written;
	bool is_in_shared_field;
};

static bool is_heaviest_thread(const struct byte_facts *byte, const struct line_use *use)
{
	return byte->heaviest && byte->heaviest->thread.tid == use->thread.tid;
}

static void note_use(struct byte_facts *byte, const struct line_use *use)
{
	bool is_same_thread = is_heaviest_thread(byte, use);

	byte->returns += use->returns;
	byte->stays += use->stays;
	byte->rivalled += use->rivalled;
	byte->is_written |= use->counts.writes != 0;
	if (!byte->heaviest || use->counts.samples > byte->heaviest->counts.samples) {
		if (!is_same_thread)
			byte->rival = byte->heaviest;
		byte->heaviest = use;
	} else if (!is_same_thread &&
	           (!byte->rival || use->counts.samples > byte->rival->counts.samples)) {
		byte->rival = use;
	}
}

/* Data under a lock is seldom sampled in two threads at once, but is over the same span. */
static bool has_lasting_rival(const struct byte_facts *byte, const struct line_use *use)
{
	const struct line_use *other = is_heaviest_thread(byte, use) ? byte->rival : byte->heaviest;

	return other && other->counts.samples * STRAY_PARTS >= use->counts.samples &&
	       other->first_sequence < use->sequence && use->first_sequence < other->sequence &&
	       !is_reused_memory(use, other);
}

/*
 * A goroutine or a task takes its data along when it moves to another thread. Data under a lock has
 * no rival either, but its threads do not stay with it.
 */
static bool has_one_user_at_a_time(const struct byte_facts *byte)
{
	return 2 * byte->stays > byte->returns && byte->rivalled * MOVING_PARTS <= byte->returns;
}

/* Bytes that many threads only read are the victims of a neighbour, not truly shared. */
static bool is_truly_shared(const struct byte_facts *bytes, const struct line_use *use,
                            bool has_writer)
{
	bool was_met = use->overlaps && use->overlaps * STRAY_PARTS >= use->concurrent;

	for (unsigned at = use->offset; at < use_end(use); at++)
		if ((bytes[at].is_written || !has_writer) && !has_one_user_at_a_time(&bytes[at]) &&
		    (was_met || has_lasting_rival(&bytes[at], use)))
			return true;
	return false;
}

/* A field cannot be moved apart from itself. */
static void mark_field(struct byte_facts *bytes, unsigned line_size, const struct line_use *use)
{
	uint64_t line_start = use->address - use->offset;

	for (unsigned at = 0; use->place.field && at < line_size; at++)
		bytes[at].is_in_shared_field |=
			line_start + at - use->place.field_start < use->place.field_size;
}

struct pmukit_error *sharing_judge(struct use_vector *uses, unsigned line_size)
{
	AUTO_FREE struct byte_facts *bytes = calloc(line_size, sizeof(*bytes));
	bool has_writer = false;

	TRY_ALLOC(bytes);
	vector_for_each(use, uses) {
		has_writer |= use->counts.writes != 0;
		for (unsigned at = use->offset; at < use_end(use); at++)
			note_use(&bytes[at], use);
	}
	vector_for_each(use, uses) {
		use->verdict =
			is_truly_shared(bytes, use, has_writer) ? SHARING_TRUE : SHARING_FALSE;
		if (use->verdict == SHARING_TRUE)
			mark_field(bytes, line_size, use);
	}
	vector_for_each(use, uses)
		if (bytes[use->offset].is_in_shared_field)
			use->verdict = SHARING_TRUE;
	return NULL;
}
