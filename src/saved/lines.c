/* Cuts a file into lines, and hands each to the parser of its form. */
#include "base/scan.h"
#include "saved/line.h"
#include <string.h>

static void parse_line(char *text, char *scratch, struct line *line)
{
	if (is_region_row(text)) {
		*line = (struct line){ .kind = LINE_OTHER };
		return;
	}
	if (strstr(text, "\"counter-value\"")) {
		json_line_parse(text, line);
		return;
	}
	csv_line_parse(text, scratch, line);
	if (line->kind == LINE_COUNT && line->is_certain)
		return;

	struct line as_text;

	text_line_parse(text, &as_text);
	if (as_text.kind != LINE_OTHER)
		*line = as_text;
}

/* An object that a JSON formatter has spread over lines counts as one line. */
static size_t line_length(const char *at)
{
	const char *brace = at + strspn(at, " \t");

	if (skip_prefix(brace, "{\n") && brace[2 + strspn(brace + 2, " \t")] == '"') {
		const char *end = memchr(brace, '}', strnlen(brace, MAX_LINE_LENGTH));

		if (end)
			return end - at + strcspn(end, "\n");
	}
	return strchrnul(at, '\n') - at;
}

/* The table of regions lasts until something that only a run prints. */
static bool is_among_regions(const struct line *line, bool follows_regions)
{
	bool is_of_run =
		line->kind == LINE_HEADING || line->kind == LINE_STARTED ||
		(line->kind == LINE_COUNT && line->is_certain && line->split != SAVED_BY_THREAD) ||
		line->time;

	return line->kind == LINE_REGIONS || (follows_regions && !is_of_run);
}

struct pmukit_error *for_each_line(const char *at, size_t *line_number, line_handler *handle,
                                   void *context)
{
	char text[MAX_LINE_LENGTH + 1], scratch[MAX_LINE_LENGTH + 1];
	bool in_regions = false;

	for (*line_number = 1; *at;) {
		size_t length = line_length(at), kept = MIN(length, (size_t)MAX_LINE_LENGTH);
		struct line line;

		memcpy(text, at, kept);
		text[kept] = 0;
		parse_line(text, scratch, &line);
		if (kept < length && line.kind == LINE_COUNT)
			line.kind = LINE_DAMAGED;
		in_regions = is_among_regions(&line, in_regions);
		if (!in_regions)
			TRY(handle(context, &line));
		for (const char *end = at + length; *at && at <= end; ++*line_number) {
			at = strchrnul(at, '\n');
			at += *at != 0;
		}
	}
	return NULL;
}
