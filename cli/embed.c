#include "embed/embed.h"
#include "analysis_options.h"
#include <sys/stat.h>

static struct pmukit_error *write_embedded(const char *input, const char *path,
                                           const struct symbol_options *symbols, bool quiet)
{
	AUTO_OUTPUT struct output output = { 0 };

	/* A recording holds other processes' addresses, and maybe their memory. */
	umask(077);
	TRY(output_open(&output, path, OUTPUT_WHOLE));
	if (isatty(fileno(output.stream)))
		return error_new(PMUKIT_INVALID, "a recording is not for a terminal; name a file");

	AUTO(embed_result_free) struct embed_result result = { 0 };

	TRY(embed_copy(input, symbols, fileno(output.stream), path, &result));
	TRY(output_close(&output));
	vector_for_each(notice, &result.notices)
		print_notice("warning: %s", notice->line);
	if (!quiet)
		print_notice("wrote %s, with %zu functions of %zu binaries (%.3f MB more)", path,
		             result.functions, result.binaries, (double)result.added_bytes / 1e6);
	return NULL;
}

static struct pmukit_error *run_embed(int argc, char **argv, int *status)
{
	struct symbol_options symbols = { 0 };
	const char *input = "perf.data", *path = NULL;
	struct operands operands;
	bool quiet = false;
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_STRING('i', "input", "FILE", &input, "the recording (perf.data); - is standard input"),
		OPTION_STRING('o', "output", "FILE", &path, "where to write, which may be the same file"),
		OPTIONS_SYMBOL_FILES(&symbols),
		OPTION_FLAG('q', "quiet", &quiet, "print only errors and warnings"),
		{ 0 },
	};
	// clang-format on

	(void)status;
	TRY(options_parse(&embed_command, specs, argc, argv, &operands));
	if (operands.count || !path)
		return error_new(PMUKIT_INVALID,
		                 "name the recording with -i, and the result with -o");
	return write_embedded(input, path, &symbols, quiet);
}

const struct command embed_command = {
	.name = "embed",
	.summary = "Make a recording that needs no binary",
	.usage = "embed [-i FILE] -o FILE [OPTIONS]",
	.examples = "  pmukit embed -i perf.data -o portable.data\n"
		    "  pmukit embed --symfs rootfs --kallsyms kallsyms.txt -o portable.data\n",
	.run = run_embed,
};
