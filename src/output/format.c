#include "output/format.h"

#include "base/scan.h"
#include "base/text.h"

static const struct {
	const char *name;
	const char *endings[3];
} formats[FORMAT_COUNT] = {
	[FORMAT_TABLE] = { "table", { 0 } },
	[FORMAT_CSV] = { "csv", { ".csv" } },
	[FORMAT_JSON] = { "json", { ".json" } },
	[FORMAT_MARKDOWN] = { "markdown", { ".md" } },
	[FORMAT_HTML] = { "html", { ".html", ".htm" } },
	[FORMAT_FOLDED] = { "folded", { ".folded", ".collapsed" } },
	[FORMAT_PPROF] = { "pprof", { ".pb.gz", ".pprof" } },
};

const char *format_name(enum output_format format)
{
	return formats[format].name;
}

static bool has_ending_of(const char *path, enum output_format format)
{
	size_t length = strlen(path);

	for (const char *const *ending = formats[format].endings; *ending; ending++)
		if (length > strlen(*ending) &&
		    !strcasecmp(path + length - strlen(*ending), *ending))
			return true;
	return false;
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
	for (enum output_format other = 0; other < FORMAT_COUNT; other++)
		if (offered & BIT(other) && has_ending_of(options->path, other))
			*format = other;
	return NULL;
}
