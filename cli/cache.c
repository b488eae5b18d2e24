#include "symbol/cache.h"
#include "options.h"
#include "output/table.h"
#include "subcommands.h"
#include <time.h>

static const struct command list_cached_command, prune_command;

static struct pmukit_error *print_entries(const struct cache_entries *entries, const char *verb,
                                          const struct output_options *options)
{
	static const struct table_column columns[] = {
		{ .name = "id", .title = "Id" },
		{ .name = "size", .title = "Bytes", .kind = COLUMN_INTEGER },
		{ .name = "used", .title = "Last used" },
		{ .name = "path", .title = "Path" },
	};
	AUTO_TABLE struct table table = TABLE(columns);
	struct output output = { .stream = stdout };
	uint64_t total = 0;

	TRY(format_choose(options, TABLE_FORMATS, &output.format));
	vector_for_each(entry, entries) {
		char used[32];

		strftime(used, sizeof(used), "%Y-%m-%dT%H:%M:%SZ",
		         gmtime_r(&entry->used.tv_sec, &(struct tm){ 0 }));
		table_add(&table, entry->id);
		table_add_uint(&table, entry->size);
		table_add(&table, used);
		table_add(&table, entry->origin);
		total += entry->size;
	}
	if (entries->count || output.format != FORMAT_TABLE)
		TRY(table_write(&table, &output));
	if (output.format == FORMAT_TABLE)
		printf("%s %zu entr%s, %.1f MiB\n", verb, entries->count,
		       entries->count == 1 ? "y" : "ies", (double)total / (1 << 20));
	return NULL;
}

static struct pmukit_error *run_on_cache(const struct command *command, int argc, char **argv)
{
	AUTO(cache_free) struct file_cache cache = { 0 };
	AUTO_VECTOR struct cache_entries entries = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	struct output_options output = { 0 };
	const char *folder = NULL, *size = NULL;
	bool prunes = command == &prune_command, all = false;
	struct operands operands;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_STRING(0, "size", "SIZE", &size, "leave at most this much (PMUKIT_CACHE_SIZE, or 2G)"),
		OPTION_FLAG(0, "all", &all, "remove all that pmukit stored"),
		OPTION_STRING(0, "buildid-dir", "DIR", &folder, "the cache (~/.debug)"),
		OPTIONS_FORMAT(&output, "table, csv or json"),
		{ 0 },
	};
	// clang-format on

	TRY(options_parse(command, prunes ? specs : specs + 2, argc, argv, &operands));
	if (operands.count)
		return error_new(PMUKIT_INVALID, "%s takes only options, not '%s'", command->name,
		                 operands.words[0]);
	TRY(format_choose(&output, TABLE_FORMATS, &(enum output_format){ 0 }));
	TRY(cache_open(&cache, folder));
	if (size)
		TRY(cache_parse_size("--size", size, &cache.limit));
	TRY(prunes ? cache_prune(&cache, all ? 0 : cache.limit, &arena, &entries)
	           : cache_list(&cache, &arena, &entries));
	return print_entries(&entries, prunes ? "removed" : "the cache has", &output);
}

static struct pmukit_error *run_list(int argc, char **argv, int *status)
{
	(void)status;
	return run_on_cache(&list_cached_command, argc, argv);
}

static struct pmukit_error *run_prune(int argc, char **argv, int *status)
{
	(void)status;
	return run_on_cache(&prune_command, argc, argv);
}

static struct pmukit_error *run_cache(int argc, char **argv, int *status)
{
	static const struct command *const members[] = { &list_cached_command, &prune_command,
		                                         NULL };

	return run_subcommand(&cache_command, members, argc, argv, status);
}

static const struct command list_cached_command = {
	.name = "cache list",
	.summary = "List the files that record has kept, the latest first",
	.usage = "cache list [OPTIONS]",
	.examples = "  pmukit cache list --json\n",
	.run = run_list,
};

static const struct command prune_command = {
	.name = "cache prune",
	.summary = "Remove the least recently used of them",
	.usage = "cache prune [OPTIONS]",
	.examples = "  pmukit cache prune --size 500M\n"
		    "  pmukit cache prune --all\n",
	.run = run_prune,
};

const struct command cache_command = {
	.name = "cache",
	.summary = "List or prune the binaries that record keeps",
	.usage = "cache list|prune [OPTIONS]",
	.examples = "  pmukit cache list\n"
		    "  pmukit cache prune --size 500M\n",
	.run = run_cache,
};
