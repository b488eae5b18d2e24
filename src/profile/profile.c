#include "profile/profile.h"

#include "profile/feed.h"
#include "profile/snapshot.h"

#define MOST_FRAMES_KEPT 100000

struct profile {
	struct stack_options options;
	struct feed feed;
	struct frame_table frames;
	struct tally tally;
};

struct pmukit_error *profile_create(struct analysis *analysis, const struct filter *filter,
                                    const struct stack_options *options, struct profile **result)
{
	struct profile *profile = *result = calloc(1, sizeof(*profile));

	TRY_ALLOC(profile);
	profile->options = *options;

	struct profile_options *counting = &profile->options.counting;

	if (counting->detail == PROFILE_TOTALS && filter_has_places(filter))
		counting->detail = PROFILE_FLAT;
	profile->frames.by_function =
		!options->naming.source_lines && !options->naming.inlined_calls;
	feed_start(&profile->feed, analysis, counting->threads != 1);
	tally_start(&profile->tally, analysis, filter, counting, &profile->frames);
	return NULL;
}

void profile_free(struct profile *profile)
{
	tally_free(&profile->tally);
	frame_table_free(&profile->frames);
	feed_free(&profile->feed);
	free(profile);
}

struct pmukit_error *profile_step(struct profile *profile, int timeout_ms)
{
	struct source *source = &profile->feed.source;

	if (source->at_end || (timeout_ms >= 0 && !source_wait(source, timeout_ms)))
		return NULL;
	TRY(feed_read(&profile->feed));
	for (;;) {
		struct held_window *held;

		TRY(feed_release(&profile->feed, &held));
		if (!held)
			return source->at_end ? analysis_finish(source->analysis) : NULL;

		struct pmukit_error *error = tally_window(&profile->tally, source, held);

		source_recycle(source, held);
		TRY(error);
		TRY(tally_check_memory(&profile->tally, 0));
	}
}

bool profile_is_complete(const struct profile *profile)
{
	return profile->feed.source.at_end;
}

struct pmukit_error *profile_finish(struct profile *profile)
{
	while (!profile_is_complete(profile))
		TRY(profile_step(profile, -1));
	/* Its windows' memory serves the names. */
	feed_free(&profile->feed);
	return NULL;
}

struct pmukit_error *profile_snapshot(struct profile *profile, struct named_stacks *named)
{
	return snapshot_take(&profile->tally, &profile->options, false, named);
}

void profile_reset(struct profile *profile)
{
	tally_reset(&profile->tally);
}

struct pmukit_error *profile_fade(struct profile *profile, double kept)
{
	/* Stacks with no frame pointers bring new stray addresses for ever. */
	if (profile->frames.frames.count > MOST_FRAMES_KEPT) {
		bool by_function = profile->frames.by_function;

		vector_for_each(region, &profile->tally.code.regions)
			kept = region->holds_frames ? 0 : kept;
		frame_table_free(&profile->frames);
		profile->frames = (struct frame_table){ .by_function = by_function };
	}
	return tally_fade(&profile->tally, kept);
}

struct pmukit_error *profile_find_samples(struct profile *profile, const struct place *place,
                                          uint32_t event, struct thread_choice threads,
                                          struct frame *frame, struct code_samples *found)
{
	return tally_find_samples(&profile->tally, place, event, threads, frame, found);
}

struct pmukit_error *named_stacks_read(struct named_stacks *named, struct analysis *analysis,
                                       const struct filter *filter,
                                       const struct stack_options *options)
{
	AUTO_POINTER(profile_free) struct profile *profile = NULL;

	TRY(profile_create(analysis, filter, options, &profile));
	TRY(profile_finish(profile));
	return snapshot_take(&profile->tally, &profile->options, true, named);
}
