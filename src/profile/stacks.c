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
		if (has_copied_stack(&(*event)->attr) &&
		    !((*event)->attr.type == PERF_TYPE_SOFTWARE &&
		      (*event)->attr.config == PERF_COUNT_SW_DUMMY))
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

/* A sample may have a walk by frame pointers too, which goes on where a short copy of the stack
 * ends. */
static struct pmukit_error *continue_by_chain(const struct sample *sample,
                                              const struct task_view *task,
                                              struct address_vector *words, bool *whole)
{
	size_t size = immediate_frames(sample), user = 0;

	while (user < size && sample->callchain[user] != (uint64_t)PERF_CONTEXT_USER)
		user++;

	/* In both, the mark is followed by the interrupted address, and that by the callers. */
	size_t next = user + 2, unwound = next;

	if (next >= size || words->count < next ||
	    !task_find(task, PERF_RECORD_MISC_USER, sample->callchain[next]))
		return NULL;
	while (unwound < words->count && words->items[unwound] != sample->callchain[next])
		unwound++;
	for (; unwound < words->count; unwound++)
		next += next < size && words->items[unwound] == sample->callchain[next];
	for (*whole = true; next < size; next++)
		TRY(vector_push(words, sample->callchain[next]));
	return NULL;
}

/* With --off-cpu, other events of such a recording are unwound as well. */
static bool walks_frame_pointers(const struct recording_header *header)
{
	const struct perf_event_attr *attr = &header->events.items[0]->attr;

	return attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_user &&
	       !has_copied_stack(attr);
}

static bool is_in_glibc(const struct task_view *task, uint64_t address)
{
	const struct mapping *mapping = task_find(task, PERF_RECORD_MISC_USER, address);

	return mapping && !strcmp(mapping->binary->name, "libc.so.6");
}

/*
 * In a glibc without frame pointers, a walk by them ends at the caller of main() or of a thread's
 * function. A sample that is also unwound gets that root too, so that a thread has one call tree.
 */
static void end_as_chains_do(const struct sample *sample, const struct task_view *task,
                             struct address_vector *words)
{
	if (words->count < 4)
		return;

	/* Past clone(), or past _start and __libc_start_main(). */
	size_t kept = words->count - (is_in_glibc(task, *vector_last(words)) ? 1 : 2);

	if (!is_in_glibc(task, words->items[kept]) || !is_in_glibc(task, words->items[kept - 1]))
		return;
	for (size_t i = 0; i < immediate_frames(sample); i++)
		if (sample->callchain[i] == words->items[kept])
			return;
	words->count = kept;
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
		if (!is_embedded && !whole)
			TRY(continue_by_chain(sample, task, scratch, &whole));
		else if (!is_embedded && walks_frame_pointers(analysis->header))
			end_as_chains_do(sample, task, scratch);
	} else if (immediate_frames(sample) < sample->callchain_size) {
		TRY(stitch_deferred(analysis->deferred, sample, scratch));
	} else {
		*stack = (struct raw_stack){ sample->callchain, sample->callchain_size, false };
		return NULL;
	}
	*stack = (struct raw_stack){ scratch->items, scratch->count, !whole };
	return NULL;
}
