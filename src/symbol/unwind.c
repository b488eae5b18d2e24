/* Walks a copied stack by call frame information, and by frame pointers where there is none. */
#include "symbol/dwarf_state.h"
#include "symbol/elf_file.h"
#include "symbol/unwind_rules.h"
#include <sys/mman.h>

enum step {
	STEP_LOST,
	STEP_OUTERMOST,
	STEP_TO_CALLER,
	STEP_TO_INTERRUPTED, /* Out of a signal handler. */
};

static void set_register(struct unwind_state *state, uint8_t number, uint64_t value)
{
	state->registers[number] = value;
	state->known |= BIT(number);
}

static enum step return_to(struct unwind_state *state, uint64_t address, bool is_signal_frame)
{
	set_register(state, state->abi->program_counter, address & state->abi->code_address_mask);
	if (!address)
		return STEP_OUTERMOST;
	return is_signal_frame ? STEP_TO_INTERRUPTED : STEP_TO_CALLER;
}

static enum step step_by_rules(struct unwind_state *state, const struct frame_rules *rules,
                               uint64_t frame_address)
{
	const struct unwind_abi *abi = state->abi;
	uint64_t values[REGISTER_LIMIT], fetched = 0, address;

	if (rules->return_address.count
	            ? !expression_fetch(state, &rules->return_address, frame_address, &address)
	            : rules->return_register == abi->program_counter ||
	                      !unwind_register(state, rules->return_register, &address))
		return STEP_LOST;
	for (size_t i = 0; i < rules->saved_count; i++)
		if (expression_fetch(state, &rules->saved[i].place, frame_address, &values[i]))
			fetched |= BIT(i);

	set_register(state, abi->stack_pointer, frame_address - abi->frame_address_bias);
	/*
	 * A slot that cannot be read lies below the stack pointer, where rules still point after an
	 * epilogue has popped it. The register then has its value back already.
	 */
	for (size_t i = 0; i < rules->saved_count; i++)
		if (fetched & BIT(i))
			set_register(state, rules->saved[i].number, values[i]);
	/* The call overwrote the caller's link register. */
	if (abi->link != UNSAMPLED_REGISTER && !rules->is_signal_frame)
		state->known &= ~BIT(abi->link);
	return return_to(state, address, rules->is_signal_frame);
}

static enum step step_by_frame_pointer(struct unwind_state *state)
{
	const struct frame_chain *chain = &state->abi->chain;
	uint64_t frame, outer, address, stack;

	if (!unwind_register(state, chain->frame_pointer, &frame))
		return STEP_LOST;
	if (!frame)
		return STEP_OUTERMOST;
	if ((unwind_register(state, state->abi->stack_pointer, &stack) && frame < stack) ||
	    !unwind_read_word(state, frame + (uint64_t)chain->saved_pointer_offset, &outer) ||
	    !unwind_read_word(state, frame + (uint64_t)chain->return_offset, &address) ||
	    outer == frame)
		return STEP_LOST;
	state->known = 0;
	set_register(state, chain->frame_pointer, outer);
	if (chain->gives_stack_pointer)
		set_register(state, state->abi->stack_pointer,
		             frame + (uint64_t)chain->stack_pointer_offset);
	return return_to(state, address, false);
}

static enum step step_by_back_chain(struct unwind_state *state)
{
	uint64_t stack, outer, address;

	if (!unwind_register(state, state->abi->stack_pointer, &stack) ||
	    !unwind_read_word(state, stack, &outer))
		return STEP_LOST;
	if (!outer)
		return STEP_OUTERMOST;
	if (outer <= stack ||
	    !unwind_read_word(state, outer + (uint64_t)state->abi->chain.return_offset, &address))
		return STEP_LOST;
	state->known = 0;
	set_register(state, state->abi->stack_pointer, outer);
	return return_to(state, address, false);
}

static enum step step_outwards(struct unwind_state *state, const struct frame_rules *rules)
{
	uint64_t frame_address;

	if (rules && rules->is_outermost)
		return STEP_OUTERMOST;
	if (rules && expression_compute(state, &rules->frame_address, 0, &frame_address))
		return step_by_rules(state, rules, frame_address);
	/* Code with rules need keep no chain, unless a chain led here and lost the stack pointer.
	 */
	if (rules && state->known & BIT(state->abi->stack_pointer))
		return STEP_LOST;
	if (state->abi->chain.kind == CHAIN_FRAME_POINTER)
		return step_by_frame_pointer(state);
	return state->abi->chain.kind == CHAIN_BACK ? step_by_back_chain(state) : STEP_LOST;
}

/* An unfinished recording names no architecture, but one register points into its code. */
static struct pmukit_error *learn_arch(struct debug_info *debug, const struct sample *sample,
                                       mapping_finder *find, const void *context)
{
	size_t count =
		sample->registers ? __builtin_popcountll(sample->event->attr.sample_regs_user) : 0;

	for (size_t i = 0; i < count && debug->arch == ARCH_UNKNOWN; i++) {
		const struct mapping *mapping = find(context, sample->registers[i]);
		AUTO_ELF_FILE struct elf_file file = { 0 };

		if (!mapping || !(mapping->protection & PROT_EXEC))
			continue;
		TRY(binary_open(debug->store, mapping->binary, PART_LOADED, &file));
		debug->arch = elf_arch(file.elf);
	}
	return NULL;
}

static bool start_from_sample(struct unwind_state *state, const struct debug_info *debug,
                              const struct sample *sample)
{
	const struct unwind_abi *abi =
		unwind_abi_find(debug->arch, sample->register_abi == PERF_SAMPLE_REGS_ABI_32);
	uint64_t sampled = sample->event->attr.sample_regs_user;

	if (!abi || !sample->registers)
		return false;
	*state = (struct unwind_state){ .abi = abi,
		                        .stack = sample->stack,
		                        .stack_size = sample->stack_size,
		                        .big_endian = debug->header->big_endian };
	for (size_t i = 0; sampled; i++, sampled &= sampled - 1)
		set_register(state, (uint8_t)__builtin_ctzll(sampled),
		             sample->registers[i] & BITS(0, 8 * abi->word_size - 1));
	return state->known & BIT(abi->program_counter) &&
	       unwind_register(state, abi->stack_pointer, &state->stack_address);
}

struct pmukit_error *debug_unwind(struct debug_info *debug, const struct sample *sample,
                                  mapping_finder *find, const void *context, size_t most_frames,
                                  struct address_vector *addresses, bool *whole)
{
	enum step step = STEP_TO_INTERRUPTED;
	struct unwind_state state;

	*whole = false;
	TRY(learn_arch(debug, sample, find, context));
	if (!start_from_sample(&state, debug, sample))
		return NULL;
	for (size_t depth = 0; depth < most_frames && step >= STEP_TO_CALLER; depth++) {
		uint64_t address = state.registers[state.abi->program_counter];
		/* A call may be its function's last instruction. */
		uint64_t inside = address - (step == STEP_TO_CALLER);
		const struct mapping *mapping = find(context, inside);
		const struct frame_rules *rules = NULL;

		if (depth && (!mapping || !(mapping->protection & PROT_EXEC)))
			return NULL;
		if (depth && step == STEP_TO_INTERRUPTED)
			TRY(vector_push(addresses, (uint64_t)PERF_CONTEXT_USER));
		TRY(vector_push(addresses, address));
		if (mapping)
			TRY(frame_rules_at(debug, state.abi, mapping, inside, &rules));
		step = step_outwards(&state, rules);
	}
	*whole = step == STEP_OUTERMOST;
	return NULL;
}
