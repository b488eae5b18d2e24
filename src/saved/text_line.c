/* The form for people: [TIME] [PLACE [CPUS]] VALUE [UNIT] EVENT [CGROUP] [# RATIO] [(MARKS)] */
#include "saved/line.h"

#include "base/scan.h"
#include "saved/number.h"
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define TIME_DECIMALS 9

static char *skip_blanks(char *at)
{
	return at + strspn(at, BLANKS);
}

/* Ends the field after `length` bytes, and steps to the next. */
static char *cut(char **at, size_t length)
{
	char *field = *at;

	*at = skip_blanks(field + length + (field[length] != 0));
	field[length] = 0;
	return field;
}

static bool ends_word(char character)
{
	return !character || ascii_is_space(character);
}

static size_t value_length(const char *at)
{
	size_t length = value_status(at) ? strcspn(at, ">") + 1 : number_length(at);

	return ends_word(at[length]) ? length : 0;
}

static bool parse_heading(char *text, struct line *line)
{
	static const char heading[] = "Performance counter stats for ";
	char *title = strcasestr(text, heading);

	if (!title)
		return false;
	line->has_prefix = title > text;
	title += strlen(heading);

	char *end = strrchr(title, '\''), *count = strrchr(end ?: title, '(');

	if (count && strstr(count, " runs)")) {
		count++;
		line->repeats = cut(&count, digits_length(count));
	}
	if (end && end > title) {
		*end = 0;
		title += *title == '\'';
	}
	line->title = title;
	line->kind = LINE_HEADING;
	return true;
}

/* Takes "( +- 0.64% )" and "(33.33%)", or the "[33.33%]" and "(scaled from 33.33%)" of old. */
static void take_marks(char *text, struct line *line)
{
	for (char *percent = strchr(text, '%'); percent; percent = strchr(percent + 1, '%')) {
		char *start = percent, *before, after = *skip_blanks(percent + 1);

		while (start > text && strchr(DIGITS ".,", start[-1]) && start[-1])
			start--;
		for (before = start; before > text && before[-1] == ' ';)
			before--;
		if (start == percent || before == text || (after != ')' && after != ']'))
			continue;
		*percent = 0;
		*(before[-1] == '-' ? &line->spread : &line->coverage) = start;
	}
}

static bool parse_footer(char *at, struct line *line)
{
	static const struct {
		const char *words;
		enum line_kind kind;
	} footers[] = {
		{ "seconds time elapsed", LINE_ELAPSED },
		{ "seconds user", LINE_USER },
		{ "seconds sys", LINE_SYSTEM },
		{ "KiB peak memory", LINE_PEAK_MEMORY },
	};
	size_t length = number_length(at);
	char *words = skip_blanks(at + length);

	if (skip_prefix(words, "+-")) {
		words = skip_blanks(words + 2);
		words = skip_blanks(words + number_length(words));
	}
	array_for_each(footer, footers) {
		if (length && !strncasecmp(words, footer->words, strlen(footer->words))) {
			take_marks(words, line);
			line->kind = footer->kind;
			line->value = cut(&at, length);
			return true;
		}
	}
	return false;
}

static void take_time(char **at, struct line *line)
{
	size_t whole = digits_length(*at);
	const char *mark = *at + whole;

	if (whole && (*mark == '.' || *mark == ',') && digits_length(mark + 1) == TIME_DECIMALS &&
	    ends_word(mark[1 + TIME_DECIMALS]))
		line->time = cut(at, whole + 1 + TIME_DECIMALS);
}

/* A thread's name may hold spaces, so a place is all that comes before a value. */
static void take_place(char **at, struct line *line)
{
	for (char *end = *at; *end && !value_length(*at); end = skip_blanks(end)) {
		end += strcspn(end, BLANKS);

		char blank = *end;

		*end = 0;
		line->split = place_split(*at);
		*end = blank;
		if (line->split && value_length(skip_blanks(end))) {
			line->place = cut(at, end - *at);
			break;
		}
		line->split = SAVED_WHOLE;
	}

	size_t digits = digits_length(*at);

	/* With the percore term, -A names cores and gives no number of CPUs. */
	if (split_has_cpu_count(line->split) && value_length(skip_blanks(*at + digits)))
		cut(at, digits);
}

