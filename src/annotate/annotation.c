#include "annotate/annotation.h"

#include "annotate/operands.h"
#include "base/bisect.h"
#include "base/scan.h"
#include <inttypes.h>

/* Of a function's period: a sample that skidded is pointed out from this share on. */
#define SKID_WORTH_A_MARK 0.05
#define POWER_MARK BIT(8)

struct annotating {
	struct annotator *annotator;
	struct annotation *annotation;
	struct function_code code;
	struct operand_scope scope;
	struct source_frame_vector source;
	struct text scratch;
};

static void annotating_free(struct annotating *work)
{
	text_free(&work->code.bytes);
	vector_free(&work->source);
	text_free(&work->scratch);
}

void annotation_free(struct annotation *annotation)
{
	vector_free(&annotation->instructions);
	arena_free(&annotation->arena);
}

void annotator_free(struct annotator *annotator)
{
	object_store_free_at(&annotator->objects);
	recovery_free_at(&annotator->recovery);
	source_texts_free(&annotator->sources);
	arena_free(&annotator->arena);
}

static struct annotated_instruction *instruction_around(const struct annotation *annotation,
                                                        uint64_t address)
{
	size_t before = vector_partition(each, &annotation->instructions, each->address <= address);

	return before ? &annotation->instructions.items[before - 1] : NULL;
}

struct annotated_instruction *annotation_find(const struct annotation *annotation, uint64_t address)
{
	struct annotated_instruction *found = instruction_around(annotation, address);

	return found && found->address == address ? found : NULL;
}

static void write_target(struct annotating *work, uint64_t target, struct location outside)
{
	uint64_t offset = target - work->code.address;

	if (offset < work->code.bytes.length)
		text_printf(&work->scratch, " <+0x%" PRIx64 ">", offset);
	if (!outside.symbol)
		return;
	text_printf(&work->scratch, " <%s",
	            symbol_name(work->annotator->analysis->symbols, outside.symbol));
	if (outside.address != outside.symbol->start)
		text_printf(&work->scratch, "+0x%" PRIx64, outside.address - outside.symbol->start);
	text_add_char(&work->scratch, '>');
}

static struct pmukit_error *add_source(struct annotating *work, size_t offset,
                                       struct annotated_instruction *instruction)
{
	struct annotation *annotation = work->annotation;
	struct analysis *analysis = work->annotator->analysis;
	const struct annotated_instruction *last =
		annotation->instructions.count ? vector_last(&annotation->instructions) : NULL;

	work->source.count = 0;
	TRY(debug_source_frames(analysis->debug, annotation->binary,
	                        annotation->symbol->start + offset, &work->source));

	const struct source_frame *source = work->source.items;

	if (!work->source.count || !source->file)
		return NULL;
	instruction->file = source->file;
	instruction->line = source->line;
	instruction->inlined_function =
		work->source.count > 1 ? source->function ?: "[unknown]" : NULL;
	instruction->starts_line = !last || last->line != source->line || !last->file ||
	                           strcmp(last->file, source->file) != 0;
	return source_texts_line(&work->annotator->sources, analysis->symbols, annotation->binary,
	                         source, &instruction->source_text);
}

static struct pmukit_error *add_instructions(struct annotating *work)
{
	AUTO_POINTER(disassembler_free) struct disassembler *disassembler = NULL;
	struct annotation *annotation = work->annotation;
	struct decoded_instruction decoded;

	TRY(disassembler_create(&work->code, &disassembler));
	for (size_t offset = 0; offset < work->code.bytes.length; offset += decoded.size) {
		disassemble(disassembler, offset, &decoded);

		struct annotated_instruction instruction = { .address = work->code.address + offset,
			                                     .target = decoded.target,
			                                     .never_falls_through =
			                                             decoded.never_falls_through };
		struct operand_names names;

		TRY(add_source(work, offset, &instruction));
		TRY(operands_name(&work->scope, offset, &decoded, instruction.file, &names));
		instruction.data = names.variable ? symbol_name(work->annotator->analysis->symbols,
		                                                names.variable)
		                                  : names.field;
		text_truncate(&work->scratch, 0);
		text_add(&work->scratch, decoded.text);
		if (decoded.target)
			write_target(work, decoded.target, names.target);
		TRY(text_check(&work->scratch));
		TRY_ALLOC(instruction.text = arena_string(&annotation->arena, work->scratch.data));
		TRY(vector_push(&annotation->instructions, instruction));
	}
	return NULL;
}

