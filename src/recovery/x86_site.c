#include "recovery/x86_site.h"
#include <string.h>

/* Below it, a number may be an offset as well as a pointer. */
#define LOWEST_SURE_POINTER BIT(32)
/* Linkers put no fixed binary lower, so a smaller displacement is no address. */
#define LOWEST_FIXED_ADDRESS 0x200000

#define LOST_ADDRESS "the instruction overwrote its address"

static const uint8_t dwarf_numbers[X86_REGISTERS] = { 0, 2, 1,  3,  7,  6,  4,  5,
	                                              8, 9, 10, 11, 12, 13, 14, 15 };

static void give_up(struct x86_site *site, const char *why)
{
	site->outcome = RECOVERED_UNKNOWN;
	site->why_unknown = why;
}

/* The instructions that must have run before `step`, the latest first. */
static size_t trace_back(const struct x86_function *function, const struct x86_step *step,
                         struct x86_instruction run[X86_LONGEST_RUN])
{
	size_t count = 0;

	while (count < X86_LONGEST_RUN && (step = x86_function_previous(function, step)))
		run[count++] = x86_function_instruction(function, step);
	return count;
}

/* Whether the run starts with a branch that a comparison of memory decides. */
static bool branches_on_memory(const struct x86_instruction *run, size_t count)
{
	return count >= 2 && run[0].flow == X86_BRANCH && run[1].is_comparison &&
	       run[1].access.kind == X86_ONE_ACCESS;
}

static bool is_same_operand(const struct x86_access *a, const struct x86_access *b)
{
	return a->size == b->size && a->address.base == b->address.base &&
	       a->address.index == b->address.index && a->address.scale == b->address.scale &&
	       a->address.is_relative == b->address.is_relative &&
	       a->address.is_32_bit == b->address.is_32_bit &&
	       a->address.displacement == b->address.displacement;
}

/*
 * After a slow comparison, the sample lands where its branch leads, which code usually also runs
 * into: the end of an `if`, or the top of a loop. The access is sure if that code compared the same
 * operand. The run is then the comparison, its branch, and all that the other way may have changed.
 */
static size_t trace_both_ways(const struct x86_function *function, const struct x86_step *step,
                              struct x86_instruction run[X86_LONGEST_RUN])
{
	if (step->predecessors != 2 || !step->jumper || step->previous + 1 == step->jumper)
		return 0;

	const struct x86_step *jumper = &function->steps.items[step->jumper - 1];
	const struct x86_step *comparison = x86_function_previous(function, jumper);
	struct x86_step joined = { .previous = step->previous, .predecessors = 1 };
	struct x86_instruction other[X86_LONGEST_RUN];
	size_t count = trace_back(function, &joined, other);

	if (!comparison || other[0].access.kind != X86_NO_ACCESS)
		return 0;
	run[0] = (struct x86_instruction){ .effect.operation = X86_OPAQUE };
	run[1] = x86_function_instruction(function, jumper);
	run[2] = x86_function_instruction(function, comparison);
	for (size_t i = 0; i < count && branches_on_memory(run + 1, 2); i++) {
		run[0].written |= other[i].written;
		if (branches_on_memory(other + i, count - i))
			return is_same_operand(&other[i + 1].access, &run[2].access) ? 3 : 0;
	}
	return 0;
}

static x86_value register_value(const struct x86_values *values, int8_t number)
{
	return number == X86_NONE ? X86_ZERO : values->registers[number];
}

static void judge(struct x86_site *site, const struct x86_values *values)
{
	const struct x86_address *address = &site->access.address;
	bool has_base = values->nodes[site->base].known_bits == 64;
	bool has_index = values->nodes[site->index].known_bits == 64;

	site->outcome = has_base && has_index ? RECOVERED_EXACT : RECOVERED_BASE;
	if (!has_base && (!has_index || address->scale != 1))
		give_up(site, LOST_ADDRESS);
	if (!has_base)
		site->base = X86_ZERO;
	if (!has_index)
		site->index = X86_ZERO;
}

/* The access came just before the last `since` instructions of the run. */
static struct pmukit_error *prove_address(struct x86_site *site, const struct x86_instruction *run,
                                          size_t count, size_t since)
{
	struct x86_values values;

	x86_values_start(&values);
	while (count > since)
		x86_values_run(&values, &run[--count]);
	site->base = register_value(&values, site->access.address.base);
	site->index = register_value(&values, site->access.address.index);
	while (count)
		x86_values_run(&values, &run[--count]);
	memcpy(site->registers, values.registers, sizeof(site->registers));
	TRY(x86_values_solve(&values, &site->deductions));
	judge(site, &values);
	x86_deductions_prune(&site->deductions, site->base, site->index);
	return NULL;
}

