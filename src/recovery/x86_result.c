#include "recovery/x86_result.h"

#include "base/intern.h"

#define MOST_STATES 4096
#define LARGEST_FOLLOWED_CALLEE 256
#define MOST_SLOTS 4
#define ARGUMENT_RUN 8
#define PROLOGUE_STEPS 4
#define ARGUMENTS (BIT(X86_RDI) | BIT(X86_RSI) | BIT(X86_RDX) | BIT(X86_RCX) | BITS(8, 9))
#define CALLER_SAVED (ARGUMENTS | BIT(X86_RAX) | BITS(10, 11))

/* What a register or a stack slot has of the pointer. */
enum {
	HELD = 1,
	ADVANCED = 2,
	/* It came back from a function that was given it, which may return it as memset does. */
	DOUBTFUL = 4,
};

/* It has no padding, since its bytes are a key. */
struct flow_state {
	uint32_t step, was_passed;
	uint8_t registers[X86_REGISTERS];
	struct stack_slot {
		int32_t displacement;
		uint16_t base, holds;
	} slots[MOST_SLOTS];
};

struct result_flow {
	const struct x86_function *function;
	const struct x86_image *image; /* NULL in a callee, whose own callees are not followed. */
	bool has_frame_pointer;
	struct intern_table states; /* Those that were met, which is also the queue. */
	struct call_result *result;
};

static void result_flow_free(struct result_flow *flow)
{
	intern_table_free(&flow->states);
}

static uint8_t held_in(const struct flow_state *state, int8_t number)
{
	return number == X86_NONE ? 0 : state->registers[number];
}

static uint8_t held_by(const struct flow_state *state, const struct x86_source *source)
{
	return source->kind == X86_REGISTER && source->bits == 64 ? state->registers[source->number]
	                                                          : 0;
}

static bool is_on_stack(const struct result_flow *flow, const struct x86_address *address)
{
	return address->base == X86_RSP || (address->base == X86_RBP && flow->has_frame_pointer);
}

/* The slot at the address, else an empty one, else the last. */
static struct stack_slot *find_slot(struct flow_state *state, const struct x86_address *address)
{
	struct stack_slot *slot = &state->slots[MOST_SLOTS - 1];

	array_for_each(other, state->slots) {
		if (other->holds && other->base == address->base &&
		    other->displacement == address->displacement)
			return other;
		slot = other->holds ? slot : other;
	}
	return slot;
}

static void set_slot(struct flow_state *state, const struct x86_address *address, uint8_t holds)
{
	struct stack_slot *slot = find_slot(state, address);

	*slot = holds ? (struct stack_slot){ (int32_t)address->displacement,
		                             (uint16_t)address->base, holds }
	              : (struct stack_slot){ 0 };
}

/* Returns what a load gives. */
static uint8_t run_access(struct result_flow *flow, struct flow_state *state,
                          const struct x86_instruction *instruction)
{
	const struct x86_access *access = &instruction->access;
	const struct x86_address *address = &access->address;
	uint8_t through = held_in(state, address->base) | held_in(state, address->index);
	uint8_t stored = held_in(state, instruction->copied);

	/* A copy that writes no register or memory goes to a vector, on its way to being stored. */
	if (access->kind == X86_NO_ACCESS) {
		flow->result->is_kept |= stored && !(stored & DOUBTFUL) && !instruction->written;
		return 0;
	}
	if (is_on_stack(flow, address)) {
		const struct stack_slot *slot = find_slot(state, address);

		if (access->writes)
			set_slot(state, address, stored);
		return slot->base == address->base && slot->displacement == address->displacement &&
		                       access->size == 8
		               ? slot->holds
		               : 0;
	}
	if (through && !(through & DOUBTFUL))
		flow->result->is_used |= !access->is_repeated;
	else
		flow->result->is_kept |= access->writes && stored && !(stored & DOUBTFUL);
	return 0;
}

