#include "output/format.h"

#include "base/scan.h"
#include "base/text.h"
#include <stdio.h>

static const char *const names[FORMAT_COUNT] = {
	[FORMAT_TABLE] = "table",       [FORMAT_CSV] = "csv",   [FORMAT_JSON] = "json",
	[FORMAT_MARKDOWN] = "markdown", [FORMAT_HTML] = "html", [FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof",
};

const char *format_name(enum output_format format)
{
	return names[format];
}

static bool names_a_page(const char *path)
{
	const char *ending = strrchr(path, '.');

	return ending && (name_equal(ending, ".html") || name_equal(ending, ".htm"));
}

static struct pmukit_error *find_format(const char *name, uint64_t offered,
                                        enum output_format *format)
{
	AUTO_TEXT struct text listed = { 0 };

	for (*format = 0; *format < FORMAT_COUNT; ++*format) {
		if (!(offered & BIT(*format)))
			continue;
		if (name_equal(name, format_name(*format)))
			return NULL;
		text_separate(&listed, offered >> *format > 1 ? ", " : " or ");
		text_add(&listed, format_name(*format));
	}
	return error_new(PMUKIT_INVALID, "--format takes %s, not '%s'", text_string(&listed), name);
}

struct pmukit_error *format_choose(const struct output_options *options, uint64_t offered,
                                   enum output_format *format)
{
	*format = options->json ? FORMAT_JSON : FORMAT_TABLE;
	if (options->format)
		TRY(find_format(options->format, offered, format));
	if (options->json && *format != FORMAT_JSON)
		return error_new(PMUKIT_INVALID, "--json and --format %s disagree",
		                 options->format);
	if (options->format || options->json || options->separator || !options->path)
		return NULL;
	if (!names_a_page(options->path))
		return NULL;
	if (offered & BIT(FORMAT_HTML))
		*format = FORMAT_HTML;
	else
		fputs("pmukit: warning: this makes no page, so the .html file gets plain text\n",
		      stderr);
	return NULL;
}
