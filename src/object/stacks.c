/*
 * Stacks. A thread's is an anonymous mapping like any other, which also holds its thread-local
 * variables and may merge with its neighbours. So only what samples have shown counts as stack.
 */
#include "object/state.h"
#include "symbol/unwind_abi.h"

/* The kernel places no mapping this close below the main stack. */
#define MAIN_STACK_GAP (UINT64_C(128) << 20)
/* Stack pointers further apart than a default stack's size may be on different stacks. */
#define LARGEST_SPAN (UINT64_C(8) << 20)
#define LARGEST_FRAME (UINT64_C(64) << 10)
#define LARGEST_RED_ZONE 512

struct stack_span {
	uint64_t low, high; /* Both included. */
	int32_t tid;
};

static void widen(struct stack_span *span, int32_t tid, uint64_t address)
{
	uint64_t low = MIN(span->low, address), high = MAX(span->high, address);

	if (span->tid == tid && span->high && high - low <= LARGEST_SPAN)
		*span = (struct stack_span){ low, high, tid };
	else
		*span = (struct stack_span){ address, address, tid };
}

/* Optimised code keeps any pointer in the frame pointer's register, so it must be near too. */
static bool is_in_frame(const struct unwind_abi *abi, const struct recovered_access *access,
                        uint64_t stack_pointer)
{
	if (access->base_register < 0 ||
	    access->address - (stack_pointer - LARGEST_RED_ZONE) > LARGEST_SPAN)
		return false;

	uint8_t base = unwind_abi_register(abi, (uint64_t)access->base_register);

	return base == abi->stack_pointer ||
	       (base == abi->chain.frame_pointer && access->displacement < 0 &&
	        access->address < stack_pointer + LARGEST_FRAME);
}

static struct pmukit_error *find_by_stack_pointer(struct object_store *store,
                                                  const struct mapping *mapping,
                                                  const struct object_query *query,
                                                  struct data_place *place)
{
	const struct task_view *task = query->task;
	const struct unwind_abi *abi =
		unwind_abi_find(store->analysis->header->arch,
	                        query->sample->register_abi == PERF_SAMPLE_REGS_ABI_32);
	/* With no mapping to tell stacks apart, each thread knows only its own. */
	uint64_t key[] = { (uintptr_t)mapping, (uint64_t)(mapping ? task->pid : task->tid) };
	uint64_t address = query->access->address, stack_pointer;
	struct stack_span *span;

	if (!abi || !sample_register(query->sample, abi->stack_pointer, &stack_pointer))
		return NULL;
	TRY(memo_find(store, &store->stacks, key, sizeof(key), sizeof(*span), (void **)&span));
	if (!mapping || (stack_pointer >= mapping->start && stack_pointer < mapping->end)) {
		widen(span, task->tid, stack_pointer);
		if (is_in_frame(abi, query->access, stack_pointer))
			widen(span, task->tid, address);
	}
	if (span->high && address >= span->low && address <= span->high)
		place->object = !mapping && task->tid == task->pid ? store->main_stack
		                                                   : store->thread_stack;
	return NULL;
}

struct pmukit_error *find_stack(struct object_store *store, const struct address_region *region,
                                const struct object_query *query, struct data_place *place)
{
	const struct mapping *mapping = region->mapping;

	if (region->object == store->main_stack ||
	    (region->stack_above &&
	     region->stack_above->end - query->access->address <= MAIN_STACK_GAP)) {
		place->object = store->main_stack;
		return NULL;
	}
	if (!query->sample->registers || (mapping && region->object != store->anonymous))
		return NULL;
	return find_by_stack_pointer(store, mapping, query, place);
}
