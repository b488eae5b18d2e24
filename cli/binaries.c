/* perf's buildid-list and archive. */
#include "profile/binaries.h"
#include "analysis_options.h"
#include "output/escape.h"
#include "symbol/build_id.h"

static const struct table_column build_id_columns[] = {
	{ .name = "build_id" },
	{ .name = "path" },
};

/* perf's lines, which scripts cut at the first space. */
static struct pmukit_error *show_build_id(struct table *table, const struct output *output,
                                          const struct build_id *id, const char *path)
{
	AUTO_TEXT struct text line = { 0 };
	char text[BUILD_ID_TEXT_SIZE];

	table_add(table, build_id_format(id, text));
	table_add(table, path);
	text_printf(&line, "%s%s", text, path ? " " : "");
	text_add_visible(&line, path ?: "");
	if (output->format == FORMAT_TABLE)
		puts(text_string(&line));
	return text_check(&line);
}

static struct pmukit_error *show_recorded_ids(const char *input, bool only_sampled,
                                              struct table *table, const struct output *output)
{
	AUTO(analysis_free) struct analysis analysis = { 0 };
	AUTO_VECTOR struct binary_vector binaries = { 0 };

	TRY(analysis_open(&analysis, input, &(struct symbol_options){ 0 }));
	TRY(list_binaries(&analysis, only_sampled, &binaries));
	vector_for_each(binary, &binaries)
		if ((*binary)->build_id.size)
			TRY(show_build_id(table, output, &(*binary)->build_id, (*binary)->path));
	return NULL;
}

static struct pmukit_error *run_buildid_list(int argc, char **argv, int *status)
{
	AUTO_TABLE struct table table = TABLE(build_id_columns);
	struct output_options format = { 0 };
	struct output output = { 0 };
	const char *input = "perf.data";
	bool only_sampled = false, kernel = false;
	struct operands operands;
	struct build_id id = { 0 };
	// clang-format off
	const struct option_spec specs[] = {
		OPTION_STRING('i', "input", "FILE", &input, "the recording (perf.data), or an ELF file"),
		OPTION_FLAG('H', "with-hits", &only_sampled, "only those that were sampled"),
		OPTION_FLAG('k', "kernel", &kernel, "the running kernel's"),
		OPTIONS_FORMAT(&format, "table, csv or json"),
		OPTION_ACCEPTED('f', "force", NULL),
		OPTION_ACCEPTED('v', "verbose", NULL),
		OPTION_REFUSED('m', "kernel-maps", "/proc/modules lists them"),
		{ 0 },
	};
	// clang-format on

	(void)status;
	TRY(options_parse(&buildid_list_command, specs, argc, argv, &operands));
	TRY(options_choose_output(&format, &output));
	if (operands.count)
		return error_new(PMUKIT_INVALID, "name the recording with -i");
	if (kernel)
		running_kernel_build_id(&id);
	else
		pmukit_error_free(elf_read_build_id(input, &id));
	if (kernel && !id.size)
		return error_new(PMUKIT_NOT_FOUND, "/sys/kernel/notes has no build id");
	TRY(id.size ? show_build_id(&table, &output, &id, NULL)
	            : show_recorded_ids(input, only_sampled, &table, &output));
	return output.format == FORMAT_TABLE ? NULL : table_write(&table, &output);
}

static struct pmukit_error *run_archive(int argc, char **argv, int *status)
{
	AUTO(analysis_free) struct analysis analysis = { 0 };
	AUTO_VECTOR struct binary_vector binaries = { 0 };
	AUTO_OUTPUT struct output output = { 0 };
	AUTO_TEXT struct text path = { 0 };
	struct symbol_options symbols = { 0 };
	struct operands operands;
	size_t count = 0;
	// clang-format off
	const struct option_spec specs[] = {
		OPTIONS_SYMBOL_FILES(&symbols),
		OPTION_REFUSED(0, "all", "pmukit embed makes one file with the samples and their names"),
		OPTION_REFUSED(0, "unpack", "run tar -xf FILE -C ~/.debug"),
		{ 0 },
	};
	// clang-format on

	(void)status;
	TRY(options_parse(&archive_command, specs, argc, argv, &operands));
	if (operands.count > 1)
		return error_new(PMUKIT_INVALID, "archive takes one recording");

	const char *input = operands.count ? operands.words[0] : "perf.data";

	text_printf(&path, "%s.tar.bz2", input);
	TRY(text_check(&path));
	TRY(analysis_open(&analysis, input, &symbols));
	TRY(list_binaries(&analysis, true, &binaries));
	TRY(output_open(&output, path.data, OUTPUT_WHOLE));

	struct pmukit_error *error =
		archive_binaries(&analysis, &binaries, fileno(output.stream), &count);

	vector_for_each(notice, symbol_store_notices(analysis.symbols))
		print_notice("warning: %s", notice->line);
	TRY(error ?: output_close(&output));
	print_notice("wrote %zu binar%s; unpack with: mkdir -p ~/.debug; tar -xf %s -C ~/.debug",
	             count, count == 1 ? "y" : "ies", path.data);
	return NULL;
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "List the build ids of a recording's binaries",
	.usage = "buildid-list [OPTIONS]",
	.examples = "  pmukit buildid-list --with-hits\n",
	.run = run_buildid_list,
};

const struct command archive_command = {
	.name = "archive",
	.summary = "Pack a recording's binaries, for another machine's cache",
	.usage = "archive [OPTIONS] [FILE]",
	.examples = "  pmukit archive perf.data\n",
	.run = run_archive,
};
