#include "base/scan.h"
#include "model/data_source.h"
#include "model/data_source_bits.h"
#include "model/sier.h"
#include "options.h"
#include "output/json.h"
#include "subcommands.h"
#include <inttypes.h>
#include <string.h>

struct decoder {
	struct platform_options machine;
	bool as_json;
	const char *mmcra; /* As typed; NULL if it was not given. */

	struct platform *platform;
	enum arch arch;
	VECTOR(uint64_t) values;
	struct json_writer json;
};

static const struct command data_source_command, sier_command;

static void decoder_free(struct decoder *decoder)
{
	platform_free_at(&decoder->platform);
	vector_free(&decoder->values);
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
		TRY(vector_push(&decoder->values, value));
	}
	TRY(platform_open(&decoder->machine, &decoder->platform));
	TRY(machine_identity(platform_machine(decoder->platform), &identity));
	decoder->arch = identity->arch;
	decoder->json.out = stdout;
	return NULL;
}

static void show(struct decoder *decoder, const char *key, const char *text)
{
	if (decoder->as_json)
		json_put_string(&decoder->json, key, text);
	else
		printf("  %-12s %s\n", key, text);
}

static void show_flag(struct decoder *decoder, const char *key, bool flag)
{
	if (decoder->as_json)
		json_put_bool(&decoder->json, key, flag);
	else
		show(decoder, key, flag ? "yes" : "no");
}

static void show_number(struct decoder *decoder, const char *key, uint64_t number)
{
	if (decoder->as_json)
		json_put_uint(&decoder->json, key, number);
	else
		printf("  %-12s %" PRIu64 "\n", key, number);
}

static void show_hex(struct decoder *decoder, const char *key, uint64_t number)
{
	if (decoder->as_json)
		json_put_hex(&decoder->json, key, number);
	else
		printf("  %-12s 0x%" PRIx64 "\n", key, number);
}

static struct pmukit_error *show_source(struct decoder *decoder, uint64_t value)
{
	AUTO_TEXT struct text perf_text = { 0 };
	struct data_source source;

	data_source_decode(decoder->arch, value, &source);
	data_source_perf_text(value, &perf_text);
	TRY(text_check(&perf_text));
	show(decoder, "op", source.operation);
	show(decoder, "level", source.level);
	show(decoder, "snoop", source.snoop);
	show(decoder, "tlb", source.tlb);
	show(decoder, "lock", source.lock);
	show(decoder, "block", source.block);
	show_flag(decoder, "on_chip", source.is_on_chip);
	show_flag(decoder, "other_socket", source.is_other_socket);
	show(decoder, "perf_text", perf_text.data);
	if (value & SOURCE_RESERVED)
		print_notice("0x%" PRIx64 " sets some of bits 46-63, which Linux 6.12 reserves",
		             value);
	return NULL;
}

static struct pmukit_error *show_sier(struct decoder *decoder, enum sier_layout layout,
                                      uint64_t sier, uint64_t mmcra)
{
	struct sier_sample sample;

	sier_decode(layout, sier, mmcra, &sample);
	show(decoder, "type", sample.meaning);
	show_number(decoder, "ldst", sample.place);
	show_number(decoder, "sub", sample.detail);
	if (decoder->mmcra)
		show_number(decoder, "weight", sample.weight);
	else if (decoder->as_json)
		json_put_null(&decoder->json, "weight");
	if (sample.needs_mmcra && !decoder->mmcra)
		print_notice("0x%" PRIx64 " is a larx or a stcx; --mmcra would say which", sier);
	show_hex(decoder, "data_src", sample.data_source);
	return show_source(decoder, sample.data_source);
}

/* With SIER_NONE, the values are data sources already. */
static struct pmukit_error *show_all(struct decoder *decoder, enum sier_layout layout,
                                     uint64_t mmcra)
{
	if (decoder->as_json)
		json_begin_array(&decoder->json, NULL);
	vector_for_each(value, &decoder->values) {
		if (decoder->as_json) {
			json_begin_object(&decoder->json, NULL);
			json_put_hex(&decoder->json, layout ? "sier" : "data_src", *value);
		} else {
			printf("0x%" PRIx64 "\n", *value);
		}
		TRY(layout ? show_sier(decoder, layout, *value, mmcra)
		           : show_source(decoder, *value));
		if (decoder->as_json)
			json_end_object(&decoder->json);
	}
	if (decoder->as_json)
		json_end_array(&decoder->json);
	return NULL;
}

static struct pmukit_error *run_data_source(int argc, char **argv, int *status)
{
	AUTO(decoder_free) struct decoder decoder = { 0 };
	const struct option_spec specs[] = {
		OPTIONS_MACHINE(&decoder.machine),
		OPTION_FLAG(0, "json", &decoder.as_json, "print JSON"),
		{ 0 },
	};

	*status = EXIT_DONE;
	TRY(start(&decoder, &data_source_command, specs, argc, argv));
	return show_all(&decoder, SIER_NONE, 0);
}

static struct pmukit_error *run_sier(int argc, char **argv, int *status)
{
	AUTO(decoder_free) struct decoder decoder = { 0 };
	enum sier_layout layout;
	uint64_t mmcra = 0;
	const struct option_spec specs[] = {
		OPTIONS_MACHINE(&decoder.machine),
		OPTION_STRING(0, "mmcra", "VALUE", &decoder.mmcra,
		              "the sample's MMCRA, for its weight and for larx and stcx"),
		OPTION_FLAG(0, "json", &decoder.as_json, "print JSON"),
		{ 0 },
	};

	*status = EXIT_DONE;
	TRY(start(&decoder, &sier_command, specs, argc, argv));
	if (decoder.mmcra)
		TRY(parse_value(decoder.mmcra, &mmcra));
	TRY(sier_layout_of(decoder.platform, &layout));
	if (!layout)
		return error_new(
			PMUKIT_INVALID,
			"%s has no SIER that pmukit can decode; use --cpu power8, power9 or "
			"power10",
			platform_name(decoder.platform));
	return show_all(&decoder, layout, mmcra);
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
