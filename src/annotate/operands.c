#include "annotate/operands.h"

#include "symbol/embedded.h"
#include <sys/mman.h>

struct pmukit_error *operand_scope_start(struct operand_scope *scope, struct annotator *annotator,
                                         const struct frame *frame,
                                         const struct function_code *code)
{
	const struct mapping *kept;

	*scope = (struct operand_scope){ annotator, frame->location.symbol, code,
		                         .mapping = { frame->span.start, frame->span.end,
		                                      frame->span.file_offset, frame->binary,
		                                      PROT_READ | PROT_EXEC } };
	/* The kernel's own addresses need no moving. */
	if (frame->binary->kind == BINARY_KERNEL)
		scope->mapping.file_offset = 0;
	/* The object store remembers address spaces, so this one lives as long as it does. */
	TRY_ALLOC(kept = arena_copy(&annotator->arena, &scope->mapping, sizeof(*kept)));
	return address_space_map(&annotator->arena, &scope->task.user, kept, (uintptr_t)kept);
}

static struct pmukit_error *name_target(const struct operand_scope *scope, uint64_t target,
                                        struct location *location)
{
	if (target - scope->code->address < scope->code->bytes.length ||
	    scope->mapping.binary->kind == BINARY_JIT || target < scope->mapping.start ||
	    target >= scope->mapping.end)
		return NULL;
	TRY(locate_code(scope->annotator->analysis->symbols, &scope->mapping, target, location));
	if (location->symbol && location->symbol->is_unnamed)
		location->symbol = NULL;
	return NULL;
}

/* By the type that DWARF gives its base register. */
static struct pmukit_error *name_field(struct operand_scope *scope, uint64_t address,
                                       const char **field)
{
	struct annotator *annotator = scope->annotator;
	struct recovered_access access = { .outcome = RECOVERED_UNKNOWN,
		                           .base_register = NO_REGISTER };
	struct sample sample = { .ip = address, .cpumode = PERF_RECORD_MISC_USER };
	const struct mapping *shared_file;
	struct data_place place;

	if (!annotator->recovery)
		TRY(recovery_create(annotator->analysis, &annotator->recovery));
	if (!annotator->objects)
		TRY(object_store_create(annotator->analysis, annotator->recovery, false,
		                        &annotator->objects));
	TRY(describe_access_at(annotator->recovery, &scope->task, address, &access));
	if (!access.size)
		return NULL;
	access.outcome = RECOVERED_UNKNOWN;
	access.instruction = address;
	TRY(objects_find(annotator->objects, &scope->task, &sample, &access, &place, &shared_file));
	*field = place.field;
	return NULL;
}

struct pmukit_error *operands_name(struct operand_scope *scope, size_t offset,
                                   const struct decoded_instruction *decoded, bool has_source,
                                   struct operand_names *names)
{
	struct symbol_store *symbols = scope->annotator->analysis->symbols;
	const struct function_code *code = scope->code;
	struct location location;

	*names = (struct operand_names){ 0 };
	if (embedded_name_operands(symbols, scope->function, code->address + offset, names))
		return NULL;
	if (decoded->target)
		TRY(name_target(scope, decoded->target, &names->target));
	if (scope->mapping.binary->kind != BINARY_FILE)
		return NULL;
	if (decoded->data_address) {
		TRY(locate_data(symbols, &scope->mapping, decoded->data_address, &location));
		names->variable = location.symbol;
		return NULL;
	}
	return code->arch == ARCH_X86 && !code->is_32_bit && has_source
	               ? name_field(scope, code->address + offset, &names->field)
	               : NULL;
}
