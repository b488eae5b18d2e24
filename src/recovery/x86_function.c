#include "recovery/x86_function.h"

#define LARGEST_FUNCTION (2 << 20)
/* For all of a function's tables together, since many instructions may name one long table. */
#define MOST_TABLE_ENTRIES (1 << 24)

static int compare_offset(const void *offset, const void *step)
{
	return COMPARE(*(const uint64_t *)offset, ((const struct x86_step *)step)->offset);
}

struct x86_step *x86_function_find(const struct x86_function *function, uint64_t address)
{
	uint64_t offset = address - function->start;

	if (!function->steps.count)
		return NULL;
	return bsearch(&offset, function->steps.items, function->steps.count,
	               sizeof(struct x86_step), compare_offset);
}

struct x86_instruction x86_function_instruction(const struct x86_function *function,
                                                const struct x86_step *step)
{
	struct x86_instruction instruction = { 0 };

	x86_decode(function->bytes + step->offset, function->size - step->offset,
	           function->start + step->offset, &instruction);
	return instruction;
}

const struct x86_step *x86_function_previous(const struct x86_function *function,
                                             const struct x86_step *step)
{
	if (step->predecessors != 1 || step->has_unseen_predecessor)
		return NULL;
	return &function->steps.items[step->previous];
}

struct instructions VECTOR_OF(struct x86_instruction);

static void add_way_in(const struct instructions *code, size_t from, struct x86_step *to)
{
	const struct x86_instruction *source = &code->items[from];
	bool is_fused = source->flow == X86_BRANCH && from && source[-1].is_comparison;

	to->predecessors++;
	to->previous = (uint32_t)from;
	to->has_unseen_predecessor |= source->flow == X86_CALL;
	to->may_follow_access |= source[is_fused ? -1 : 0].access.kind != X86_NO_ACCESS;
}

static void link_branches(struct x86_function *function, const struct instructions *code)
{
	for (size_t i = 0; i < code->count; i++) {
		uint64_t target = code->items[i].target;
		struct x86_step *step = target ? x86_function_find(function, target) : NULL;

		if (step) {
			add_way_in(code, i, step);
			step->jumper = (uint32_t)i + 1;
		} else if (target && target - function->start < function->size) {
			function->why_unusable = "a branch into an instruction";
		}
	}
}

static void link_neighbours(struct x86_function *function, const struct instructions *code)
{
	for (size_t i = 0; i + 1 < code->count; i++) {
		struct x86_step *step = &function->steps.items[i];
		enum x86_flow flow = code->items[i].flow;
		bool is_dead = code->items[i].is_padding && !step->predecessors &&
		               !step->has_unseen_predecessor;

		if (!is_dead && (flow == X86_NEXT || flow == X86_BRANCH || flow == X86_CALL))
			add_way_in(code, i, step + 1);
	}
}

/*
 * Marks a table's targets. Its length is not known, so entries that lead out of the function (to
 * its cold part) are passed over; marking too many only loses samples.
 */
static bool mark_table(struct x86_function *function, const struct x86_image *image, uint64_t table,
                       bool is_relative)
{
	enum {
		MOST_STRAY_ENTRIES = 256
	};
	struct cursor entries = x86_image_at(image, table);
	bool found = false;

	for (unsigned stray = 0; stray < MOST_STRAY_ENTRIES && !entries.overran; stray++) {
		if (++function->table_entries > MOST_TABLE_ENTRIES) {
			function->why_unusable = "the function is too large";
			break;
		}

		uint64_t target =
			is_relative ? table + (int32_t)cursor_u32(&entries) : cursor_u64(&entries);
		struct x86_step *step = x86_function_find(function, target);

		if (step && !entries.overran) {
			step->has_unseen_predecessor = found = true;
			stray = 0;
		}
	}
	return found;
}

/* Any fixed address that the function forms may be that of a table, of offsets or of addresses. */
static bool mark_tables(struct x86_function *function, const struct x86_image *image,
                        const struct instructions *code)
{
	bool found = false;

	vector_for_each(instruction, code) {
		const struct x86_address *address = &instruction->access.address;

		if (instruction->effect.operation == X86_LOAD_ADDRESS && address->is_relative) {
			found |= mark_table(function, image, address->displacement, true);
			found |= mark_table(function, image, address->displacement, false);
		} else if (image->is_fixed && address->scale == 8 && address->base == X86_NONE) {
			found |= mark_table(function, image, address->displacement, false);
		}
	}
	return found;
}

/* A jump through one fixed slot, or just after the frame is popped, is a call. */
static bool may_jump_within(const struct instructions *code)
{
	vector_for_each(jump, code) {
		if (jump->flow != X86_INDIRECT_JUMP || jump->access.address.is_relative)
			continue;
		if (jump == code->items || jump[-1].effect.operation != X86_ADD ||
		    jump[-1].effect.target != X86_RSP)
			return true;
	}
	return false;
}

struct pmukit_error *x86_function_decode(struct x86_function *function,
                                         const struct x86_image *image, uint64_t start,
                                         uint64_t size)
{
	AUTO_VECTOR struct instructions code = { 0 };
	struct cursor bytes = x86_image_at(image, start);
	struct x86_instruction next;

	*function = (struct x86_function){ .start = start, .size = size, .bytes = bytes.at };
	if (!size || size > cursor_left(&bytes)) {
		function->why_unusable = "the code cannot be read";
		return NULL;
	}
	if (size > LARGEST_FUNCTION) {
		function->why_unusable = "the function is too large";
		return NULL;
	}
	for (uint32_t offset = 0; offset < size; offset += next.length) {
		if (!x86_decode(bytes.at + offset, size - offset, start + offset, &next)) {
			function->why_unusable = "the function does not decode";
			return NULL;
		}
		TRY(vector_push(&code, next));
		TRY(vector_push(
			&function->steps,
			(struct x86_step){ .offset = offset, .has_unseen_predecessor = !offset }));
	}
	if (may_jump_within(&code) && !mark_tables(function, image, &code))
		function->why_unusable = "a jump to unknown places in the function";
	link_branches(function, &code);
	link_neighbours(function, &code);
	return NULL;
}

void x86_function_free(struct x86_function *function)
{
	vector_free(&function->steps);
}