/* A unit stands one space after the value; an event with none stands further off. */
static bool take_names(char *at, bool is_close, struct line *line)
{
	char *words[3];
	size_t count = 0;

	while (*at && *at != '#' && *at != '(' && *at != '[') {
		size_t length = strcspn(at, BLANKS);

		/* --no-merge adds the PMU: "unc_m_clockticks [uncore_imc_0]". */
		if (skip_prefix(at + length, " [") && ascii_is_letter(at[length + 2]))
			length += 1 + strcspn(at + length + 1, BLANKS);
		if (count == ARRAY_SIZE(words))
			return false;
		words[count++] = cut(&at, length);
	}
	/* Rows of --metric-only are all numbers, and so is a prefix such as a line's number. */
	if (!count || is_number(words[0]) || *words[0] == '<')
		return false;

	size_t event = count == 3 || (count == 2 && (is_count_unit(words[0]) ||
	                                             (is_close && !looks_like_event(words[0]))));

	line->unit = event ? words[0] : skip_prefix(at, "(msec)") ? "msec" : NULL;
	line->event = words[event];
	line->cgroup = event + 1 < count ? words[event + 1] : NULL;

	char *ratio = strchr(at, '#');

	/* In perf's default list, a hidden event's topdown shares follow this ratio. */
	line->has_last_ratio = strstr(at, "of all branches");
	take_marks(at, line);
	if (ratio) {
		ratio = skip_blanks(ratio + 1);
		ratio[number_length(ratio)] = 0;
		line->ratio = *ratio ? ratio : NULL;
	}
	return true;
}

/* pmukit prints a metric in the columns of a count, but always with a fraction. */
static bool is_metric(const struct line *line)
{
	return is_number(line->value) && number_is_fractional(line->value) &&
	       !strpbrk(line->value, "E+") && !line->ratio && !line->coverage && !line->spread &&
	       !(line->unit && is_count_unit(line->unit)) && !is_clock_name(line->event) &&
	       !strchr(line->event, '/');
}

/* Nothing but a time, a place and its number of CPUs may come before the '#'. */
static bool parse_ratio(char *at, struct line *line)
{
	char *mark = *at == '#' ? at : strstr(at, "  # "), *end = mark;

	if (!mark)
		return false;
	for (int word = 0; word < 2 && end > at; word++) {
		while (end > at && ascii_is_space(end[-1]))
			end--;

		char kept = *end;

		*end = 0;

		enum saved_split split = place_split(at);

		*end = kept;
		if (split && (word == 0 || split_has_cpu_count(split)))
			end = at;
		while (end > at && ascii_is_digit(end[-1]))
			end--;
	}
	if (end > at)
		return false;
	line->kind = LINE_RATIO;
	take_marks(mark, line);
	return true;
}

static void parse_count(char *at, struct line *line)
{
	bool seems_count = ascii_is_digit(*at) && strstr(at, "  # ");

	if (strstr(at, "(scaled, coverage") || strstr(at, "<== over"))
		return;
	take_time(&at, line);
	if (parse_ratio(at, line))
		return;
	take_place(&at, line);

	size_t length = value_length(at);
	bool is_close = length && at[length] && !ends_word(at[length + 1]);

	if (!length) {
		line->kind = seems_count && !line->time ? LINE_DAMAGED : LINE_OTHER;
		return;
	}
	line->value = cut(&at, length);
	if (!take_names(at, is_close, line) || is_metric(line))
		return;
	line->kind = LINE_COUNT;
	line->is_certain = line->time || line->ratio || line->coverage || line->spread ||
	                   value_status(line->value);
}

void text_line_parse(char *text, struct line *line)
{
	char *at = skip_blanks(text);

	*line = (struct line){ .form = FORM_TEXT, .is_indented = at > text };
	if (skip_prefix(at + (*at == '"'), "# started on"))
		line->kind = LINE_STARTED;
	else if (skip_prefix(at, "Regions of process "))
		line->kind = LINE_REGIONS;
	else if (!parse_heading(at, line) && *text != '#' && !parse_footer(at, line))
		parse_count(at, line);
}