static void run_instruction(struct result_flow *flow, struct flow_state *state,
                            const struct x86_instruction *instruction)
{
	const struct x86_effect *effect = &instruction->effect;
	const struct x86_address *address = &instruction->access.address;
	uint8_t loaded = run_access(flow, state, instruction), value = 0;

	if (effect->operation == X86_MOVE)
		value = loaded | held_by(state, &effect->right);
	else if (effect->operation == X86_LOAD_ADDRESS)
		value = held_in(state, address->base) | held_in(state, address->index);
	else if (effect->operation == X86_ADD || effect->operation == X86_AND)
		value = loaded | held_by(state, &effect->left) | held_by(state, &effect->right);
	if (value && effect->operation != X86_MOVE)
		value |= ADVANCED;
	for (unsigned lost = instruction->written; lost; lost &= lost - 1) {
		uint8_t *target = &state->registers[__builtin_ctz(lost)];

		if (effect->operation != X86_OPAQUE)
			*target = effect->bits == 64 && target == &state->registers[effect->target]
			                  ? value
			                  : 0;
		else /* After a conditional move, it may be either. */
			*target = instruction->copied == X86_NONE
			                  ? 0
			                  : *target | held_in(state, instruction->copied);
	}
}

/* Only the first callee that gets the pointer may give it back: a later one is likely to free it.
 */
static void clobber(struct flow_state *state, bool returns_argument)
{
	uint8_t first = state->registers[X86_RDI];

	if (first && !returns_argument)
		first = state->was_passed ? 0 : first | DOUBTFUL;
	for (unsigned i = 0; i < X86_REGISTERS; i++) {
		state->was_passed |= ARGUMENTS & BIT(i) && state->registers[i];
		if (CALLER_SAVED & BIT(i))
			state->registers[i] = 0;
	}
	state->registers[X86_RAX] = first;
}

static struct pmukit_error *follow_from(struct result_flow *flow, struct flow_state state,
                                        const struct x86_step *step);

static struct pmukit_error *run_call(struct result_flow *flow, struct flow_state *state,
                                     uint64_t target)
{
	AUTO(x86_function_free) struct x86_function callee = { 0 };
	struct call_result result = { 0 };
	AUTO(result_flow_free) struct result_flow inner = { &callee, .result = &result };
	uint64_t start, size;

	if (flow->image && state->registers[X86_RDI] &&
	    x86_image_function(flow->image, target, &start, &size) && start == target &&
	    size <= LARGEST_FOLLOWED_CALLEE) {
		TRY(x86_function_decode(&callee, flow->image, start, size));
		TRY(follow_from(
			&inner,
			(struct flow_state){ .was_passed = true, .registers[X86_RDI] = HELD },
			x86_function_find(&callee, start)));
	}
	clobber(state, result.is_returned && !result.is_advanced);
	return NULL;
}

static void note_return(struct result_flow *flow, const struct flow_state *state)
{
	flow->result->is_returned |= state->registers[X86_RAX] != 0;
	flow->result->is_advanced |= (state->registers[X86_RAX] & ADVANCED) != 0;
}

static struct pmukit_error *go_to(struct result_flow *flow, struct flow_state state,
                                  const struct x86_step *step)
{
	static const struct flow_state empty;
	uint32_t id;

	if (!step || (!memcmp(state.registers, empty.registers, sizeof(empty.registers)) &&
	              !memcmp(state.slots, empty.slots, sizeof(empty.slots))))
		return NULL;
	state.step = step - flow->function->steps.items;
	return intern_add(&flow->states, &state, sizeof(state), &id);
}

/* A step that is entered unseen, and not by a return from a call, is the target of a jump table. */
static struct pmukit_error *go_to_cases(struct result_flow *flow, const struct flow_state *state)
{
	const struct x86_function *function = flow->function;

	vector_for_each(step, &function->steps)
		if (step->has_unseen_predecessor && step->offset &&
		    flow->states.keys.count < MOST_STATES &&
		    x86_function_instruction(function, step - 1).flow != X86_CALL)
			TRY(go_to(flow, *state, step));
	return NULL;
}

