#include "profile/inject.h"
#include "analysis_options.h"
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>

/* That of the result, or for a stream the current one. The caller frees it. */
static struct pmukit_error *find_jit_folder(const struct output *output, char **folder)
{
	AUTO_FREE char *copy = strdup(output->is_draft ? output->path : ".");

	TRY_ALLOC(copy);
	*folder = realpath(dirname(copy), NULL);
	return *folder ? NULL : error_system(errno, "cannot find a folder for the JIT's code");
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	struct inject_options options = { 0 };
	const char *input = "-", *path = "-";
	bool jit = false, in_sampled_mappings = false, in_all_mappings = false;
	struct operands operands;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_FLAG('b', "build-ids", &options.sampled_ids, "add the build ids of the sampled binaries"),
		OPTION_FLAG(0, "buildid-all", &options.all_ids, "or of all that were mapped"),
		OPTION_FLAG('B', "mmap2-buildids", &in_sampled_mappings, "as -b, and put them in the mappings too"),
		OPTION_FLAG(0, "mmap2-buildid-all", &in_all_mappings, "the same for all"),
		OPTION_STRING(0, "known-build-ids", "LIST", &options.known_ids, "use these: 'ID PATH,...', or file://NAME"),
		OPTION_FLAG('j', "jit", &jit, "write a jitdump's sampled functions beside the result"),
		OPTION_STRING('i', "input", "FILE", &input, "the recording (standard input)"),
		OPTION_STRING('o', "output", "FILE", &path, "where to write (standard output)"),
		OPTIONS_SYMBOL_FILES(&options.symbols),
		{ 0 },
	};
	// clang-format on
	AUTO_OUTPUT struct output output = { 0 };
	AUTO_NOTICES struct notices notices = { 0 };
	AUTO_FREE char *folder = NULL;

	(void)status;
	TRY(options_parse(&inject_command, specs, argc, argv, &operands));
	if (operands.count)
		return error_new(PMUKIT_INVALID,
		                 "name the recording with -i, and the result with -o");
	options.sampled_ids |= in_sampled_mappings;
	options.all_ids |= in_all_mappings;
	options.ids_in_mappings = in_sampled_mappings || in_all_mappings;
	if (options.known_ids && !options.sampled_ids && !options.all_ids)
		return error_new(PMUKIT_INVALID, "--known-build-ids needs -b or --buildid-all");
	/* A recording holds other processes' addresses, and maybe their memory. */
	umask(077);
	TRY(output_open(&output, path, OUTPUT_WHOLE));
	if (isatty(fileno(output.stream)))
		return error_new(PMUKIT_INVALID, "a recording is not for a terminal; add -o FILE");
	if (jit)
		TRY(find_jit_folder(&output, &folder));
	options.jit_folder = folder;
	options.as_stream = !output.is_draft;
	TRY(inject_copy(input, &options, fileno(output.stream), output.path ?: "the output",
	                &notices));
	TRY(output_close(&output));
	notices_print(&notices, stderr);
	return NULL;
}

const struct command inject_command = {
	.name = "inject",
	.summary = "Add build ids or a JIT's code to a recording, for perf's sake",
	.usage = "inject [-b] [--jit] [-i FILE] [-o FILE]",
	.examples = "  perf record -o - ./app | pmukit inject -b -o perf.data\n"
		    "  pmukit inject --jit -i perf.data -o perf.jit.data\n",
	.run = run,
};
