#include "profile/stacks.h"

#include "symbol/embedded.h"

#define MOST_UNWOUND_FRAMES 1024

static bool has_copied_stack(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_STACK_USER &&
	       attr->sample_type & PERF_SAMPLE_REGS_USER;
}

bool recording_needs_unwinding(const struct recording_header *header)
{
	vector_for_each(event, &header->events)
		if (has_copied_stack(&(*event)->attr))
			return true;
	return false;
}

static bool has_branch_stack(const struct sample *sample)
{
	return sample->branch_count &&
	       sample->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool sample_is_unwound(const struct sample *sample)
{
	return sample->registers && sample->stack_size && has_copied_stack(&sample->event->attr) &&
	       !has_branch_stack(sample);
}

static const struct mapping *find_user_mapping(const void *task, uint64_t address, uint64_t *start,
                                               uint64_t *end)
{
	return address_space_find_range(task_space(task, PERF_RECORD_MISC_USER), address, start,
	                                end);
}

/* The call chain up to user code, and the first `user_frames` of that. */
static struct pmukit_error *copy_inner_frames(const struct sample *sample, size_t user_frames,
                                              struct address_vector *words)
{
	size_t i = 0, size = immediate_frames(sample);

	words->count = 0;
	for (; i < size && sample->callchain[i] != (uint64_t)PERF_CONTEXT_USER; i++)
		TRY(vector_push(words, sample->callchain[i]));
	TRY(vector_push(words, (uint64_t)PERF_CONTEXT_USER));
	for (i++; user_frames && i < size; i++, user_frames--)
		TRY(vector_push(words, sample->callchain[i]));
	return NULL;
}

static struct pmukit_error *stack_from_branches(const struct sample *sample,
                                                struct address_vector *words)
{
	TRY(copy_inner_frames(sample, 1, words));
	if (*vector_last(words) == (uint64_t)PERF_CONTEXT_USER)
		TRY(vector_push(words, sample->cpumode == PERF_RECORD_MISC_USER
		                               ? sample->ip
		                               : sample->branches[1]));
	TRY(vector_push(words, CONTEXT_CALL_SITES));
	for (size_t i = 0; i < sample->branch_count; i++)
		TRY(vector_push(words, sample->branches[i * WORDS_PER_BRANCH]));
	return NULL;
}

static struct pmukit_error *stitch_deferred(struct deferred_chains *chains,
                                            const struct sample *sample,
                                            struct address_vector *words)
{
	const struct deferred_chain *user = deferred_chains_find(chains, sample);

	chains->missing += !user;
	TRY(copy_inner_frames(sample, 0, words));
	for (size_t i = 0; user && i < user->count; i++)
		TRY(vector_push(words, user->words[i]));
	return NULL;
}

struct pmukit_error *sample_stack(const struct analysis *analysis, const struct task_view *task,
                                  const struct sample *sample, struct address_vector *scratch,
                                  struct raw_stack *stack)
{
	bool whole = true, is_embedded;

	if (has_branch_stack(sample)) {
		TRY(stack_from_branches(sample, scratch));
	} else if (sample_is_unwound(sample)) {
		TRY(copy_inner_frames(sample, 0, scratch));
		TRY(embedded_unwind(analysis->symbols, sample, scratch, &whole, &is_embedded));
		if (!is_embedded)
			TRY(debug_unwind(analysis->debug, sample, find_user_mapping, task,
			                 MOST_UNWOUND_FRAMES, scratch, &whole));
	} else if (immediate_frames(sample) < sample->callchain_size) {
		TRY(stitch_deferred(analysis->deferred, sample, scratch));
	} else {
		*stack = (struct raw_stack){ sample->callchain, sample->callchain_size, false };
		return NULL;
	}
	*stack = (struct raw_stack){ scratch->items, scratch->count, !whole };
	return NULL;
}