struct jump {
	size_t from, to;
};

static int compare_lengths(const void *left, const void *right)
{
	const struct jump *a = left, *b = right;

	return COMPARE(MAX(a->from, a->to) - MIN(a->from, a->to),
	               MAX(b->from, b->to) - MIN(b->from, b->to))
	               ?: COMPARE(a->from, b->from);
}

static bool draw_in_lane(struct annotated_instruction *instructions, struct jump jump, int lane)
{
	size_t first = MIN(jump.from, jump.to), last = MAX(jump.from, jump.to);

	for (size_t i = first; i <= last; i++)
		if (instructions[i].lanes[lane] != ' ' && instructions[i].lanes[lane] != '-')
			return false;
	for (size_t i = first; i <= last; i++)
		instructions[i].lanes[lane] = (char)(i == first ? ',' : i == last ? '`' : '|');
	for (int right = lane + 1; right <= JUMP_LANES; right++) {
		char *ends[] = { &instructions[first].lanes[right],
			         &instructions[last].lanes[right] };

		array_for_each(end, ends)
			**end = (char)(**end == ' ' ? '-' : **end);
	}
	return true;
}

/* The shortest are drawn first, nearest the code. Those with no lane left keep only their
 * arrowhead. */
static struct pmukit_error *draw_jumps(struct annotation *annotation)
{
	struct annotated_instruction *instructions = annotation->instructions.items;
	AUTO_VECTOR VECTOR(struct jump) jumps = { 0 };

	vector_for_each(instruction, &annotation->instructions) {
		struct annotated_instruction *target =
			instruction->target ? annotation_find(annotation, instruction->target)
					    : NULL;

		memset(instruction->lanes, ' ', JUMP_LANES + 1);
		if (target && target != instructions)
			TRY(vector_push(&jumps, (struct jump){ instruction - instructions,
			                                       target - instructions }));
	}
	vector_sort(&jumps, compare_lengths);
	vector_for_each(jump, &jumps) {
		for (int lane = JUMP_LANES - 1;
		     lane >= 0 && !draw_in_lane(instructions, *jump, lane);)
			lane--;
		instructions[jump->to].is_jump_target = true;
		instructions[jump->to].lanes[JUMP_LANES] = '>';
	}
	return NULL;
}

/* AMD's IBS tags an instruction and follows it, so it needs no precise level. */
static bool is_on_ibs(const struct recording_header *header, const struct perf_event_attr *attr)
{
	vector_for_each(pmu, &header->pmus)
		if (pmu->type == attr->type && skip_prefix(pmu->name, "ibs_"))
			return true;
	return false;
}

/* POWER marks the loads and stores that it samples in the same way. */
static bool is_marked_access(const struct recording_header *header,
                             const struct perf_event_attr *attr)
{
	return header->arch == ARCH_POWERPC && attr->type == PERF_TYPE_RAW &&
	       attr->config & POWER_MARK && attr->sample_type & PERF_SAMPLE_DATA_SRC;
}

bool event_skids(const struct recording_header *header, const struct perf_event_attr *attr)
{
	if (is_on_ibs(header, attr) || is_marked_access(header, attr))
		return false;
	if (attr->type == PERF_TYPE_SOFTWARE)
		return attr->config == PERF_COUNT_SW_CPU_CLOCK ||
		       attr->config == PERF_COUNT_SW_TASK_CLOCK;
	return attr->type != PERF_TYPE_TRACEPOINT && attr->precise_ip < 2;
}

