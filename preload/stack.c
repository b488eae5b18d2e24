/* Unwinding with a cache of rules, so that a frame costs two loads and needs no frame pointer. */
#include "stack.h"
#include "base/macros.h"
#include "frame_rule.h"
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define WORD sizeof(uintptr_t)
#define SMALLEST_PAGE ((uintptr_t)4096)
/* A stack that lies further from the known one is another, such as a coroutine's. */
#define WIDEST_GAP (64 * SMALLEST_PAGE)

/*
 * A cached rule is one word, so threads need no lock:
 *
 *	63 ....... 17   16 ............ 13   12          11 .......... 0
 *	return address  saved frame pointer  uses it     frame size
 *
 * Both distances are in words. A frame size of 0 ends the walk.
 */
#define USES_FRAME_POINTER BIT(12)
#define SAVED_SHIFT 13
#define ADDRESS_SHIFT 17
#define RULE_BITS 15
#define MOST_PROBES 8

#define SET_BITS 7
#define SET_SIZE 4
/* A thread that walks less often than this is not worth the pages. */
#define WALKS_BEFORE_REMEMBERING 256

/* Walking waits for each frame in turn, but a remembered stack's frames are checked all at once. */
struct known_stack {
	struct call_stack stack;
	struct known_stack *next; /* That followed it last time: a server repeats itself. */
};

struct stack_set {
	struct known_stack stacks[SET_SIZE];
};

static __thread struct stack_set *remembered;
static __thread struct known_stack *latest;
static __thread uint32_t walks;
static uint64_t rules[BIT(RULE_BITS) + MOST_PROBES];
/* Pages of the stack that could be read. */
static __thread uintptr_t readable_start, readable_end;

void stack_forget(void)
{
	array_for_each(rule, rules)
		if (__atomic_load_n(rule, __ATOMIC_RELAXED))
			__atomic_store_n(rule, 0, __ATOMIC_RELAXED);
}

__attribute__((noinline)) static uint64_t find_rule(uint64_t address, uint64_t *slot)
{
	uint64_t packed = 0;
	struct frame_rule rule;

	if (address >> (64 - ADDRESS_SHIFT))
		return 0;
	for (unsigned probe = 0;; probe++, slot++) {
		packed = __atomic_load_n(slot, __ATOMIC_RELAXED);
		if (packed >> ADDRESS_SHIFT == address)
			return packed;
		if (!packed || probe == MOST_PROBES)
			break;
	}
	packed = address << ADDRESS_SHIFT;
	if (frame_rule_find(address, &rule) && rule.frame_size % WORD == 0 &&
	    rule.frame_size / WORD < USES_FRAME_POINTER &&
	    rule.saved_frame_pointer / WORD < BIT(ADDRESS_SHIFT - SAVED_SHIFT))
		packed |= rule.saved_frame_pointer / WORD << SAVED_SHIFT |
		          rule.uses_frame_pointer * USES_FRAME_POINTER | rule.frame_size / WORD;
	__atomic_store_n(slot, packed, __ATOMIC_RELAXED);
	return packed;
}

/* The kernel reads the signal set before it finds that there is no such way to change the mask. */
static bool is_readable(uintptr_t page)
{
	int saved_errno = errno;
	bool can_read = syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) < 0 &&
	                errno == EINVAL;

	errno = saved_errno;
	return can_read;
}

/* Hand-written code and the bottom of a coroutine's stack have wrong rules, and must not crash. */
__attribute__((noinline)) static bool can_read(uintptr_t start, uintptr_t end)
{
	uintptr_t page = start & -SMALLEST_PAGE;

	if (page + WIDEST_GAP < readable_start || page > readable_end + WIDEST_GAP)
		readable_start = readable_end = page;
	while (readable_start > page && is_readable(readable_start - SMALLEST_PAGE))
		readable_start -= SMALLEST_PAGE;
	while (readable_end < end && end - page < WIDEST_GAP && is_readable(readable_end))
		readable_end += SMALLEST_PAGE;
	if (readable_start <= start && end <= readable_end)
		return true;
	readable_start = readable_end = 0;
	return false;
}