static struct pmukit_error *run_step(struct result_flow *flow, struct flow_state state)
{
	const struct x86_function *function = flow->function;
	struct x86_instruction instruction =
		x86_function_instruction(function, &function->steps.items[state.step]);
	const struct x86_step *next =
		x86_function_find(function, instruction.address + instruction.length);
	const struct x86_step *target = x86_function_find(function, instruction.target);

	switch (instruction.flow) {
	case X86_CALL:
		TRY(run_call(flow, &state, instruction.target));
		return go_to(flow, state, next);
	case X86_NEXT:
		run_instruction(flow, &state, &instruction);
		return go_to(flow, state, next);
	case X86_BRANCH:
		TRY(go_to(flow, state, next));
		return go_to(flow, state, target);
	case X86_STOP:
		/* Not ud2, which has no access. */
		if (instruction.access.kind != X86_NO_ACCESS)
			note_return(flow, &state);
		return NULL;
	default:
		if (target)
			return go_to(flow, state, target);
		if (instruction.flow == X86_INDIRECT_JUMP &&
		    !instruction.access.address.is_relative)
			return go_to_cases(flow, &state);
		TRY(run_call(flow, &state, instruction.target));
		note_return(flow, &state);
		return NULL;
	}
}

static struct pmukit_error *follow_from(struct result_flow *flow, struct flow_state state,
                                        const struct x86_step *step)
{
	TRY(go_to(flow, state, step));
	for (size_t next = 0; next < flow->states.keys.count && !flow->result->is_kept; next++) {
		/* No wrapper is this long. */
		if (flow->states.keys.count >= MOST_STATES) {
			flow->result->is_returned = false;
			break;
		}
		TRY(run_step(flow,
		             *(const struct flow_state *)flow->states.keys.items[next].bytes));
	}
	return NULL;
}

static bool sets_frame_pointer(const struct x86_function *function)
{
	for (size_t i = 0; i < MIN(function->steps.count, PROLOGUE_STEPS); i++) {
		struct x86_instruction step =
			x86_function_instruction(function, &function->steps.items[i]);

		if (step.copied == X86_RSP && step.written == BIT(X86_RBP))
			return true;
	}
	return false;
}

/* A stack slot whose address is the first argument gets the result too, as with posix_memalign. */
static void read_arguments(struct result_flow *flow, const struct x86_step *call,
                           struct flow_state *state)
{
	int8_t sources[CALL_CONSTANTS] = { X86_RDI, X86_RSI, X86_RDX };
	const struct x86_step *step = call;

	for (unsigned run = 0;
	     run < ARGUMENT_RUN && (step = x86_function_previous(flow->function, step)); run++) {
		struct x86_instruction before = x86_function_instruction(flow->function, step);
		const struct x86_effect *effect = &before.effect;

		for (size_t i = 0; i < CALL_CONSTANTS; i++) {
			if (sources[i] == X86_NONE || !(before.written & BIT(sources[i])))
				continue;
			sources[i] = effect->operation == X86_MOVE ? before.copied : X86_NONE;
			if (effect->operation == X86_MOVE && effect->right.kind == X86_CONSTANT)
				flow->result->constants[i] = effect->right.constant;
			if (!i && sources[i] == X86_RSP)
				set_slot(state, &(struct x86_address){ .base = X86_RSP }, HELD);
			if (!i && effect->operation == X86_LOAD_ADDRESS &&
			    is_on_stack(flow, &before.access.address))
				set_slot(state, &before.access.address, HELD);
		}
	}
}

struct pmukit_error *x86_follow_result(const struct x86_function *function,
                                       const struct x86_image *image, uint64_t return_address,
                                       struct call_result *result)
{
	AUTO(result_flow_free) struct result_flow flow = { function, image, .result = result };
	const struct x86_step *step = x86_function_find(function, return_address);
	struct flow_state state = { .registers[X86_RAX] = HELD };

	if (!step || !step->offset)
		return NULL;
	flow.has_frame_pointer = sets_frame_pointer(function);
	read_arguments(&flow, step - 1, &state);
	return follow_from(&flow, state, step);
}
