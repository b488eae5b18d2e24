#include "profile/analysis.h"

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
	return analysis_name_events(analysis);
}

void analysis_free(struct analysis *analysis)
{
	if (analysis->tasks)
		tasks_free(analysis->tasks);
	debug_info_free_at(&analysis->debug);
	symbol_store_free_at(&analysis->symbols);
	recording_free_at(&analysis->recording);
	arena_free(&analysis->arena);
	*analysis = (struct analysis){ 0 };
}
