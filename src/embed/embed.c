#include "embed/embed.h"

#include "base/cursor.h"
#include "embed/accesses.h"
#include "embed/operands.h"
#include "perfdata/spool.h"
#include "perfdata/trailer.h"
#include "profile/replay.h"
#include "profile/stacks.h"
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

struct embedding {
	struct analysis analysis;
	struct embedded_writer writer;
	struct stored_accesses accesses;
	struct frame_table functions; /* Those that were sampled. */
	struct address_vector scratch;
	struct text packed;
};

static void embedding_free(struct embedding *embedding)
{
	text_free(&embedding->packed);
	vector_free(&embedding->scratch);
	frame_table_free(&embedding->functions);
	stored_accesses_free(&embedding->accesses);
	embedded_writer_free(&embedding->writer);
	analysis_free(&embedding->analysis);
}

static struct pmukit_error *add_code(struct embedding *embedding, const struct task_view *task,
                                     uint8_t cpumode, uint64_t address)
{
	const struct mapping *mapping = task_find(task, cpumode, address);

	return mapping ? embedded_add_address(&embedding->writer, mapping, address, task->time)
	               : NULL;
}

/* For an address whose mode is not recorded. Data files have no names to look for. */
static struct pmukit_error *add_pointer(struct embedding *embedding, const struct task_view *task,
                                        uint64_t address)
{
	const struct mapping *mapping = task_find(task, PERF_RECORD_MISC_USER, address);

	if (!mapping)
		return add_code(embedding, task, PERF_RECORD_MISC_KERNEL, address);
	return mapping->protection & PROT_EXEC || mapping->binary->build_id.size
	               ? add_code(embedding, task, PERF_RECORD_MISC_USER, address)
	               : NULL;
}

static struct pmukit_error *add_stack(struct embedding *embedding, const struct sample *sample,
                                      const struct task_view *task)
{
	struct stack_walk walk = { .cpumode = sample->cpumode };
	const struct raw_stack *stack = &walk.stack;
	size_t user = 0;

	TRY(sample_stack(&embedding->analysis, task, sample, &embedding->scratch, &walk.stack));
	if (sample_is_unwound(sample)) {
		while (stack->words[user++] != (uint64_t)PERF_CONTEXT_USER)
			;
		TRY(embedded_add_stack(&embedding->writer, sample, stack->words + user,
		                       stack->count - user, !stack->is_cut));
	}
	/* Reports name a return by its call, and some by itself too. */
	while (stack_walk_next(&walk)) {
		TRY(add_code(embedding, task, walk.cpumode, walk.address));
		if (walk.is_return)
			TRY(add_code(embedding, task, walk.cpumode, walk.address - 1));
	}
	return NULL;
}

/* A tracepoint's format may print any field as a kernel function. */
static struct pmukit_error *add_traced_pointers(struct embedding *embedding,
                                                const struct sample *sample,
                                                const struct task_view *task)
{
	struct cursor fields =
		cursor_over(sample->raw, sample->raw_size,
	                    embedding->analysis.header->big_endian != (BYTE_ORDER == BIG_ENDIAN));

	while (cursor_left(&fields) >= sizeof(uint64_t))
		TRY(add_code(embedding, task, PERF_RECORD_MISC_KERNEL, cursor_u64(&fields)));
	return NULL;
}

static struct pmukit_error *add_sample(void *context, const struct sample *sample,
                                       const struct task_view *task)
{
	struct embedding *embedding = context;
	const struct mapping *mapping = task_find(task, sample->cpumode, sample->ip);
	uint64_t instruction = stored_accesses_instruction(&embedding->accesses, sample);
	uint32_t frame;

	TRY(add_code(embedding, task, sample->cpumode, sample->ip));
	if (mapping) {
		TRY(embedded_add_function(&embedding->writer, mapping, sample->ip, task->time));
		TRY(frame_look_up(&embedding->functions, embedding->analysis.symbols, mapping,
		                  sample->cpumode, sample->ip, task->time, &frame));
	}
	if (instruction)
		TRY(add_code(embedding, task, sample->cpumode, instruction));
	TRY(add_stack(embedding, sample, task));
	if (sample->address)
		TRY(add_pointer(embedding, task, sample->address));
	for (size_t i = 0; i < sample->branch_count; i++) {
		TRY(add_pointer(embedding, task, sample->branches[i * WORDS_PER_BRANCH]));
		TRY(add_pointer(embedding, task, sample->branches[i * WORDS_PER_BRANCH + 1]));
	}
	return sample->raw_size && sample->event->attr.type == PERF_TYPE_TRACEPOINT
	               ? add_traced_pointers(embedding, sample, task)
	               : NULL;
}

static struct pmukit_error *collect(struct embedding *embedding, const char *path,
                                    struct symbol_options options, struct embed_result *result)
{
	struct analysis *analysis = &embedding->analysis;

	/* Objects are stored by their final names, and code by its raw ones. */
	embedding->accesses.writer = &embedding->writer;
	options.no_demangle = false;
	TRY(stored_accesses_read(&embedding->accesses, path, &options, &result->notices));
	options.no_demangle = embedding->functions.by_function = true;
	TRY(analysis_open(analysis, path, &options));
	if (analysis->header->parts.count)
		return error_new(PMUKIT_UNSUPPORTED,
		                 "%s is several files, from 'perf record --threads'; record one",
		                 path);
	embedding->writer.store = analysis->symbols;
	embedding->writer.debug = analysis->debug;
	TRY(analysis_replay_all(analysis, &(struct replay_visitor){ .sample = add_sample,
	                                                            .context = embedding,
	                                                            .retires_tasks = true }));
	result->functions = embedded_row_count(&embedding->writer, EMBEDDED_SYMBOLS);
	TRY(embed_operands(&embedding->writer, analysis, &embedding->functions));
	TRY(embedded_writer_finish(&embedding->writer, &embedding->packed, &result->binaries));
	result->added_bytes = embedding->packed.length;
	TRY(notices_add_all(&result->notices, &recording_totals(analysis->recording)->notices));
	return notices_add_all(&result->notices, symbol_store_notices(analysis->symbols));
}

struct pmukit_error *embed_copy(const char *path, const struct symbol_options *options, int fd,
                                const char *name, struct embed_result *result)
{
	AUTO(spooled_input_free) struct spooled_input input = { 0 };
	AUTO(embedding_free) struct embedding embedding = { 0 };

	TRY(spooled_input_open(&input, path));
	TRY(collect(&embedding, input.path, *options, result));
	TRY(recording_copy(embedding.analysis.recording, fd, name));
	return trailer_write(embedding.analysis.recording, &embedding.packed, fd, name);
}

struct pmukit_error *embed_in_place(const char *path, const struct symbol_options *options,
                                    struct embed_result *result)
{
	AUTO(embedding_free) struct embedding embedding = { 0 };
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0)
		return error_system(errno, "cannot write %s", path);
	TRY(collect(&embedding, path, *options, result));

	struct pmukit_error *error =
		trailer_write(embedding.analysis.recording, &embedding.packed, fd, path);

	if (error)
		(void)!ftruncate(fd, (off_t)embedding.analysis.header->file_size);
	return error;
}
