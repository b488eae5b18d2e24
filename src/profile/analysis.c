#include "profile/analysis.h"

#include "base/clock.h"

/* A thread is still sampled after it exits, while its memory is freed, and records may come late.
 */
#define GRACE_PERIOD (10 * SECOND)
#define MEMORY_FOR_EACH_BYTE 256

struct pmukit_error *analysis_open(struct analysis *analysis, const char *path,
                                   const struct symbol_options *options)
{
	TRY(recording_open(path, &analysis->recording));
	analysis->header = recording_header(analysis->recording);

	struct symbol_options chosen = *options;

	if (!chosen.kallsyms && !chosen.vmlinux)
		chosen.kallsyms = analysis->header->kallsyms;
	TRY(symbol_store_create(analysis->header, &chosen, &analysis->symbols));
	TRY(debug_info_create(analysis->symbols, analysis->header, &analysis->debug));
	TRY(tasks_create(analysis->symbols, &analysis->tasks));
	TRY_ALLOC(analysis->deferred = ARENA_NEW(&analysis->arena, struct deferred_chains, 1));
	return analysis_name_events(analysis);
}

void analysis_free(struct analysis *analysis)
{
	if (analysis->tasks)
		tasks_free(analysis->tasks);
	if (analysis->deferred)
		deferred_chains_free(analysis->deferred);
	debug_info_free_at(&analysis->debug);
	symbol_store_free_at(&analysis->symbols);
	recording_free_at(&analysis->recording);
	arena_free(&analysis->arena);
	*analysis = (struct analysis){ 0 };
}

struct pmukit_error *analysis_retire(struct analysis *analysis, uint64_t time)
{
	if (time <= GRACE_PERIOD)
		return NULL;
	deferred_chains_retire(analysis->deferred, time - GRACE_PERIOD);
	return tasks_retire(analysis->tasks, time - GRACE_PERIOD);
}

struct pmukit_error *analysis_finish(struct analysis *analysis)
{
	return deferred_chains_notice(analysis->deferred, recording_notices(analysis->recording));
}

struct pmukit_error *analysis_check_memory(const struct analysis *analysis, uint64_t bytes,
                                           unsigned allowance, const char *what)
{
	if (bytes <= allowance + analysis->bytes_read * MEMORY_FOR_EACH_BYTE)
		return NULL;
	return error_new(PMUKIT_LIMIT,
	                 "%s: %s are past the limit of %d MiB plus %d times the bytes read",
	                 analysis->header->path, what, allowance >> 20, MEMORY_FOR_EACH_BYTE);
}
