#include "profile/skid.h"

/* With fewer samples of a function's callers, one that is missing among them may only be rare. */
#define FEWEST_WITNESSES 20

void known_calls_free(struct known_calls *calls)
{
	word_table_free(&calls->samples);
}

static uint64_t function_of(const struct frame_table *frames, uint32_t frame)
{
	return (uintptr_t)frames->frames.items[frame].location.symbol;
}

bool frames_share_function(const struct frame_table *frames, uint32_t sampled, uint32_t interrupted)
{
	/* Where nothing has a name, most skid still stays within its function. */
	return function_of(frames, sampled) == function_of(frames, interrupted) &&
	       frames->frames.items[sampled].binary == frames->frames.items[interrupted].binary;
}

struct pmukit_error *known_calls_ask_for(struct known_calls *calls, uint32_t callee)
{
	uint64_t key[] = { 0, function_of(calls->frames, callee) }, *samples;

	return key[1] ? word_table_value(&calls->samples, key, 2, 1, &samples) : NULL;
}

struct pmukit_error *known_calls_add(struct known_calls *calls, uint32_t caller, uint32_t callee,
                                     uint64_t samples)
{
	uint64_t key[] = { 0, function_of(calls->frames, callee) };
	uint64_t *sum = word_table_find(&calls->samples, key, 2);

	key[0] = function_of(calls->frames, caller);
	if (!sum || !key[0])
		return NULL;
	*sum += samples;
	TRY(word_table_value(&calls->samples, key, 2, 1, &sum));
	*sum += samples;
	return NULL;
}

static uint64_t witnesses(const struct known_calls *calls, uint64_t caller, uint64_t callee)
{
	const uint64_t *samples =
		word_table_find(&calls->samples, (uint64_t[]){ caller, callee }, 2);

	return samples ? *samples : 0;
}

size_t skidded_frames(const struct known_calls *calls, uint32_t sampled, const uint32_t *chain,
                      size_t count)
{
	uint64_t function = function_of(calls->frames, sampled);
	bool knows_callers = witnesses(calls, 0, function) >= FEWEST_WITNESSES;

	for (size_t i = 0; function && i < MIN(count, MOST_SKIDDED_FRAMES); i++) {
		uint64_t outer = function_of(calls->frames, chain[i]);

		/* It called the frames before this one. */
		if (outer == function)
			return i + 1;
		/* It returned to this one, which called those before. */
		if (outer && (knows_callers || !i) && witnesses(calls, outer, function))
			return i;
	}
	return 0;
}
