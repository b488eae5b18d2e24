#include "saved/writers.h"

#include "saved/line.h"
#include "saved/margin.h"
#include <string.h>

#define MAX_LOG_WRITERS 1000000

static void writer_free(struct log_writer *writer)
{
	text_free(&writer->lines);
	vector_free(&writer->line_numbers);
}

void log_writers_free(struct log_writers *writers)
{
	vector_for_each(writer, &writers->all)
		writer_free(writer);
	vector_free(&writers->all);
	intern_table_free(&writers->tags);
}

static const char *next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return at + (*at != 0);
}

/* A thread may be named "tmux: server", and fields may be separated by " | ". */
static bool is_whole_row(const char *at)
{
	char text[MAX_LINE_LENGTH + 1], scratch[MAX_LINE_LENGTH + 1];
	size_t length = MIN(strcspn(at, "\n"), (size_t)MAX_LINE_LENGTH);
	struct line line;

	memcpy(text, at, length);
	text[length] = 0;
	csv_line_parse(text, scratch, &line);
	return line.kind == LINE_COUNT && line.is_certain;
}

static void read_margin(const char *line, struct margin *margin)
{
	margin_read(line, margin);
	if (margin->may_be_field && is_whole_row(line + margin->untagged_length)) {
		margin->length = margin->untagged_length;
		*margin->tag = 0;
	}
}

static struct pmukit_error *add_piece(struct log_writers *writers, const char *tag,
                                      const char *start, const char *end, uint32_t line_number)
{
	uint32_t id;

	TRY(intern_add(&writers->tags, tag, strlen(tag), &id));
	if (id == MAX_LOG_WRITERS)
		return error_new(PMUKIT_LIMIT, "more than the limit of %d prefixes of lines",
		                 MAX_LOG_WRITERS);
	if (id == writers->all.count)
		TRY(vector_push(&writers->all,
		                (struct log_writer){ .tag = writers->tags.keys.items[id].bytes }));

	struct log_writer *writer = &writers->all.items[id];
	struct text *lines = &writer->lines;

	if (end == start)
		return NULL;
	if (!lines->length || lines->data[lines->length - 1] == '\n')
		TRY(vector_push(&writer->line_numbers, line_number));
	text_add_bytes(lines, start, end - start);
	return text_check(lines);
}

static struct pmukit_error *add_line(struct log_writers *writers, const char *at, const char *end,
                                     uint32_t line_number)
{
	while (at < end) {
		const char *inner =
			end - at <= MAX_LINE_LENGTH ? margin_find_inner(at, end - at) : NULL;
		const char *piece_end = inner ?: end;
		struct margin margin;

		read_margin(at, &margin);
		/* An empty piece's margin runs on into the next one's. */
		if (at + margin.length < piece_end)
			TRY(add_piece(writers, margin.tag, at + margin.length, piece_end,
			              line_number));
		at = piece_end;
	}
	return NULL;
}

static struct pmukit_error *note_stat_line(void *context, const struct line *line)
{
	*(bool *)context |=
		line->kind == LINE_HEADING || (line->kind == LINE_COUNT && line->is_certain);
	return NULL;
}

/* Most tags are just the first word of a program's line, such as "Result: ". */
static struct pmukit_error *drop_programs(struct log_writers *writers)
{
	size_t kept = 0, line_number;

	vector_for_each(writer, &writers->all) {
		bool is_stat = !*writer->tag;

		if (!is_stat)
			TRY(for_each_line(text_string(&writer->lines), &line_number, note_stat_line,
			                  &is_stat));
		if (!is_stat)
			writer_free(writer);
	}
	vector_for_each(writer, &writers->all)
		if (writer->lines.length)
			writers->all.items[kept++] = *writer;
	writers->all.count = kept;
	return NULL;
}

static int compare_tags(const void *a, const void *b)
{
	return strverscmp(((const struct log_writer *)a)->tag, ((const struct log_writer *)b)->tag);
}

static bool has_margins(const char *text)
{
	struct margin margin = { 0 };

	for (const char *at = text; *at && !margin.length; at = next_line(at))
		read_margin(at, &margin);
	return margin.length;
}

struct pmukit_error *log_writers_find(const char *text, struct log_writers *writers)
{
	uint32_t line_number = 1;

	if (!has_margins(text))
		return NULL;
	for (const char *at = text, *end; *at; at = end) {
		end = next_line(at);
		TRY(add_line(writers, at, end, line_number++));
	}
	TRY(drop_programs(writers));
	vector_sort(&writers->all, compare_tags);
	return NULL;
}
