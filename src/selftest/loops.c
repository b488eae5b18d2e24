#include "selftest/loops.h"

#include <stdlib.h>
#include <time.h>

/* More than a page, since prefetchers stay within one. It also visits every set of a cache. */
#define LINE_STRIDE (4096 + 128)

/* Each addition waits for the last, so that skid in instructions is much the same as in cycles. */
#if defined(__x86_64__)
#define PLAIN_LOOP "lea 2f(%%rip), %2\n 1: dec %0\n .rept 6\n lea (%1,%1), %1\n .endr\n 2: jnz 1b"
#define FLUSH_LINE "clflush (%0)\n mfence"
#elif defined(__aarch64__)
#define PLAIN_LOOP "1: subs %0, %0, 1\n .rept 6\n add %1, %1, %1\n .endr\n b.ne 1b"
#define FLUSH_LINE "dc civac, %0\n dsb sy"
#elif defined(__powerpc64__)
#define PLAIN_LOOP "1: addic. %0, %0, -1\n .rept 6\n add %1, %1, %1\n .endr\n bne 1b"
#define FLUSH_LINE "dcbf 0, %0\n sync"
#elif defined(__s390x__)
#define PLAIN_LOOP "1:\n .rept 7\n agr %1, %1\n .endr\n brctg %0, 1b"
#elif defined(__riscv)
#define PLAIN_LOOP "1: addi %0, %0, -1\n .rept 6\n add %1, %1, %1\n .endr\n bnez %0, 1b"
#endif

#ifndef PLAIN_LOOP
#define PLAIN_LOOP ""
#endif
#ifndef FLUSH_LINE
#define FLUSH_LINE ""
#endif

static uint64_t next_random(uint64_t state)
{
	return state * UINT64_C(6364136223846793005) + 1;
}

/* Line LOOP_STEPS is the baseline's. */
static void **line_at(const struct loops *loops, size_t index)
{
	return (void **)(loops->lines + index * LINE_STRIDE);
}

struct pmukit_error *loops_create(struct loops *loops)
{
	TRY_ALLOC(loops->lines = aligned_alloc(128, (size_t)(LOOP_STEPS + 1) * LINE_STRIDE));
	loops->random = (uint64_t)time(NULL);
	for (size_t i = 0; i <= LOOP_STEPS; i++)
		*line_at(loops, i) = line_at(loops, i);
	/* Sattolo's shuffle leaves one cycle through all the lines. */
	for (size_t i = LOOP_STEPS - 1; i; i--) {
		loops->random = next_random(loops->random);

		void **other = line_at(loops, (loops->random >> 32) % i), *next = *other;

		*other = *line_at(loops, i);
		*line_at(loops, i) = next;
	}
	return NULL;
}

void loops_free(struct loops *loops)
{
	free(loops->lines);
}

bool loop_exists(enum loop_kind kind)
{
	return *(kind == LOOP_COLD_LOADS ? FLUSH_LINE : PLAIN_LOOP);
}

__attribute__((noinline)) uintptr_t plain_loop(unsigned long steps)
{
	uintptr_t sum = 1, branch = 0;

	__asm__ volatile(PLAIN_LOOP : "+r"(steps), "+r"(sum), "+r"(branch) : : "cc");
	return branch;
}

/* The sequence goes on from run to run: a predictor can learn thousands of outcomes. */
static __attribute__((noinline)) void branch_at_random(struct loops *loops, uint64_t mask)
{
	uint64_t state = loops->random;

	/* The compiler must not make a loop of its own for the baseline. */
	__asm__("" : "+r"(mask));
	for (int i = 0; i < LOOP_STEPS; i++) {
		state = next_random(state);
		if (state & mask)
			__asm__ volatile("nop");
	}
	loops->random = state;
}

static __attribute__((noinline, no_sanitize("address"))) void follow_lines(void *volatile *line)
{
	for (int i = 0; i < LOOP_STEPS; i++)
		line = *line;
}

void loop_prepare(struct loops *loops, enum loop_kind kind)
{
	for (size_t i = 0; kind == LOOP_COLD_LOADS && i < LOOP_STEPS; i++)
		__asm__ volatile(FLUSH_LINE : : "r"(line_at(loops, i)) : "memory");
}

void loop_run(struct loops *loops, enum loop_kind kind, bool is_baseline)
{
	if (kind == LOOP_PLAIN)
		plain_loop(1 + !is_baseline * LOOP_STEPS);
	else if (kind == LOOP_RANDOM_BRANCH)
		branch_at_random(loops, (uint64_t)!is_baseline << 63);
	else
		follow_lines(line_at(loops, (size_t)is_baseline * LOOP_STEPS));
}
