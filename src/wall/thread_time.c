#include "wall/thread_time.h"

#include "base/clock.h"

#define SHORTEST_WAIT_BITS 10

static const struct seen_stack *nearest_wait(const struct thread_time *thread, ptrdiff_t length,
                                             ptrdiff_t reach)
{
	for (ptrdiff_t distance = 0; distance <= reach; distance++) {
		for (ptrdiff_t at = length - distance; at <= length + distance;
		     at += MAX(2 * distance, 1))
			if (at >= 0 && at < WAIT_LENGTHS && thread->waits[at].stack.is_known)
				return &thread->waits[at].stack;
	}
	return NULL;
}

static struct pmukit_error *add_weight(struct timekeeper *keeper, const struct thread_time *thread,
                                       const struct time_account *account,
                                       const struct seen_stack *stack, enum thread_state state)
{
	struct sample_context context = { .comm = thread->comm,
		                          .cgroup = thread->cgroup,
		                          .time = account->slice,
		                          .pid = thread->pid,
		                          .tid = thread->tid,
		                          .cpu = NO_ID,
		                          .state = state,
		                          .waker_tid = NO_ID };
	/* A long wait is measured, so it must not look as uncertain as a single sample. */
	struct weight weight = { state == THREAD_RUNNING
		                         ? 1
		                         : MAX(account->nanoseconds / MILLISECOND, 1),
		                 account->nanoseconds };

	if (keeper->by_waker && account->waker.comm && state > THREAD_RUNNABLE) {
		context.waker = account->waker.comm;
		context.waker_stack = account->waker.stack;
		context.waker_tid = account->waker.tid;
	}
	return tally_add_weight(keeper->tally, &context,
	                        stack && stack->is_known ? &stack->key : NULL, weight);
}

static bool is_wait(const struct thread_time *thread, const struct time_account *account)
{
	return account != &thread->running && account != &thread->runnable;
}

/* With the account's own stack, or else the best that the thread has. */
static struct pmukit_error *charge(struct timekeeper *keeper, struct thread_time *thread,
                                   struct time_account *account)
{
	const struct seen_stack *stack = account->stack.is_known ? &account->stack : NULL;
	enum thread_state state = account == &thread->running ? THREAD_RUNNING : THREAD_RUNNABLE;

	if (!account->nanoseconds)
		return NULL;
	if (is_wait(thread, account)) {
		stack = nearest_wait(thread, account - thread->waits, WAIT_LENGTHS);
		state = stack ? stack->state : THREAD_OTHER;
	} else if (!stack && thread->running.stack.is_known) {
		stack = &thread->running.stack;
	} else if (!stack) {
		stack = thread->runnable.stack.is_known ? &thread->runnable.stack
		                                        : nearest_wait(thread, 0, WAIT_LENGTHS);
	}
	if (state != THREAD_RUNNING && !stack)
		keeper->without_stack += account->nanoseconds;
	TRY(add_weight(keeper, thread, account, stack, state));
	account->nanoseconds = 0;
	return NULL;
}

/* With no cause, the first slices of a recording would stand out from all the rest. */
static struct pmukit_error *end_slice(struct timekeeper *keeper, struct thread_time *thread,
                                      struct time_account *account)
{
	if (!account->nanoseconds || !is_wait(thread, account) ||
	    nearest_wait(thread, 0, WAIT_LENGTHS))
		return charge(keeper, thread, account);
	TRY(vector_push(&thread->early_waits, *account));
	account->nanoseconds = 0;
	return NULL;
}

static struct pmukit_error *charge_early_waits(struct timekeeper *keeper,
                                               struct thread_time *thread)
{
	vector_for_each(account, &thread->early_waits) {
		const struct seen_stack *stack = nearest_wait(thread, 0, WAIT_LENGTHS);

		keeper->without_stack += stack ? 0 : account->nanoseconds;
		TRY(add_weight(keeper, thread, account, stack,
		               stack ? stack->state : THREAD_OTHER));
	}
	thread->early_waits.count = 0;
	return NULL;
}

static struct pmukit_error *add_slices(struct timekeeper *keeper, struct thread_time *thread,
                                       struct time_account *account, uint64_t from, uint64_t until)
{
	uint64_t step = keeper->tally->options->time_step;

	while (from < until) {
		uint64_t slice = step ? from - from % step : 0;
		uint64_t length = step ? MIN(until - from, step - from % step) : until - from;

		if (account->slice != slice)
			TRY(end_slice(keeper, thread, account));
		account->slice = slice;
		account->nanoseconds += length;
		thread->life += length;
		from += length;
	}
	return NULL;
}

/* Returns in `*kept` how much of the span is within the filter's times. */
static struct pmukit_error *add_span(struct timekeeper *keeper, struct thread_time *thread,
                                     struct time_account *account, uint64_t from, uint64_t until,
                                     uint64_t *kept)
{
	const struct time_ranges *ranges = &keeper->tally->filter->times;
	uint64_t life = thread->life;

	*kept = 0;
	if (keeper->is_paused)
		return NULL;
	if (!ranges->count)
		TRY(add_slices(keeper, thread, account, from, until));
	vector_for_each(range, ranges)
		TRY(add_slices(keeper, thread, account, MAX(from, range->from),
		               range->until < until ? range->until + 1 : until));
	*kept = thread->life - life;
	return NULL;
}

