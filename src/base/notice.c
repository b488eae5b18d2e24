#include "base/notice.h"

#include "base/text.h"

void notices_free(struct notices *notices)
{
	vector_free(notices);
	intern_table_free(&notices->texts);
}

struct pmukit_error *notices_vadd(struct notices *notices, enum notice_kind kind, const char *fix,
                                  const char *format, va_list arguments)
{
	AUTO_TEXT struct text cause = { 0 };
	AUTO_TEXT struct text key = { 0 };
	uint32_t id;

	/* One key holds the line, a NUL and the cause. The fix is the end of the line. */
	text_vprintf(&cause, format, arguments);
	text_printf(&key, "%s%s%s", text_string(&cause), fix ? "; " : "", fix ?: "");
	size_t line_length = key.length;

	text_add_char(&key, '\0');
	text_add(&key, text_string(&cause));
	TRY(text_check(&cause));
	TRY(text_check(&key));
	if (intern_find(&notices->texts, key.data, key.length, &id))
		return NULL;
	TRY(vector_reserve(notices, notices->count + 1));
	TRY(intern_add(&notices->texts, key.data, key.length, &id));

	const char *line = notices->texts.keys.items[id].bytes;

	return vector_push(notices,
	                   (struct notice){ .kind = kind,
	                                    .cause = line + line_length + 1,
	                                    .fix = fix ? line + line_length - strlen(fix) : NULL,
	                                    .line = line });
}

struct pmukit_error *notices_add(struct notices *notices, enum notice_kind kind, const char *fix,
                                 const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	struct pmukit_error *error = notices_vadd(notices, kind, fix, format, arguments);

	va_end(arguments);
	return error;
}

struct pmukit_error *notices_add_all(struct notices *notices, const struct notices *more)
{
	vector_for_each(notice, more)
		TRY(notices_add(notices, notice->kind, notice->fix, "%s", notice->cause));
	return NULL;
}

bool notices_have(const struct notices *notices, enum notice_kind kind)
{
	vector_for_each(notice, notices)
		if (notice->kind == kind)
			return true;
	return false;
}

const char *notice_kind_name(enum notice_kind kind)
{
	static const char *const names[] = {
		[NOTICE_CUT_FILE] = "cut-file",
		[NOTICE_LOST_DATA] = "lost-data",
		[NOTICE_SKIPPED_DATA] = "skipped-data",
		[NOTICE_FILTER] = "filter",
		[NOTICE_NO_SAMPLES] = "no-samples",
		[NOTICE_MISSING_NAMES] = "missing-names",
		[NOTICE_DOUBTFUL_NAMES] = "doubtful-names",
		[NOTICE_BROKEN_STACKS] = "broken-stacks",
		[NOTICE_FALLBACK] = "fallback",
		[NOTICE_ESTIMATE] = "estimate",
		[NOTICE_NOT_COUNTED] = "not-counted",
		[NOTICE_NOISE] = "noise",
		[NOTICE_HINT] = "hint",
	};

	return names[kind];
}
