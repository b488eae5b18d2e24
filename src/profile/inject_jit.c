/*
 * A function is mapped just before the first sample that needs it, and again if something has
 * covered it since. So no record has to be removed, and code that never ran gets no file.
 */
#include "profile/inject.h"

#include "base/bisect.h"
#include "base/file.h"
#include "profile/replay.h"
#include "profile/stacks.h"
#include "symbol/jit.h"
#include "symbol/jit_elf.h"
#include "symbol/store.h"
#include <errno.h>
#include <fcntl.h>

struct jit_mapping {
	struct mapping mapping;
	const struct jit_code *code;
	const struct mapping *memory; /* The recorded one that it lies in. */
};

struct jit_injector {
	struct analysis *analysis;
	struct amendments *amendments;
	const char *folder;
	struct intern_table pids, codes;
	VECTOR(const struct address_space *) spaces; /* By process: only the added mappings. */
	VECTOR(struct recorded_file) files;          /* By code. */
	struct address_vector scratch;
};

static void jit_injector_free(struct jit_injector *injector)
{
	intern_table_free(&injector->pids);
	intern_table_free(&injector->codes);
	vector_free(&injector->spaces);
	vector_free(&injector->files);
	vector_free(&injector->scratch);
}

/* The folder may be /tmp, so nothing is written through what is already there. */
static struct pmukit_error *write_new_file(const char *path, const struct text *contents)
{
	unlink(path);

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	return fd < 0 ? error_system(errno, "cannot write %s", path)
	              : file_write_all(fd, contents->data, contents->length, path);
}

/* It has the name that perf would give it, which people's scripts look for. */
static struct pmukit_error *file_of_code(struct jit_injector *injector, const struct binary *binary,
                                         const struct jit_code *code, struct recorded_file *file)
{
	AUTO_TEXT struct text contents = { 0 };
	uint32_t id;

	TRY(intern_add(&injector->codes, &(uintptr_t){ (uintptr_t)code }, sizeof(uintptr_t), &id));
	if (id < injector->files.count) {
		*file = injector->files.items[id];
		return NULL;
	}

	size_t number = vector_partition(earlier, &jit_dump_of(binary)->codes,
	                                 (*earlier)->symbol.start < code->symbol.start);

	*file = (struct recorded_file){ .cpumode = PERF_RECORD_MISC_USER };
	TRY_ALLOC(file->path = arena_printf(&injector->analysis->arena, "%s/jitted-%d-%zu.so",
	                                    injector->folder, binary->contents->jit_pid, number));
	TRY(jit_make_elf(injector->analysis->symbols, binary, code, &contents, &file->build_id));
	TRY(write_new_file(file->path, &contents));
	return vector_push(&injector->files, *file)
	               ?: vector_push(&injector->amendments->files, *file);
}

static struct pmukit_error *map_code(struct jit_injector *injector, const struct task_view *task,
                                     struct jit_mapping wanted, const struct address_space **space)
{
	struct added_mappings *added = &injector->amendments->mappings;
	struct arena *arena = &injector->analysis->arena;
	const struct jit_mapping *kept = arena_copy(arena, &wanted, sizeof(wanted));
	struct recorded_file file;

	TRY_ALLOC(kept);
	TRY(address_space_map(arena, space, &kept->mapping, added->count + 1));
	TRY(file_of_code(injector, wanted.memory->binary, wanted.code, &file));
	return vector_push(added, (struct task_record){ .kind = TASK_MMAP,
	                                                .time = task->time - (task->time > 0),
	                                                .pid = task->pid,
	                                                .tid = task->tid,
	                                                .name = file.path,
	                                                .start = wanted.mapping.start,
	                                                .length = wanted.code->symbol.size,
	                                                .file_offset = JIT_ELF_CODE_OFFSET,
	                                                .build_id = file.build_id });
}

static struct pmukit_error *cover_address(struct jit_injector *injector,
                                          const struct task_view *task, uint64_t address)
{
	const struct mapping *memory = task_find(task, PERF_RECORD_MISC_USER, address);
	struct location location = { .address = address };
	uint32_t process;

	if (!memory || memory->binary->kind != BINARY_JIT)
		return NULL;
	TRY(jit_locate(injector->analysis->symbols, memory->binary, task->time, &location));

	const struct jit_code *code = jit_dump_code(jit_dump_of(memory->binary), location.address);

	if (!code || !code->file_offset)
		return NULL;
	TRY(intern_add(&injector->pids, &task->pid, sizeof(task->pid), &process));
	if (process == injector->spaces.count)
		TRY(vector_push(&injector->spaces, NULL));

	const struct address_space **space = &injector->spaces.items[process];
	const struct jit_mapping *present = (const void *)address_space_find(*space, address);
	uint64_t start = address - (location.address - code->symbol.start);
	struct jit_mapping wanted = { { .start = start, .end = start + code->symbol.size },
		                      code,
		                      memory };

	if (present && present->code == code && present->memory == memory &&
	    present->mapping.start == start)
		return NULL;
	return map_code(injector, task, wanted, space);
}

static struct pmukit_error *cover_sample(void *context, const struct sample *sample,
                                         const struct task_view *task)
{
	struct jit_injector *injector = context;
	struct stack_walk walk = { .cpumode = sample->cpumode };

	if (sample->cpumode == PERF_RECORD_MISC_USER)
		TRY(cover_address(injector, task, sample->ip));
	TRY(sample_stack(injector->analysis, task, sample, &injector->scratch, &walk.stack));
	while (stack_walk_next(&walk))
		if (walk.cpumode == PERF_RECORD_MISC_USER)
			TRY(cover_address(injector, task, walk.address - walk.is_return));
	for (size_t i = 0; i < sample->branch_count; i++) {
		TRY(cover_address(injector, task, sample->branches[i * WORDS_PER_BRANCH]));
		TRY(cover_address(injector, task, sample->branches[i * WORDS_PER_BRANCH + 1]));
	}
	return NULL;
}

struct pmukit_error *inject_jit_code(struct analysis *analysis, const char *folder,
                                     struct amendments *amendments, struct notices *notices)
{
	AUTO(jit_injector_free)
	struct jit_injector injector = { .analysis = analysis,
		                         .amendments = amendments,
		                         .folder = folder };

	vector_for_each(event, &analysis->header->events)
		if (!((*event)->attr.sample_type & PERF_SAMPLE_TIME) ||
		    !(*event)->attr.sample_id_all)
			return error_new(
				PMUKIT_INVALID,
				"--jit needs samples with times; record with -k monotonic");
	TRY(analysis_replay(analysis, cover_sample, &injector));
	TRY(notices_add_all(notices, symbol_store_notices(analysis->symbols)));
	if (injector.files.count)
		return NULL;
	return notices_add(notices, NOTICE_MISSING_NAMES,
	                   "have the runtime write one, as node --perf-prof does",
	                   "no sampled code is in a jitdump, so --jit added nothing");
}
