/* perf's way to add to the cache and list it. `pmukit cache` does the rest. */
#include "base/file.h"
#include "options.h"
#include "output/escape.h"
#include "symbol/build_id.h"
#include "symbol/cache.h"

static struct pmukit_error *add_binary(struct file_cache *cache, const char *path)
{
	AUTO_FREE char *origin = realpath(path, NULL);
	AUTO_CLOSE int fd = -1;
	struct build_id id;

	TRY(elf_read_build_id(path, &id));
	if (!id.size)
		return error_new(PMUKIT_INVALID, "%s has no build id; link it with --build-id",
		                 path);
	TRY(file_open_regular(path, &fd));

	struct pmukit_error *error = cache_add(cache, &id, CACHED_ELF, fd, origin ?: path);

	return error ? error_wrap(error, "%s", path) : NULL;
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	AUTO(cache_free) struct file_cache cache = { 0 };
	AUTO_VECTOR struct string_vector lists = { 0 };
	AUTO_VECTOR struct cache_entries entries = { 0 };
	AUTO_ARENA struct arena arena = { 0 };
	const char *folder = NULL;
	struct operands operands;
	bool prints = false;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_LIST('a', "add", "FILES", &lists, "keep these binaries, separated by commas"),
		OPTION_FLAG('l', "list", &prints, "print the build id and path of each that pmukit keeps"),
		OPTION_STRING(0, "buildid-dir", "DIR", &folder, "the cache (~/.debug)"),
		{ 0 },
	};
	// clang-format on

	(void)status;
	TRY(options_parse(&buildid_cache_command, specs, argc, argv, &operands));
	if (operands.count || (!lists.count && !prints))
		return error_new(PMUKIT_INVALID, "buildid-cache takes --add FILES or --list");
	TRY(cache_open(&cache, folder));
	vector_for_each(list, &lists) {
		char *rest = arena_string(&arena, *list);

		TRY_ALLOC(rest);
		while (rest)
			TRY(add_binary(&cache, strsep(&rest, ",")));
	}
	if (prints)
		TRY(cache_list(&cache, &arena, &entries));
	vector_for_each(entry, &entries) {
		print_visible(stdout, entry->id);
		putchar(' ');
		print_visible(stdout, entry->origin ?: "");
		putchar('\n');
	}
	return NULL;
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "Add binaries to the cache that reports read",
	.usage = "buildid-cache [OPTIONS]",
	.examples = "  pmukit buildid-cache --add ./app\n",
	.run = run,
};