/* Wakers' stacks are thinned too: the same wait was most likely ended as it was the last time. */
static struct pmukit_error *complete_waker(struct timekeeper *keeper, const struct count_key *woken,
                                           struct waker *waker)
{
	uint64_t key[] = { woken->address,
		           (uint64_t)woken->region << 32 | woken->chains[CHAIN_USER],
		           (uintptr_t)waker->comm };
	uint64_t *latest;

	TRY(word_table_value(&keeper->waker_stacks, key, ARRAY_SIZE(key), 1, &latest));
	waker->stack = waker->stack ?: (const char *)(uintptr_t)*latest;
	*latest = (uintptr_t)waker->stack;
	return NULL;
}

static struct pmukit_error *end_wait(struct timekeeper *keeper, struct thread_time *thread,
                                     uint64_t time)
{
	uint64_t microseconds = (time - thread->since) >> SHORTEST_WAIT_BITS, kept;
	ptrdiff_t length =
		MIN(microseconds ? 64 - __builtin_clzll(microseconds) : 0, WAIT_LENGTHS - 1);
	struct time_account *account = &thread->waits[length];
	bool is_own = thread->seen.is_known;

	if (is_own)
		account->stack = thread->seen;

	const struct seen_stack *stack = nearest_wait(thread, length, 1);

	if (stack && keeper->by_waker && thread->waker.comm)
		TRY(complete_waker(keeper, &stack->key, &thread->waker));
	account->waker = thread->waker;
	TRY(add_span(keeper, thread, account, thread->since, time, &kept));
	keeper->off_cpu += kept;
	keeper->borrowed += is_own ? 0 : kept;
	keeper->from_proc += is_own && thread->seen.is_from_proc ? kept : 0;
	if (!stack)
		return NULL;
	/* It is still there while it waits for a CPU. */
	thread->seen = *stack;
	return charge_early_waits(keeper, thread) ?: charge(keeper, thread, account);
}

static struct pmukit_error *end_delay(struct timekeeper *keeper, struct thread_time *thread,
                                      uint64_t time)
{
	struct time_account *account = &thread->runnable;
	uint64_t kept;

	account->stack = thread->seen.is_known        ? thread->seen
	                 : thread->preempted.is_known ? thread->preempted
	                                              : thread->running.stack;
	TRY(add_span(keeper, thread, account, thread->since, time, &kept));
	keeper->off_cpu += kept;
	if (kept)
		TRY(vector_push(&thread->delays, kept));
	return account->stack.is_known ? charge(keeper, thread, account) : NULL;
}

struct pmukit_error *thread_time_change(struct timekeeper *keeper, struct thread_time *thread,
                                        enum thread_state state, uint64_t time)
{
	uint64_t kept;

	time = MAX(time, MAX(thread->since, thread->woken));
	if (thread->woken) {
		TRY(end_wait(keeper, thread, MAX(thread->woken, thread->since)));
		thread->since = MAX(thread->woken, thread->since);
		thread->state = THREAD_RUNNABLE;
		thread->woken = 0;
	}
	if (thread->state == THREAD_RUNNING) {
		TRY(add_span(keeper, thread, &thread->running, thread->since, time, &kept));
		thread->time_running += kept;
	} else {
		TRY((thread->state == THREAD_RUNNABLE ? end_delay : end_wait)(keeper, thread,
		                                                              time));
	}
	if (state == THREAD_RUNNABLE && thread->state == THREAD_RUNNING && thread->seen.is_known)
		thread->preempted = thread->seen;
	if (state == THREAD_RUNNING && thread->state != THREAD_RUNNING)
		thread->seen.is_known = false;
	thread->waker = (struct waker){ 0 };
	thread->state = state;
	thread->since = time;
	return NULL;
}

struct pmukit_error *thread_time_sample(struct timekeeper *keeper, struct thread_time *thread,
                                        const struct count_key *stack, uint64_t time)
{
	TRY(thread_time_change(keeper, thread, THREAD_RUNNING, time));
	thread->running.stack = (struct seen_stack){ .key = *stack, .is_known = true };
	return charge(keeper, thread, &thread->running);
}

struct pmukit_error *thread_time_settle(struct timekeeper *keeper, struct thread_time *thread,
                                        uint64_t time)
{
	TRY(thread_time_change(keeper, thread, thread->state, time));
	TRY(charge(keeper, thread, &thread->running));
	TRY(charge(keeper, thread, &thread->runnable));
	TRY(charge_early_waits(keeper, thread));
	array_for_each(account, thread->waits)
		TRY(charge(keeper, thread, account));
	thread->running = thread->runnable = (struct time_account){ 0 };
	thread->preempted.is_known = false;
	memset(thread->waits, 0, sizeof(thread->waits));
	return NULL;
}

struct pmukit_error *thread_time_add(struct timekeeper *keeper, struct thread_time *thread,
                                     const struct seen_stack *stack, uint64_t time,
                                     uint64_t nanoseconds)
{
	uint64_t step = keeper->tally->options->time_step;
	struct time_account account = { .slice = step ? time - time % step : 0,
		                        .nanoseconds = nanoseconds };

	thread->life += nanoseconds;
	thread->time_running += stack->state == THREAD_RUNNING ? nanoseconds : 0;
	return add_weight(keeper, thread, &account, stack, stack->state);
}
