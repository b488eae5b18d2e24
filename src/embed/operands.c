#include "embed/operands.h"

#include "annotate/operands.h"

struct operand_pass {
	struct embedded_writer *writer;
	struct annotator annotator;
	struct code_reader reader;
	struct function_code code;
	struct source_frame_vector source;
};

static void operand_pass_free(struct operand_pass *pass)
{
	annotator_free(&pass->annotator);
	code_reader_close(&pass->reader);
	text_free(&pass->code.bytes);
	vector_free(&pass->source);
}

static struct pmukit_error *add_function(struct operand_pass *pass, const struct frame *frame)
{
	AUTO_POINTER(disassembler_free) struct disassembler *disassembler = NULL;
	const struct symbol *function = frame->location.symbol;
	struct decoded_instruction decoded;
	struct operand_scope scope;
	struct operand_names names;

	text_truncate(&pass->code.bytes, 0);
	TRY(code_reader_read(&pass->reader, function, &pass->code));
	TRY(disassembler_create(&pass->code, &disassembler));
	TRY(operand_scope_start(&scope, &pass->annotator, frame, &pass->code));
	for (size_t offset = 0; offset < pass->code.bytes.length; offset += decoded.size) {
		disassemble(disassembler, offset, &decoded);
		pass->source.count = 0;
		TRY(debug_source_frames(pass->writer->debug, frame->binary,
		                        function->start + offset, &pass->source));
		TRY(operands_name(&scope, offset, &decoded,
		                  pass->source.count && pass->source.items->file, &names));
		TRY(embedded_add_operands(pass->writer, function, pass->code.address + offset,
		                          &names));
	}
	return NULL;
}

static int compare_frames(const void *left, const void *right)
{
	const struct frame *a = left, *b = right;

	return COMPARE(a->binary->id, b->binary->id)
	               ?: COMPARE(a->location.address, b->location.address);
}

struct pmukit_error *embed_operands(struct embedded_writer *writer, struct analysis *analysis,
                                    const struct frame_table *functions)
{
	AUTO(operand_pass_free)
	struct operand_pass pass = { writer, .annotator.analysis = analysis };
	AUTO_VECTOR VECTOR(struct frame) frames = { 0 };

	vector_for_each(frame, &functions->frames)
		if (frame->binary && frame->location.symbol && frame->binary->kind != BINARY_JIT)
			TRY(vector_push(&frames, *frame));
	vector_sort(&frames, compare_frames);
	vector_for_each(frame, &frames) {
		if (frame->binary != pass.reader.binary) {
			code_reader_close(&pass.reader);
			pass.reader = (struct code_reader){ .store = analysis->symbols,
				                            .binary = frame->binary };
		}

		/* Of code that cannot be had, annotate says why if it is ever asked. */
		AUTO_POINTER(pmukit_error_free)
		struct pmukit_error *error = add_function(&pass, frame);

		if (error && pmukit_error_cause(error) == PMUKIT_NO_MEMORY)
			return TAKE(error);
	}
	return NULL;
}