void stack_walk(struct caller caller, struct call_stack *stack)
{
	uint64_t *frames = stack->frames;
	uint64_t address = caller.address;
	uintptr_t top = caller.stack_pointer, frame_pointer = caller.frame_pointer;
	uintptr_t limit = top >= readable_start ? readable_end : 0;
	size_t count = 0;

	for (frames[count++] = address; top && count < SPOOL_MOST_FRAMES;
	     frames[count++] = address) {
		uint64_t *slot = &rules[address % BIT(RULE_BITS)];
		uint64_t rule = __atomic_load_n(slot, __ATOMIC_RELAXED);

		if (rule >> ADDRESS_SHIFT != address)
			rule = find_rule(address, slot);

		uintptr_t size = rule % USES_FRAME_POINTER * WORD;
		uintptr_t saved = rule % BIT(ADDRESS_SHIFT) / BIT(SAVED_SHIFT) * WORD;
		uintptr_t next = (rule & USES_FRAME_POINTER ? frame_pointer : top) + size;

		if (!size || next < top + MAX(saved, WORD))
			break;
		if (next > limit) {
			if (!can_read(top, next))
				break;
			limit = readable_end;
		}
		if (saved)
			frame_pointer = *(const uintptr_t *)(next - saved);
		address = *(const uintptr_t *)(next - WORD);
		top = next;
		stack->offsets[count] = (next - caller.stack_pointer) / WORD - 1;
		if (!address || next - caller.stack_pointer > UINT16_MAX * WORD)
			break;
	}
	stack->stack_pointer = caller.stack_pointer;
	stack->count = count;
	stack->hash = 0;
	for (size_t i = 0; i < count; i++)
		stack->hash =
			((stack->hash << 31 | stack->hash >> 33) ^ frames[i]) * HASH_MULTIPLIER;
}

static struct known_stack *set_of(uintptr_t address, uintptr_t stack_pointer)
{
	return remembered[(address ^ stack_pointer << 16) * HASH_MULTIPLIER >> (64 - SET_BITS)]
	        .stacks;
}

/* It stops at the first frame that differs, so it reads only what a walk would. */
__attribute__((always_inline)) static inline bool is_on(const struct call_stack *stack,
                                                        uintptr_t address, uintptr_t stack_pointer)
{
	if (stack->stack_pointer != stack_pointer || stack->frames[0] != address)
		return false;
#pragma GCC unroll 24
	for (uint32_t i = 1; i < SPOOL_MOST_FRAMES; i++) {
		if (i == stack->count)
			break;
		if (((const uintptr_t *)stack_pointer)[stack->offsets[i]] != stack->frames[i])
			return false;
	}
	return true;
}

uint64_t stack_recall(uintptr_t address, uintptr_t stack_pointer)
{
	struct known_stack *found = latest ? latest->next : NULL;

	if (!found || !is_on(&found->stack, address, stack_pointer)) {
		if (!remembered)
			return 0;

		struct known_stack *set = set_of(address, stack_pointer);

		for (found = set; !is_on(&found->stack, address, stack_pointer);)
			if (++found == set + SET_SIZE)
				return 0;
		if (latest)
			latest->next = found;
	}
	latest = found;
	return found->stack.hash;
}

void stack_remember(struct caller caller, const struct call_stack *stack)
{
	if (++walks == WALKS_BEFORE_REMEMBERING && !remembered) {
		int saved_errno = errno;
		void *pages = mmap(NULL, sizeof(*remembered) << SET_BITS, PROT_READ | PROT_WRITE,
		                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		remembered = pages == MAP_FAILED ? NULL : pages;
		errno = saved_errno;
	}
	if (remembered)
		set_of(caller.address,
		       caller.stack_pointer)[(walks * HASH_MULTIPLIER >> 32) % SET_SIZE]
			.stack = *stack;
}

void stack_end_thread(void)
{
	latest = NULL;
	if (remembered)
		munmap(TAKE(remembered), sizeof(*remembered) << SET_BITS);
}
