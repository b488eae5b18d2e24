/* Walks a copied stack by call frame information, and by frame pointers where there is none. */
#include "symbol/dwarf_state.h"
#include "symbol/elf_file.h"
#include "symbol/jit.h"
#include "symbol/unwind_rules.h"
#include <sys/mman.h>

#define STACK_FETCHED_AHEAD (16 * CACHE_LINE)
#define RECENT_RULES_BITS 14

/* Saves the translation of an address that was met lately, and the search for it. */
struct recent_rules {
	uint64_t file_offset, binary_key;
	const struct frame_rules *rules;
};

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

/* The usual frame, in the usual recording, needs one check for all its slots. */
static bool restore_from_frame(struct unwind_state *state, const struct frame_rules *rules,
                               uint64_t frame_address, uint64_t *return_address)
{
	uint64_t frame = frame_address - state->stack_address, known = state->known;

	if (!rules->is_all_in_frame || frame > UINT32_MAX ||
	    frame + (uint64_t)rules->lowest_offset >= state->native_words_end ||
	    frame + (uint64_t)rules->highest_offset >= state->native_words_end)
		return false;

	const uint8_t *stack = state->stack;

	state->registers[state->abi->stack_pointer] =
		frame_address - state->abi->frame_address_bias;
	for (const struct register_rule *rule = rules->saved, *end = rule + rules->saved_count;
	     rule < end; rule++) {
		known |= BIT(rule->number);
		memcpy(&state->registers[rule->number],
		       stack + (frame + (uint64_t)rule->place.offset), sizeof(uint64_t));
	}
	state->known = known | BIT(state->abi->stack_pointer);
	memcpy(return_address, stack + (frame + (uint64_t)rules->return_address.offset),
	       sizeof(uint64_t));
	return true;
}

static bool restore_by_expressions(struct unwind_state *state, const struct frame_rules *rules,
                                   uint64_t frame_address, uint64_t *return_address)
{
	const struct unwind_abi *abi = state->abi;
	uint64_t values[REGISTER_LIMIT], fetched = 0;

	if (rules->return_address.count
	            ? !expression_fetch(state, &rules->return_address, frame_address,
	                                return_address)
	            : rules->return_register == abi->program_counter ||
	                      !unwind_register(state, rules->return_register, return_address))
		return false;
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
	return true;
}

static enum step step_by_rules(struct unwind_state *state, const struct frame_rules *rules,
                               uint64_t frame_address)
{
	uint64_t address;

	if (!restore_from_frame(state, rules, frame_address, &address) &&
	    !restore_by_expressions(state, rules, frame_address, &address))
		return STEP_LOST;
	/* The call overwrote the caller's link register. */
	if (state->abi->link != UNSAMPLED_REGISTER && !rules->is_signal_frame)
		state->known &= ~BIT(state->abi->link);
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
		uint64_t start, end;
		const struct mapping *mapping = find(context, sample->registers[i], &start, &end);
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
	if (abi->word_size == sizeof(uint64_t) && sample->stack_size >= sizeof(uint64_t) &&
	    state->big_endian == (BYTE_ORDER == BIG_ENDIAN))
		state->native_words_end = sample->stack_size - sizeof(uint64_t) + 1;
	for (size_t i = 0; sampled; i++, sampled &= sampled - 1)
		set_register(state, (uint8_t)__builtin_ctzll(sampled),
		             sample->registers[i] & BITS(0, 8 * abi->word_size - 1));
	return state->known & BIT(abi->program_counter) &&
	       unwind_register(state, abi->stack_pointer, &state->stack_address);
}

static struct pmukit_error *find_jit_rules(struct debug_info *debug, const struct unwind_abi *abi,
                                           struct binary *binary, uint64_t time, uint64_t address,
                                           const struct frame_rules **rules)
{
	TRY(jit_frame_address(debug->store, binary, time, address, &address));
	return address ? frame_rules_at(debug, abi, binary, address, rules) : NULL;
}

static struct pmukit_error *find_rules(struct debug_info *debug, const struct unwind_abi *abi,
                                       const struct mapping *mapping, uint64_t address,
                                       const struct frame_rules **rules)
{
	struct recent_rules wanted = { address - mapping->start + mapping->file_offset,
		                       (uint64_t)mapping->binary->id << 8 | abi->word_size, NULL };
	uint64_t hash = (wanted.file_offset ^ wanted.binary_key << 32) * HASH_MULTIPLIER;
	struct recent_rules *recent = &debug->recent_rules[hash >> (64 - RECENT_RULES_BITS)];

	if (recent->file_offset != wanted.file_offset || recent->binary_key != wanted.binary_key) {
		if (!mapping_binary_address(debug->store, mapping, address, &address))
			return NULL;
		TRY(frame_rules_at(debug, abi, mapping->binary, address, &wanted.rules));
		*recent = wanted;
	}
	*rules = recent->rules;
	return NULL;
}