struct pmukit_error *x86_site_plan(struct x86_site *site, const struct x86_function *function,
                                   uint64_t address)
{
	const struct x86_step *step = x86_function_find(function, address);

	*site = (struct x86_site){ .outcome = RECOVERED_NO_ACCESS, .sampled = address };
	if (function->why_unusable || !step) {
		give_up(site, function->why_unusable ?: "not the start of an instruction");
		return NULL;
	}

	struct x86_instruction run[X86_LONGEST_RUN];
	struct x86_instruction blamed = x86_function_instruction(function, step);
	size_t count = trace_back(function, step, run), since = 0;

	if (step->has_unseen_predecessor || !step->predecessors) {
		give_up(site, "after a call, a return or an indirect jump");
		return NULL;
	}
	if (step->may_follow_access) {
		/* A comparison and its branch retire as one, so no sample falls between them. */
		since = count && run[0].flow == X86_BRANCH ? 2 : 1;
		if (!count)
			since = (count = trace_both_ways(function, step, run)) ?: since;
		if (count < since) {
			give_up(site, "several ways lead to the instruction");
			return NULL;
		}
		blamed = run[since - 1];
	} else if (!blamed.access.is_repeated) {
		/* Only a repeated instruction is interrupted midway, and so blamed itself. */
		return NULL;
	}
	site->instruction = blamed.address;
	site->access = blamed.access;
	if (blamed.access.kind == X86_HIDDEN_ACCESS) {
		give_up(site, blamed.access.why_hidden);
		return NULL;
	}
	for (size_t i = since;
	     i < count && run[i].address + run[i].length == blamed.address - site->run_bytes; i++)
		site->run_bytes += run[i].length;
	return prove_address(site, run, count, since);
}

void x86_site_free(struct x86_site *site)
{
	vector_free(&site->deductions);
}

void x86_describe_access(const struct x86_access *operand, struct recovered_access *access)
{
	const struct x86_address *address = &operand->address;

	access->size = operand->size;
	access->reads = operand->reads;
	access->writes = operand->writes;
	access->is_locked = operand->is_locked;
	access->base_register =
		address->base == X86_NONE ? NO_REGISTER : dwarf_numbers[address->base];
	access->has_index = address->index != X86_NONE;
	access->scale = access->has_index ? address->scale : 0;
	access->displacement = address->is_relative ? 0 : address->displacement;
}

/* With one term of the sum lost, the other must be the pointer, not an offset from the lost one. */
static void keep_if_pointer(const struct x86_address *address, uint64_t known,
                            struct recovered_access *access)
{
	bool is_pointer = known >= LOWEST_SURE_POINTER && (int64_t)known > 0;

	if (address->scale > 1)
		is_pointer |= access->address >= LOWEST_FIXED_ADDRESS;
	if (!is_pointer || address->is_32_bit) {
		access->outcome = RECOVERED_UNKNOWN;
		access->why_unknown = LOST_ADDRESS;
		access->address = 0;
	} else if (address->displacement < 0) {
		/* As in table[i - 1]: step back inside the object, by whole elements. */
		access->displacement = address->displacement & (address->scale - 1);
		access->address = known + access->displacement;
	}
}

void x86_site_apply(const struct x86_site *site, uint64_t ip,
                    const uint64_t registers[X86_REGISTERS], struct recovered_access *access)
{
	const struct x86_address *address = &site->access.address;
	uint64_t numbers[X86_MOST_VALUES], bias = ip - site->sampled;

	*access = (struct recovered_access){ .outcome = site->outcome,
		                             .why_unknown = site->why_unknown,
		                             .base_register = NO_REGISTER };
	if (site->access.kind == X86_ONE_ACCESS) {
		x86_describe_access(&site->access, access);
		access->instruction = site->instruction + bias;
		access->run_bytes = site->run_bytes;
	}
	if (site->outcome != RECOVERED_EXACT && site->outcome != RECOVERED_BASE)
		return;
	for (size_t i = 0; i < X86_REGISTERS; i++)
		numbers[site->registers[i]] = registers[i];
	numbers[X86_LOAD_BIAS] = bias;
	numbers[X86_ZERO] = 0;
	x86_deductions_compute(&site->deductions, numbers);

	uint64_t base = numbers[site->base], index = numbers[site->index];

	access->address = base + index * address->scale + address->displacement +
	                  (address->is_relative ? bias : 0);
	if (address->is_32_bit)
		access->address &= UINT32_MAX;
	/* Compilers write an unscaled sum either way round. */
	if (address->scale == 1 && address->index != X86_NONE && (int64_t)index > (int64_t)base)
		access->base_register = dwarf_numbers[address->index];
	if (site->outcome == RECOVERED_BASE)
		keep_if_pointer(address, base + index, access);
}

static struct pmukit_error *add_companion(const struct x86_address *own,
                                          const struct x86_access *other,
                                          struct distance_vector *distances)
{
	if (other->kind != X86_ONE_ACCESS || other->address.base != own->base ||
	    other->address.index != own->index || other->address.scale != own->scale ||
	    other->address.is_relative != own->is_relative)
		return NULL;
	return vector_push(distances, other->address.displacement - own->displacement);
}

/* Both ways from the access, as far as its registers keep their values and no branch intervenes. */
struct pmukit_error *x86_find_companions(const struct x86_function *function, uint64_t address,
                                         struct distance_vector *distances)
{
	const struct x86_step *step = x86_function_find(function, address);
	struct x86_instruction run[X86_LONGEST_RUN];

	if (!step)
		return NULL;

	struct x86_instruction next = x86_function_instruction(function, step);
	struct x86_address own = next.access.address;
	unsigned used = (own.base == X86_NONE ? 0 : BIT(own.base)) |
	                (own.index == X86_NONE ? 0 : BIT(own.index));
	size_t count = trace_back(function, step, run);

	for (size_t i = 0; i < count && !(run[i].written & used); i++)
		TRY(add_companion(&own, &run[i].access, distances));
	for (size_t i = 0; i < X86_LONGEST_RUN && next.flow == X86_NEXT && !(next.written & used) &&
	                   step != vector_last(&function->steps);
	     i++) {
		next = x86_function_instruction(function, ++step);
		TRY(add_companion(&own, &next.access, distances));
	}
	return NULL;
}
