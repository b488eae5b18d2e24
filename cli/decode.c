#include "base/scan.h"
#include "explain/decoding.h"
#include "options.h"
#include "subcommands.h"
#include <string.h>

struct decoder {
	struct platform_options machine;
	struct output_options format;
	const char *mmcra; /* As typed; NULL if it was not given. */

	struct platform *platform;
	struct decoding decoding;
	struct output output;
};

static const struct command data_source_command, sier_command;

static void decoder_free(struct decoder *decoder)
{
	platform_free_at(&decoder->platform);
	vector_free(&decoder->decoding.values);
}

/* `script` prints hexadecimal with no 0x, so a bare run of digits could be read either way. */
static struct pmukit_error *parse_value(const char *word, uint64_t *value)
{
	uint64_t as_hex;

	if (parse_u64(word, value)) {
		if (!strpbrk(word, "xX") && parse_hex(word, &as_hex) && as_hex != *value)
			print_notice("reading %s as decimal; for hexadecimal, write 0x%s", word,
			             word);
		return NULL;
	}
	if (strpbrk(word, "abcdefABCDEF") && parse_hex(word, value))
		return NULL;
	return error_new(PMUKIT_INVALID, "'%s' is not a 64-bit number, such as 0x82400200442",
	                 word);
}

static struct pmukit_error *start(struct decoder *decoder, const struct command *command,
                                  const struct option_spec *specs, int argc, char **argv)
{
	const struct cpu_identity *identity;
	struct operands operands;

	TRY(options_parse(command, specs, argc, argv, &operands));
	if (!operands.count)
		return error_new(PMUKIT_INVALID, "give a value (see pmukit %s --help)",
		                 command->name);
	for (int i = 0; i < operands.count; i++) {
		uint64_t value;

		TRY(parse_value(operands.words[i], &value));
		TRY(vector_push(&decoder->decoding.values, value));
	}
	TRY(platform_open(&decoder->machine, &decoder->platform));
	TRY(machine_identity(platform_machine(decoder->platform), &identity));
	decoder->decoding.arch = identity->arch;
	return options_choose_output(&decoder->format, &decoder->output);
}

static struct pmukit_error *show_all(const struct decoder *decoder)
{
	AUTO_NOTICES struct notices notices = { 0 };

	TRY(decoding_write(&decoder->decoding, &decoder->output, &notices));
	fflush(stdout);
	notices_print(&notices, stderr);
	return NULL;
}

static struct pmukit_error *run_data_source(int argc, char **argv, int *status)
{
	AUTO(decoder_free) struct decoder decoder = { 0 };
	const struct option_spec specs[] = {
		OPTIONS_MACHINE(&decoder.machine),
		OPTIONS_FORMAT(&decoder.format, "table, csv or json"),
		{ 0 },
	};

	*status = EXIT_DONE;
	TRY(start(&decoder, &data_source_command, specs, argc, argv));
	return show_all(&decoder);
}

static struct pmukit_error *run_sier(int argc, char **argv, int *status)
{
	AUTO(decoder_free) struct decoder decoder = { 0 };
	struct decoding *decoding = &decoder.decoding;
	const struct option_spec specs[] = {
		OPTIONS_MACHINE(&decoder.machine),
		OPTION_STRING(0, "mmcra", "VALUE", &decoder.mmcra,
		              "the sample's MMCRA, for its weight and for larx and stcx"),
		OPTIONS_FORMAT(&decoder.format, "table, csv or json"),
		{ 0 },
	};

	*status = EXIT_DONE;
	TRY(start(&decoder, &sier_command, specs, argc, argv));
	decoding->has_mmcra = decoder.mmcra;
	if (decoder.mmcra)
		TRY(parse_value(decoder.mmcra, &decoding->mmcra));
	TRY(sier_layout_of(decoder.platform, &decoding->layout));
	if (!decoding->layout)
		return error_new(
			PMUKIT_INVALID,
			"%s has no SIER that pmukit can decode; use --cpu power8, power9 or "
			"power10",
			platform_name(decoder.platform));
	return show_all(&decoder);
}

static struct pmukit_error *run(int argc, char **argv, int *status)
{
	static const struct command *const members[] = { &data_source_command, &sier_command,
		                                         NULL };

	return run_subcommand(&decode_command, members, argc, argv, status);
}

#define DATA_SOURCE_EXAMPLE "  pmukit decode data-src --cpu power8 0x82400200442\n"
#define SIER_EXAMPLE "  pmukit decode sier --cpu power10 --mmcra 0x8500051 0x3800a\n"

static const struct command data_source_command = {
	.name = "decode data-src",
	.summary = "Explain a sample's data source (perf_mem_data_src)",
	.usage = "decode data-src [OPTIONS] VALUE...",
	.examples = DATA_SOURCE_EXAMPLE,
	.run = run_data_source,
};

static const struct command sier_command = {
	.name = "decode sier",
	.summary = "Turn a POWER8, 9 or 10 SIER value into a data source",
	.usage = "decode sier [OPTIONS] VALUE...",
	.examples = SIER_EXAMPLE,
	.run = run_sier,
};

const struct command decode_command = {
	.name = "decode",
	.summary = "Explain where a sampled load or store was served from",
	.usage = "decode COMMAND [OPTIONS] VALUE...",
	.examples = DATA_SOURCE_EXAMPLE SIER_EXAMPLE,
	.run = run,
};
