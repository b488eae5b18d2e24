#include "saved/margin.h"

#include "base/scan.h"
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define MAX_MARGIN_FIELDS 16

/* In a shape, 0 is any digit, _ a digit or a space, and A any letter. NULL if `at` lacks it. */
static const char *skip_shape(const char *at, const char *shape)
{
	for (; *shape; shape++, at++) {
		if (*shape == '0'   ? !ascii_is_digit(*at)
		    : *shape == '_' ? !ascii_is_digit(*at) && *at != ' '
		    : *shape == 'A' ? !ascii_is_letter(*at)
		                    : *at != *shape)
			return NULL;
	}
	return at;
}

/* A field ends with one space, or with the line. Each skip_ function gives NULL for no match. */
static const char *skip_end(const char *at)
{
	return !at || (*at && !strchr(" \n", *at)) ? NULL : at + (*at == ' ');
}

static const char *skip_time_of_day(const char *at)
{
	static const char *const dates[] = { "0000-00-00A", "0000-00-00 ", "0000/00/00 ",
		                             "00/00/0000 ", "AAA _0 ",     "" };

	at = skip_shape(at, "AAA AAA ") || skip_shape(at, "AAA 0000") ? at + strlen("Mon ") : at;
	array_for_each(date, dates) {
		const char *time = skip_shape(at, *date);

		if (time && (time = skip_shape(time, "00:00:00")))
			return time + strspn(time, DIGITS ".,:+-Z");
	}
	return NULL;
}

/* "2024-01-02T10:00:00Z ", "[10:00:00] " or the seconds since boot, "[   12.345678] ". */
static const char *skip_time(const char *at)
{
	if (*at != '[')
		return skip_end(skip_time_of_day(at));

	const char *end = skip_time_of_day(at + 1);
	const char *point = at + 1 + strspn(at + 1, DIGITS " ");

	if (!end && *point == '.')
		end = point + 1 + strspn(point + 1, DIGITS);
	return end && *end == ']' ? skip_end(end + 1) : NULL;
}

/* What loggers put between the time and the text, and that says nothing of the writer. */
static const char *skip_level(const char *at)
{
	static const char *const words[] = {
		"INFO", "DEBUG", "WARN", "WARNING", "ERROR", "UTC", "-"
	};
	static const char *const streams[] = { "stdAAA F", "00O", "00E" };

	array_for_each(word, words)
		if (skip_end(skip_prefix(at, *word)))
			return skip_end(skip_prefix(at, *word));
	array_for_each(stream, streams)
		if (skip_end(skip_shape(at, *stream)))
			return skip_end(skip_shape(at, *stream));
	return NULL;
}

static size_t word_length(const char *at)
{
	return strcspn(at, " \t\n\",;|");
}

/* "[3] ", "[pod/app/main] " or "[1,3]<stderr>:". */
static const char *skip_bracket_tag(const char *at)
{
	const char *end = *at == '[' ? at + strcspn(at, "]\"\n") : at;

	if (end == at || *end != ']')
		return NULL;

	const char *text = skip_shape(end, "]<stdAAA>:");

	/* Open MPI 5 adds a space, and names the job. */
	if (text)
		return text + (!ascii_is_digit(at[1]) && *text == ' ');
	return skip_end(end + 1 + (end[1] == ':'));
}

/* " 3: ", "node7: ", "perf[123]: " or "app-1  | ". */
static const char *skip_word_tag(const char *at)
{
	const char *rank = at + strspn(at, " ");
	const char *end = at + word_length(at), *bar = end + strspn(end, " ");

	if (ascii_is_digit(*rank) && rank[strspn(rank, DIGITS)] == ':')
		return skip_end(rank + strspn(rank, DIGITS) + 1);
	if (end - at > 1 && end[-1] == ':')
		return skip_end(end);
	return end > at && bar > end && *bar == '|' ? skip_end(bar + 1) : NULL;
}

/* Syslog's "host perf[123]: ". */
static const char *skip_host_tag(const char *at)
{
	const char *program = at + word_length(at);

	return program > at && *program == ' ' && ascii_is_letter(program[1])
	               ? skip_word_tag(program + 1)
	               : NULL;
}

/* "JOB\tSTEP\t" before a time, in the logs that GitHub's command prints. */
static const char *skip_step_tag(const char *at)
{
	for (int field = 0; field < 2; field++) {
		at += strcspn(at, "\t\n");
		if (*at++ != '\t')
			return NULL;
	}
	return skip_time(at) ? at : NULL;
}

static void add_tag(struct margin *margin, const char *start, const char *end)
{
	size_t used = strlen(margin->tag);

	start += strspn(start, " ");
	while (end > start && strchr(" \t:|", end[-1]))
		end--;
	snprintf(margin->tag + used, sizeof(margin->tag) - used, "%s%.*s", used ? " " : "",
	         (int)MIN(end - start, MAX_TAG_LENGTH), start);
}

/* A container build's "#12 0.345 ": its step, and the seconds since that began. */
static const char *take_build_step(const char *at, struct margin *margin)
{
	const char *step_end = skip_shape(at, "#0") ? at + 1 + strspn(at + 1, DIGITS) : at;
	const char *end = step_end > at && skip_shape(step_end, " 0")
	                          ? skip_end(step_end + 1 + strspn(step_end + 1, DIGITS "."))
	                          : NULL;

	if (end)
		add_tag(margin, at, step_end);
	return end;
}

static const char *take_tag(const char *at, bool follows_time, struct margin *margin)
{
	const char *word_end = skip_word_tag(at);
	const char *end = skip_bracket_tag(at) ?: word_end ?: skip_step_tag(at);

	if (!end && follows_time)
		end = skip_host_tag(at);
	if (!end)
		return take_build_step(at, margin);
	margin->may_be_field =
		!*margin->tag && end == word_end && (*at != ' ') && at[strspn(at, DIGITS)] != ':';
	add_tag(margin, at, end);
	return end;
}

void margin_read(const char *line, struct margin *margin)
{
	const char *at = line;
	bool follows_time = false;

	margin->untagged_length = 0;
	*margin->tag = 0;
	margin->may_be_field = false;
	for (int field = 0; field < MAX_MARGIN_FIELDS; field++) {
		const char *end = skip_time(at);

		follows_time |= end != NULL;
		if (!end && *at == '>')
			end = at + 1 + (at[1] == ' ');
		if (!end && follows_time)
			end = skip_level(at);
		if (!end && !(end = take_tag(at, follows_time, margin)))
			break;
		at = end;
		if (!*margin->tag)
			margin->untagged_length = at - line;
	}
	margin->length = at - line;
}

const char *margin_find_inner(const char *line, size_t length)
{
	static const char mark[] = "]<std";
	const char *end = line + length, *first = memmem(line, length, mark, strlen(mark));
	const char *second = first ? memmem(first + 1, end - first - 1, mark, strlen(mark)) : NULL;

	return second ? memrchr(first, '[', second - first) : NULL;
}
