#include "profile/binaries.h"

#include "profile/replay.h"
#include "profile/stacks.h"
#include "symbol/cache.h"
#include "symbol/identity.h"
#include <spawn.h>
#include <sys/wait.h>

struct listing {
	struct analysis *analysis;
	struct binary_vector by_id; /* NULL unless it was sampled. */
	struct address_vector scratch;
};

static void listing_free(struct listing *listing)
{
	vector_free(&listing->by_id);
	vector_free(&listing->scratch);
}

static struct pmukit_error *note_mapping(struct listing *listing, const struct mapping *mapping)
{
	while (mapping && listing->by_id.count <= mapping->binary->id)
		TRY(vector_push(&listing->by_id, NULL));
	if (mapping)
		listing->by_id.items[mapping->binary->id] = mapping->binary;
	return NULL;
}

static struct pmukit_error *note_sample(void *context, const struct sample *sample,
                                        const struct task_view *task)
{
	struct listing *listing = context;
	struct stack_walk walk = { .cpumode = sample->cpumode };

	TRY(note_mapping(listing, task_find(task, sample->cpumode, sample->ip)));
	TRY(sample_stack(listing->analysis, task, sample, &listing->scratch, &walk.stack));
	while (stack_walk_next(&walk))
		TRY(note_mapping(listing, task_find(task, walk.cpumode, walk.address)));
	return NULL;
}

static struct pmukit_error *note_record(void *context, const struct replayed_record *record,
                                        const struct task_view *task)
{
	struct listing *listing = context;
	struct mapping mapping = { 0 };

	(void)task;
	if (record->change.kind != TASK_MMAP)
		return NULL;
	TRY(symbol_store_binary(listing->analysis->symbols, &record->change, &mapping.binary));
	return note_mapping(listing, &mapping);
}

struct pmukit_error *list_binaries(struct analysis *analysis, bool only_sampled,
                                   struct binary_vector *binaries)
{
	AUTO(listing_free) struct listing listing = { .analysis = analysis };

	TRY(analysis_replay_all(
		analysis, &(struct replay_visitor){ .sample = only_sampled ? note_sample : NULL,
	                                            .record = only_sampled ? NULL : note_record,
	                                            .context = &listing,
	                                            .retires_tasks = true }));
	vector_for_each(binary, &listing.by_id)
		if (*binary)
			TRY(vector_push(binaries, *binary));
	return NULL;
}

static struct pmukit_error *add_to_archive(struct analysis *analysis, struct binary *binary,
                                           struct file_cache *folder, size_t *count)
{
	AUTO_ELF_FILE struct elf_file file = { 0 };
	AUTO_ELF_FILE struct elf_file debug = { 0 };
	struct build_id id;

	if (binary->kind != BINARY_FILE)
		return NULL;
	TRY(binary_open(analysis->symbols, binary, PART_LOADED, &file));
	if (!file.elf || file.fd < 0)
		return NULL;
	elf_file_identify(&file, &id);
	if (cache_refresh(folder, &id, CACHED_ELF, 0))
		return NULL;
	TRY(cache_add(folder, &id, CACHED_ELF, file.fd, binary->path));
	++*count;
	if (!elf_has_dwarf(file.elf) && !is_fingerprint(&id))
		TRY(binary_open(analysis->symbols, binary, PART_DWARF, &debug));
	return debug.elf && debug.fd >= 0
	               ? cache_add(folder, &id, CACHED_DEBUG, debug.fd, binary->path)
	               : NULL;
}

static struct pmukit_error *run_tar(const char *folder, int fd)
{
	char *words[] = { "tar", "-C", (char *)folder, "-cjf", "-", ".", NULL };
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t pid;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fd, STDOUT_FILENO);

	int number = posix_spawnp(&pid, words[0], &actions, NULL, words, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (number)
		return error_system(number, "cannot run tar");
	if (waitpid(pid, &status, 0) < 0 || status)
		return error_new(PMUKIT_UNSUPPORTED, "tar, which needs bzip2, has failed");
	return NULL;
}

struct pmukit_error *archive_binaries(struct analysis *analysis,
                                      const struct binary_vector *binaries, int fd, size_t *count)
{
	/* tar fails if another link to a file is made or removed while it reads. */
	AUTO(cache_free) struct file_cache folder = { .never_links = true };

	TRY(cache_make_temporary(&folder));
	vector_for_each(binary, binaries)
		TRY(add_to_archive(analysis, *binary, &folder, count));
	return *count ? run_tar(folder.folder.data, fd)
	              : error_new(PMUKIT_NOT_FOUND, "no sampled program or library can be found");
}
