#include "wall/wait_stack.h"

#include "base/scan.h"
#include "profile/stacks.h"

#define FRAMES_THAT_NAME_A_LOCK 6
#define MOST_WAKER_FRAMES 12
#define UNASKED UINT8_MAX

void wait_stacks_free(struct wait_stacks *stacks)
{
	vector_free(&stacks->frame_causes);
	intern_table_free(&stacks->texts);
	vector_free(&stacks->unwound);
	text_free(&stacks->scratch);
}

/* A whole word: WaitOnLock has "lock", but ReadBlock and clock_nanosleep do not. */
static bool has_word(const char *function, const char *word)
{
	for (const char *at = function; (at = strcasestr(at, word)); at++) {
		char next = at[strlen(word)];
		bool starts = at == function || !ascii_is_letter(at[-1]) || *at != *word;

		if (starts && !(next >= 'a' && next <= 'z'))
			return true;
	}
	return false;
}

static bool names_a_lock(const char *function)
{
	return has_word(function, "lock") &&
	       (has_word(function, "wait") || has_word(function, "acquire"));
}

static struct pmukit_error *find_frame(struct wait_stacks *stacks, const struct task_view *task,
                                       const struct stack_walk *walk, uint32_t *id)
{
	struct code_map *code = &stacks->tally->code;

	return frame_of(code->frames, code->symbols, task, walk->cpumode,
	                walk->address - walk->is_return, id);
}

/* A user's function gives THREAD_LOCK or THREAD_OTHER. */
static struct pmukit_error *cause_of_frame(struct wait_stacks *stacks, const struct task_view *task,
                                           const struct stack_walk *walk, enum thread_state *cause)
{
	uint32_t id;

	TRY(find_frame(stacks, task, walk, &id));
	while (stacks->frame_causes.count <= id)
		TRY(vector_push(&stacks->frame_causes, UNASKED));

	const struct symbol *symbol = stacks->tally->code.frames->frames.items[id].location.symbol;
	uint8_t *known = &stacks->frame_causes.items[id];

	if (*known == UNASKED && walk->cpumode == PERF_RECORD_MISC_KERNEL)
		*known = symbol ? thread_state_in_kernel(symbol->raw_name) : THREAD_OTHER;
	else if (*known == UNASKED)
		*known = symbol && names_a_lock(symbol->raw_name) ? THREAD_LOCK : THREAD_OTHER;
	*cause = *known;
	return NULL;
}

/* Leaves the walk at the first frame of user code, if there is one. */
static struct pmukit_error *walk_kernel(struct wait_stacks *stacks, const struct task_view *task,
                                        struct stack_walk *walk, enum thread_state *cause,
                                        bool *has_user_frame)
{
	enum thread_state here;

	while ((*has_user_frame = stack_walk_next(walk)) &&
	       walk->cpumode != PERF_RECORD_MISC_USER) {
		TRY(cause_of_frame(stacks, task, walk, &here));
		/* A fault is what the program sees, whatever that waits for in its turn. */
		if (*cause == THREAD_OTHER || here == THREAD_PAGE_FAULT)
			*cause = here;
	}
	return NULL;
}

/* Some programs, PostgreSQL among them, build their own locks on poll(). */
static struct pmukit_error *find_own_lock(struct wait_stacks *stacks, const struct task_view *task,
                                          struct stack_walk walk, enum thread_state *cause)
{
	enum thread_state here;

	for (int i = 0;
	     i < FRAMES_THAT_NAME_A_LOCK && *cause == THREAD_POLL && stack_walk_next(&walk); i++) {
		TRY(cause_of_frame(stacks, task, &walk, &here));
		*cause = here == THREAD_LOCK ? here : *cause;
	}
	return NULL;
}

struct pmukit_error *wait_stack_read(struct wait_stacks *stacks, const struct sample *sample,
                                     const struct task_view *task, enum thread_state cause,
                                     struct seen_stack *seen)
{
	struct stack_walk walk = { .cpumode = sample->cpumode };
	struct sample place = *sample;
	bool has_user_frame;

	TRY(sample_stack(stacks->tally->analysis, task, sample, &stacks->unwound, &walk.stack));

	struct raw_stack stack = walk.stack;

	TRY(walk_kernel(stacks, task, &walk, &cause, &has_user_frame));
	if (has_user_frame) {
		place.ip = walk.address;
		place.cpumode = walk.cpumode;
		stack.words += walk.next - 1;
		stack.count -= walk.next - 1;
		TRY(find_own_lock(stacks, task, walk, &cause));
	}
	*seen = (struct seen_stack){ .state = cause == THREAD_POLL ? THREAD_NETWORK : cause,
		                     .is_known = true };
	return tally_key_of(stacks->tally, &place, task, stack, &seen->key);
}

struct pmukit_error *waker_stack_read(struct wait_stacks *stacks, const struct sample *sample,
                                      const struct task_view *task, const char **text)
{
	const struct code_map *code = &stacks->tally->code;
	struct stack_walk walk = { .cpumode = sample->cpumode };
	struct text *names = &stacks->scratch;
	uint32_t id;

	TRY(sample_stack(stacks->tally->analysis, task, sample, &stacks->unwound, &walk.stack));
	text_truncate(names, 0);
	for (int shown = 0; shown < MOST_WAKER_FRAMES && stack_walk_next(&walk);) {
		if (walk.cpumode != PERF_RECORD_MISC_USER ||
		    !task_find(task, walk.cpumode, walk.address))
			continue;
		TRY(find_frame(stacks, task, &walk, &id));

		const struct frame *frame = &code->frames->frames.items[id];

		if (!frame->binary)
			continue;
		text_separate(names, " < ");
		if (frame->location.symbol && !frame->location.symbol->is_unnamed)
			text_add(names, symbol_name(code->symbols, frame->location.symbol));
		else
			text_printf(names, "[%s]", frame->binary->name);
		shown++;
	}
	TRY(text_check(names));
	*text = NULL;
	if (!names->length)
		return NULL;
	TRY(intern_add(&stacks->texts, names->data, names->length, &id));
	*text = stacks->texts.keys.items[id].bytes;
	return NULL;
}
