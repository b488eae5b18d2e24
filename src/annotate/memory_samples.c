/* Where each instruction's data came from, and how long that took. */
#include "annotate/annotation.h"

struct level_tally {
	struct annotated_instruction *instruction;
	const char *level;
	uint64_t samples, with_latency;
	double latencies;
};

struct memory_pass {
	struct annotations *annotations;
	struct access_stream stream;
	struct intern_table keys;
	VECTOR(struct level_tally) tallies;
	struct analysis analysis;
};

static void memory_pass_free(struct memory_pass *pass)
{
	access_stream_free(&pass->stream);
	intern_table_free(&pass->keys);
	vector_free(&pass->tallies);
	analysis_free(&pass->analysis);
}

static struct pmukit_error *add_access(struct memory_pass *pass,
                                       struct annotated_instruction *instruction,
                                       const struct memory_access *access)
{
	char key[sizeof(instruction) + sizeof(access->source->level)] = { 0 };
	uint32_t id;

	memcpy(key, &instruction, sizeof(instruction));
	strcpy(key + sizeof(instruction), access->source->level);
	TRY(intern_add(&pass->keys, key, sizeof(key), &id));
	if (id == pass->tallies.count)
		TRY(vector_push(&pass->tallies,
		                (struct level_tally){ .instruction = instruction,
		                                      .level = access->source->is_known
		                                                       ? access->source->level
		                                                       : NULL }));
	pass->tallies.items[id].samples++;
	pass->tallies.items[id].with_latency += access->sample->weight > 0;
	pass->tallies.items[id].latencies += (double)access->sample->weight;
	return NULL;
}

static struct pmukit_error *see_access(void *context, const struct memory_access *access)
{
	struct memory_pass *pass = context;

	if (access->is_filtered_out || access->method != ACCESS_HARDWARE)
		return NULL;

	const struct frame *frame = &pass->stream.frames.frames.items[access->frame];
	const char *event = pass->analysis.event_names[access->sample->event->index];

	/* The same records give the same binaries the same ids. */
	vector_for_each(annotation, pass->annotations) {
		uint64_t offset = frame->location.address - annotation->symbol->start;

		if (!frame->binary || frame->binary->id != annotation->binary->id ||
		    offset >= annotation->symbol->size ||
		    strcmp(frame->binary->path, annotation->binary->path) != 0 ||
		    strcmp(event, annotation->event_name) != 0)
			continue;

		struct annotated_instruction *instruction = annotation_find(
			annotation, annotation->instructions.items->address + offset);

		if (instruction)
			TRY(add_access(pass, instruction, access));
	}
	return NULL;
}

static int compare_tallies(const void *left, const void *right)
{
	const struct level_tally *a = left, *b = right;

	return COMPARE(a->instruction->address, b->instruction->address) ?: COMPARE((uintptr_t)a->instruction, (uintptr_t)b->instruction)
	       ?: COMPARE(b->samples, a->samples) ?: strcmp(a->level ?: "", b->level ?: "");
}

struct pmukit_error *annotations_add_memory(struct annotator *annotator,
                                            const struct symbol_options *options,
                                            const struct filter *filter,
                                            struct annotations *annotations)
{
	const struct recording_header *header = annotator->analysis->header;
	AUTO(memory_pass_free) struct memory_pass pass = { .annotations = annotations };

	if (!annotations->count ||
	    !recording_samples(header, PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_ADDR))
		return NULL;
	if (!header->file_size)
		return notices_add(annotator->notices, NOTICE_SKIPPED_DATA,
		                   "save the recording to a file",
		                   "a pipe cannot be read twice, so there are no cache levels");
	TRY(analysis_open(&pass.analysis, header->given_path, options));

	struct pmukit_error *error =
		access_stream_run(&pass.stream, &pass.analysis, filter, see_access, &pass);

	/* Such as samples that were asked for their data source, and have none. */
	if (error && pmukit_error_cause(error) != PMUKIT_NO_MEMORY) {
		pmukit_error_free(error);
		return NULL;
	}
	TRY(error);
	vector_sort(&pass.tallies, compare_tallies);
	for (size_t first = 0, end; first < pass.tallies.count; first = end) {
		struct level_tally sum = pass.tallies.items[first];

		for (end = first + 1; end < pass.tallies.count &&
		                      pass.tallies.items[end].instruction == sum.instruction;
		     end++) {
			sum.with_latency += pass.tallies.items[end].with_latency;
			sum.latencies += pass.tallies.items[end].latencies;
		}
		if (sum.level)
			TRY_ALLOC(sum.instruction->level =
			                  arena_string(&annotator->arena, sum.level));
		sum.instruction->mean_latency =
			sum.with_latency ? sum.latencies / (double)sum.with_latency : 0;
	}
	return NULL;
}
