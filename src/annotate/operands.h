/* The functions, variables and fields that a function's instructions refer to. */
#pragma once

#include "annotate/annotation.h"
#include "annotate/disassemble.h"

struct operand_scope {
	struct annotator *annotator;
	const struct symbol *function;
	const struct function_code *code;
	struct mapping mapping; /* At the binary's own addresses. */
	struct task_view task;  /* With only that mapping. */
};

/* For the function that holds the frame. */
MUST_CHECK struct pmukit_error *operand_scope_start(struct operand_scope *scope,
                                                    struct annotator *annotator,
                                                    const struct frame *frame,
                                                    const struct function_code *code);
/* Only an instruction with a source file can have a field. */
MUST_CHECK struct pmukit_error *operands_name(struct operand_scope *scope, size_t offset,
                                              const struct decoded_instruction *decoded,
                                              bool has_source, struct operand_names *names);
