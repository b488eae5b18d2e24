#include "profile/named_stacks.h"

#include <malloc.h>

struct named_frame {
	struct frame_sites sites;
	bool is_kept;
};

void named_stacks_free(struct named_stacks *named)
{
	vector_free(&named->events);
	vector_free(&named->stacks);
	vector_free(&named->sites);
	place_table_free(&named->places);
}

static struct pmukit_error *add_stack(struct named_stacks *named, const struct profile_entry *entry,
                                      const struct named_frame *frames, size_t most_frames)
{
	const struct entry_key *key = entry->key;
	size_t depth = MIN(key->depth, most_frames);
	struct named_stack stack = { .samples = entry->samples,
		                     .period = entry->period,
		                     .time = key->time,
		                     .pid = key->pid,
		                     .tid = key->tid,
		                     .cpu = key->cpu,
		                     .own_site = frames[key->frames[0]].sites.own,
		                     .first = named->sites.count,
		                     .event = key->event,
		                     .mispredicted = key->mispredicted };

	TRY(place_table_add_name(&named->places, key->comm, &stack.comm));
	for (size_t i = 0; i < depth; i++) {
		const struct frame_sites *sites = &frames[key->frames[i]].sites;

		for (uint32_t call = 0; call < sites->count; call++)
			TRY(vector_push(&named->sites, sites->first + call));
	}
	if (named->sites.count > INT32_MAX)
		return error_new(PMUKIT_LIMIT,
		                 "the distinct stacks have more than %d frames; use --max-stack",
		                 INT32_MAX);
	stack.depth = named->sites.count - stack.first;
	return vector_push(&named->stacks, stack);
}

static struct pmukit_error *name_frames(struct named_stacks *named, const struct analysis *analysis,
                                        const struct profile *profile, const struct filter *filter,
                                        const struct naming_options *options,
                                        struct named_frame *frames)
{
	vector_for_each(frame, &profile->frames.frames) {
		TRY(place_table_add_frame(&named->places, analysis, options, frame,
		                          &frames->sites));
		frames++->is_kept = filter_keeps_place(filter, analysis->symbols, frame->binary,
		                                       frame->location.symbol);
	}
	return NULL;
}

/* Each swap puts one stack among its event's for good. */
static void order_by_event(struct named_stacks *named)
{
	struct named_stack *stacks = named->stacks.items;
	uint32_t first = 0;

	vector_for_each(event, &named->events) {
		event->first_stack = first;
		first += event->stack_count;
		event->stack_count = 0;
	}
	for (size_t at = 0; at < named->stacks.count;) {
		struct event_total *event = &named->events.items[stacks[at].event];
		size_t place = event->first_stack + event->stack_count;

		if (at >= event->first_stack && at <= place) {
			event->stack_count += at++ == place;
			continue;
		}

		struct named_stack moved = stacks[place];

		stacks[place] = stacks[at];
		stacks[at] = moved;
		event->stack_count++;
	}
}

struct pmukit_error *named_stacks_read(struct named_stacks *named, struct analysis *analysis,
                                       const struct filter *filter,
                                       const struct stack_options *options)
{
	AUTO(profile_free) struct profile profile = { 0 };
	struct profile_options counting = options->counting;
	bool of_branches = counting.detail == PROFILE_BRANCHES;
	size_t most_frames = options->most_frames && !of_branches ? options->most_frames : SIZE_MAX;

	if (counting.detail == PROFILE_TOTALS && filter_has_places(filter))
		counting.detail = PROFILE_FLAT;
	counting.by_function = !options->naming.source_lines && !options->naming.inlined_calls;
	counting.by_cpu |= filter->cpus.count > 0;
	counting.time_from = filter->time_from;
	counting.time_until = filter->time_until;
	TRY(profile_count(analysis, &counting, &profile));
	/* The counting threads' heaps hold megabytes of free memory that this thread cannot use. */
	malloc_trim(0);
	named->user_stacks = profile.user_stacks;
	named->broken_stacks = profile.broken_stacks;
	for (size_t i = 0; i < analysis->header->events.count; i++)
		TRY(vector_push(&named->events,
		                (struct event_total){ .name = analysis->event_names[i] }));

	AUTO_FREE struct named_frame *frames =
		calloc(profile.frames.frames.count + 1, sizeof(*frames));

	TRY_ALLOC(frames);
	TRY(name_frames(named, analysis, &profile, filter, &options->naming, frames));
	TRY(vector_reserve(&named->stacks, profile.entries.count));
	vector_for_each(entry, &profile.entries) {
		const struct entry_key *key = entry->key;
		struct event_total *event = &named->events.items[key->event];

		if (!filter_keeps_cpu(filter, key->cpu))
			continue;
		if (entry->period > UINT64_MAX - event->whole.period)
			return error_period_overflow();
		weight_add(&event->whole, entry->samples, entry->period);
		if (!filter_keeps_thread(filter, key->comm, key->pid, key->tid) ||
		    !(frames[key->frames[0]].is_kept ||
		      (of_branches && frames[key->frames[1]].is_kept)))
			continue;
		weight_add(&event->kept, entry->samples, entry->period);
		TRY(add_stack(named, entry, frames, most_frames));
		event->stack_count++;
	}
	order_by_event(named);
	return NULL;
}