static void mark_hot_places(struct annotation *annotation)
{
	struct annotated_instruction *instructions = annotation->instructions.items;

	for (size_t i = 1; i < annotation->instructions.count; i++) {
		if (instructions[i].weight.period > instructions[annotation->hottest].weight.period)
			annotation->hottest = i;
		/* After a jump, any of several may have come before. */
		instructions[i - 1].is_likely_cause =
			annotation->skids && !instructions[i].is_jump_target &&
			!instructions[i - 1].never_falls_through &&
			(double)instructions[i].weight.period >=
				SKID_WORTH_A_MARK * (double)annotation->weight.period;
	}
}

struct pmukit_error *annotate_code(struct annotator *annotator, const struct frame *frame,
                                   struct annotation *annotation)
{
	AUTO(annotating_free)
	struct annotating work = { .annotator = annotator, .annotation = annotation };

	annotation->symbol = frame->location.symbol;
	annotation->binary = frame->binary;
	TRY(function_code_read(annotator->analysis->symbols, frame->binary, annotation->symbol,
	                       &work.code));
	TRY(operand_scope_start(&work.scope, annotator, frame, &work.code));
	TRY(add_instructions(&work));
	return draw_jumps(annotation);
}

struct annotated_instruction *annotation_locate(const struct annotation *annotation,
                                                uint64_t address)
{
	if (!annotation->instructions.count)
		return NULL;
	return instruction_around(annotation, address - annotation->symbol->start +
	                                              annotation->instructions.items[0].address);
}

struct pmukit_error *annotate(struct annotator *annotator, const struct place *place,
                              uint32_t event, struct thread_choice threads,
                              struct annotation *annotation)
{
	AUTO_VECTOR struct code_samples hits = { 0 };
	struct analysis *analysis = annotator->analysis;
	struct frame frame;

	annotation->event_name = analysis->event_names[event];
	annotation->skids =
		event_skids(analysis->header, &analysis->header->events.items[event]->attr);
	TRY(profile_find_samples(annotator->profile, place, event, threads, &frame, &hits));
	if (!hits.count)
		return place->raw_name
		               ? error_new(PMUKIT_NOT_FOUND, "no sample was taken in %s itself",
		                           place_name(place))
		               : error_new(PMUKIT_NOT_FOUND,
		                           "no function with samples is known at %#" PRIx64
		                           " in %s",
		                           place->address, place->dso);
	annotation->name = place_name(place) ?: frame.location.symbol->raw_name;

	struct pmukit_error *error = annotate_code(annotator, &frame, annotation);

	if (error)
		return error_wrap(error, "cannot annotate %s", annotation->name);
	vector_for_each(hit, &hits) {
		struct annotated_instruction *instruction =
			annotation_locate(annotation, hit->address);

		weight_add(&annotation->weight, hit->weight.samples, hit->weight.period);
		if (instruction)
			weight_add(&instruction->weight, hit->weight.samples, hit->weight.period);
	}
	mark_hot_places(annotation);
	if (!annotation->skids)
		return NULL;
	return notices_add(
		annotator->notices, NOTICE_ESTIMATE,
		analysis->header->events.items[event]->attr.type == PERF_TYPE_SOFTWARE
			? NULL
			: "record with :pp where the CPU has it",
		"%s skids: a sample tends to land after the instruction that cost the time",
		annotation->event_name);
}

void add_instruction_remarks(struct text *text, const struct annotated_instruction *instruction)
{
	size_t start = text->length;

	if (instruction->data)
		text_add(text, instruction->data);
	if (instruction->level)
		text_printf(text, "%s%s", text->length > start ? ", " : "", instruction->level);
	if (instruction->mean_latency)
		text_printf(text, "%s%.0f cycles", text->length > start ? ", " : "",
		            instruction->mean_latency);
	if (instruction->is_likely_cause)
		text_printf(text, "%slikely cause of the next", text->length > start ? ", " : "");
}