/* Each step waits for the one before it, and the copied stack is seldom in the cache. */
static void prefetch_stack(const struct unwind_state *state, uint64_t *fetched)
{
	uint64_t used = state->registers[state->abi->stack_pointer] - state->stack_address;

	for (; *fetched < MIN(used + STACK_FETCHED_AHEAD, state->stack_size);
	     *fetched += CACHE_LINE)
		__builtin_prefetch(state->stack + *fetched);
}

/* A saved frame pointer beside an address in code. `*outer` is that pointer. */
static bool is_frame_record(const struct unwind_state *state, uint64_t frame, mapping_finder *find,
                            const void *context, uint64_t *outer)
{
	const struct frame_chain *chain = &state->abi->chain;
	uint64_t address, start, end;

	if (!unwind_read_word(state, frame + (uint64_t)chain->saved_pointer_offset, outer) ||
	    !unwind_read_word(state, frame + (uint64_t)chain->return_offset, &address))
		return false;

	const struct mapping *mapping =
		find(context, address & state->abi->code_address_mask, &start, &end);

	return mapping && mapping->protection & PROT_EXEC;
}

/*
 * What /proc shows of a blocked thread has no frame pointer. It is taken to be at the first frame
 * record that leads on to another.
 */
static bool guess_frame_pointer(struct unwind_state *state, const struct sample *sample,
                                mapping_finder *find, const void *context)
{
	const struct unwind_abi *abi = state->abi;
	uint64_t end = state->stack_address + state->stack_size, frame, outer, further;

	if (abi->chain.kind != CHAIN_FRAME_POINTER ||
	    (sample->event->attr.sample_regs_user | state->known) & BIT(abi->chain.frame_pointer) ||
	    !unwind_register(state, abi->stack_pointer, &frame))
		return false;
	for (; frame >= state->stack_address && frame < end; frame += abi->word_size) {
		if (frame % (2 * abi->word_size) && abi->word_size == sizeof(uint64_t))
			continue;
		if (is_frame_record(state, frame, find, context, &outer) && outer > frame &&
		    outer < end && is_frame_record(state, outer, find, context, &further)) {
			set_register(state, abi->chain.frame_pointer, frame);
			return true;
		}
	}
	return false;
}

struct pmukit_error *debug_unwind(struct debug_info *debug, const struct sample *sample,
                                  mapping_finder *find, const void *context, size_t most_frames,
                                  struct address_vector *addresses, bool *whole)
{
	enum step step = STEP_TO_INTERRUPTED;
	struct unwind_state state;
	const struct mapping *mapping = NULL;
	uint64_t fetched = 0, start = 0, end = 0;

	*whole = false;
	TRY(learn_arch(debug, sample, find, context));
	if (!start_from_sample(&state, debug, sample))
		return NULL;
	if (!debug->recent_rules)
		TRY_ALLOC(debug->recent_rules = ARENA_NEW(&debug->arena, struct recent_rules,
		                                          BIT(RECENT_RULES_BITS)));
	for (size_t depth = 0; depth < most_frames && step >= STEP_TO_CALLER; depth++) {
		uint64_t address = state.registers[state.abi->program_counter];
		/* A call may be its function's last instruction. */
		uint64_t inside = address - (step == STEP_TO_CALLER);
		const struct frame_rules *rules = NULL;

		prefetch_stack(&state, &fetched);
		if (!mapping || inside < start || inside >= end)
			mapping = find(context, inside, &start, &end);
		if (depth && (!mapping || !(mapping->protection & PROT_EXEC)))
			return NULL;
		if (depth && step == STEP_TO_INTERRUPTED)
			TRY(vector_push(addresses, (uint64_t)PERF_CONTEXT_USER));
		TRY(vector_push(addresses, address));
		if (mapping && mapping->binary->kind == BINARY_JIT)
			TRY(find_jit_rules(debug, state.abi, mapping->binary, sample->time, inside,
			                   &rules));
		else if (mapping)
			TRY(find_rules(debug, state.abi, mapping, inside, &rules));
		step = step_outwards(&state, rules);
		if (step == STEP_LOST && guess_frame_pointer(&state, sample, find, context))
			step = step_by_frame_pointer(&state);
	}
	*whole = step == STEP_OUTERMOST;
	return NULL;
}
