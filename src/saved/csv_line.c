/*
 * The -x form: [TIME] [PLACE [CPUS]] VALUE UNIT EVENT [CGROUP] [SPREAD%] RUNTIME COVERAGE ...
 * perf quotes nothing, so the separator can also stand inside a name or a number.
 */
#include "saved/line.h"

#include "base/scan.h"
#include "saved/number.h"
#include <string.h>

#define DIGITS "0123456789"
#define MAX_FIELDS 64
#define TIME_DECIMALS 9

/* Fields lie in order in one buffer, a separator's length apart, so neighbours can be rejoined. */
struct fields {
	char *items[MAX_FIELDS];
	size_t count, next;
	const char *separator;
	bool splits_numbers;
};

static const char *skip_spaces(const char *at)
{
	while (*at == ' ')
		at++;
	return at;
}

static const char *copy_quoted(const char *at, char **out)
{
	for (at++; *at && (*at != '"' || at[1] == '"'); at++) {
		at += *at == '"';
		*(*out)++ = *at;
	}
	return at + (*at == '"');
}

static void split(const char *at, char *out, struct fields *fields)
{
	size_t gap = strlen(fields->separator);
	bool may_pad = !strchr(fields->separator, ' ');

	for (at = skip_spaces(at); fields->count < MAX_FIELDS; at += gap, out += gap) {
		char *start = fields->items[fields->count++] = out;

		if (may_pad)
			at = skip_spaces(at);
		if (*at == '"')
			at = copy_quoted(at, &out);
		while (*at && (*at != *fields->separator ||
		               (gap > 1 && !skip_prefix(at, fields->separator))))
			*out++ = *at++;
		while (out > start && out[-1] == ' ')
			out--;
		*out = 0;
		if (!*at)
			break;
	}
}

static const char *peek(const struct fields *fields, size_t ahead)
{
	size_t index = fields->next + ahead;

	return index < fields->count ? skip_spaces(fields->items[index]) : "";
}

/* Takes the next `count` fields as one. */
static const char *take(struct fields *fields, size_t count)
{
	const char *first = peek(fields, 0);
	size_t gap = strlen(fields->separator);

	for (size_t i = 1; i < count && fields->next + i < fields->count; i++)
		memcpy(fields->items[fields->next + i] - gap, fields->separator, gap);
	fields->next += count;
	return first;
}

static size_t digit_count(const char *field)
{
	size_t count = digits_length(field);

	return field[count] ? 0 : count;
}

static bool starts_count(const char *field)
{
	return is_number(field) || value_status(field) || place_split(field) ||
	       !strcmp(field, "<not");
}

static void take_time(struct fields *fields, struct line *line)
{
	const char *first = peek(fields, 0);

	if (name_equal(first, "summary")) {
		line->is_summary = true;
		take(fields, 1);
	} else if (fields->splits_numbers && digit_count(first)) {
		if (digit_count(peek(fields, 1)) == TIME_DECIMALS && starts_count(peek(fields, 2)))
			line->time = take(fields, 2);
	} else if (is_number(first) && starts_count(peek(fields, 1))) {
		line->time = take(fields, 1);
	}
}

static bool take_value(struct fields *fields, struct line *line)
{
	size_t count = 1;

	if (!strcmp(peek(fields, 0), "<not") && *peek(fields, 1))
		count++;
	while (fields->splits_numbers && is_number(peek(fields, count)))
		count++;
	line->value = take(fields, count);
	return is_number(line->value) || value_status(line->value);
}

/* How many fields a spread takes, `ahead` of the next: 0 if none is there. */
static size_t spread_width(const struct fields *fields, size_t ahead)
{
	const char *field = peek(fields, ahead);

	if (ascii_is_digit(*field) && !strcmp(field + number_length(field), "%"))
		return 1;
	field = peek(fields, ahead + 1);
	return fields->splits_numbers && digit_count(peek(fields, ahead)) &&
	                       digits_length(field) == 2 && !strcmp(field + 2, "%")
	               ? 2
	               : 0;
}

static void take_spread(struct fields *fields, struct line *line)
{
	size_t width = spread_width(fields, 0);

	if (!width)
		return;
	line->spread = take(fields, width);
	*strchr(fields->items[fields->next - 1], '%') = 0;
}

static bool starts_times(const struct fields *fields, size_t ahead)
{
	ahead += spread_width(fields, ahead);
	return is_number(peek(fields, ahead)) && number_ungrouped(peek(fields, ahead + 1)) <= 100;
}

/* Of `available` fields, those up to the slash that closes "pmu/a=1,b=2/". */
static size_t event_width(const struct fields *fields, size_t available)
{
	bool is_open = false;

	if (!fields->separator[1] && strchr(":/-_.=", *fields->separator))
		return available;
	for (size_t i = 0; i < available && !skip_prefix(peek(fields, 0), "mem:"); i++) {
		for (const char *at = peek(fields, i); *at; at++)
			is_open ^= *at == '/';
		if (!is_open)
			return i + 1;
	}
	return 1;
}

static void take_times(struct fields *fields, struct line *line)
{
	take_spread(fields, line);
	take(fields, 1);

	const char *whole = peek(fields, 0), *fraction = peek(fields, 1);
	bool is_split = fields->splits_numbers && digit_count(whole) &&
	                digit_count(fraction) == 2 &&
	                (strcmp(whole, "100") != 0 || !strcmp(fraction, "00"));

	line->coverage = take(fields, 1 + is_split);
	take_spread(fields, line);
}

static bool is_name(const char *field)
{
	return ascii_is_letter(*field) || *field == '_' ||
	       (ascii_is_digit(*field) && !is_number(field) && !strchr(field, '%'));
}

/* Before Linux 4.1 a row ended with the event or its spread, and before 3.14 it had no unit. */
static bool take_short_row(struct fields *fields, struct line *line)
{
	if (!looks_like_event(peek(fields, 0)))
		line->unit = take(fields, 1);
	if (!looks_like_event(peek(fields, 0)))
		return false;
	line->event = take(fields, event_width(fields, fields->count - fields->next));
	take_spread(fields, line);
	return !*peek(fields, 0) && !strchr(line->event, ' ');
}

static bool parse_fields(struct fields *fields, struct line *line)
{
	size_t names = 1;

	while (fields->next < fields->count && !*peek(fields, 0))
		take(fields, 1);
	take_time(fields, line);
	line->split = place_split(peek(fields, 0));
	if (line->split)
		line->place = take(fields, 1);
	if (split_has_cpu_count(line->split) && starts_count(peek(fields, 1)))
		take(fields, 1);
	if (!take_value(fields, line))
		return false;
	while (fields->next + 1 + names < fields->count && !starts_times(fields, 1 + names))
		names++;
	if (!starts_times(fields, 1 + names))
		return *fields->separator != ' ' && take_short_row(fields, line);
	if (!is_name(peek(fields, 1)) || is_count_unit(peek(fields, 1)))
		return false;
	line->unit = take(fields, 1);

	size_t width = event_width(fields, names);

	if (names > width + 1)
		return false;
	line->event = take(fields, width);
	if (names > width)
		line->cgroup = take(fields, 1);
	take_times(fields, line);
	line->is_certain = true;
	return true;
}

static bool parse_with(const char *text, const char *separator, char *scratch, struct line *line)
{
	struct fields fields = { .separator = separator,
		                 .splits_numbers = !strcmp(separator, ",") };
	struct line parsed = { .kind = LINE_COUNT, .form = FORM_CSV };

	if (!strstr(text, separator))
		return false;
	split(text, scratch, &fields);
	if (!parse_fields(&fields, &parsed))
		return false;
	*line = parsed;
	return true;
}

/* Finds the next "RUNTIME SEPARATOR 100.00" from `at`, and returns where to go on. */
static const char *find_separator(const char *at, char separator[static MAX_SEPARATOR_LENGTH + 1])
{
	for (at += strcspn(at, DIGITS); *at;) {
		const char *start = at + digits_length(at);
		size_t length = strcspn(start, DIGITS);

		at = start + length;

		const char *mark = at + digits_length(at);

		if (length <= MAX_SEPARATOR_LENGTH && mark - at <= 3 &&
		    (*mark == '.' || *mark == ',') && digits_length(mark + 1) == 2) {
			memcpy(separator, start, length);
			separator[length] = 0;
			return at;
		}
	}
	return NULL;
}

/* A count's row has its unit's empty field or a clock's unit; a metric's has more empty fields. */
static bool seems_count(const char *text, const char *separator)
{
	size_t gap = strlen(separator);

	if (strpbrk(separator, " .") || !strncmp(text, separator, gap))
		return false;
	for (const char *at = text; (at = strstr(at, separator)); at += gap) {
		const char *unit_end = skip_prefix(at + gap, "msec") ?: at + gap;
		const char *event = skip_prefix(unit_end, separator);

		if (at > text && at[-1] != separator[gap - 1] && event && ascii_is_letter(*event))
			return true;
	}
	return false;
}

/* Only text has its ratio after "#", and trying each separator on it would be slow. */
static bool is_table_row(const char *text)
{
	const char *mark = strstr(text, "    # ");

	return mark && ascii_is_digit(*skip_spaces(mark + strlen("    # ")));
}

void csv_line_parse(const char *text, char scratch[static MAX_LINE_LENGTH + 1], struct line *line)
{
	static const char *const usual[] = { ",", ";", "\t", "|" };
	char separator[MAX_SEPARATOR_LENGTH + 1];
	bool is_damaged = false;
	size_t tries = 0;

	*line = (struct line){ .form = FORM_CSV };
	if (text[strspn(text, " \t")] == '#' || is_table_row(text))
		return;
	array_for_each(known, usual)
		if (parse_with(text, *known, scratch, line))
			return;
	array_for_each(known, usual)
		is_damaged |= seems_count(text, *known);
	for (const char *at = text; tries++ < MAX_FIELDS && (at = find_separator(at, separator));) {
		if (parse_with(text, separator, scratch, line) && line->is_certain)
			return;
		is_damaged |= seems_count(text, separator);
	}
	*line = (struct line){ .kind = is_damaged ? LINE_DAMAGED : LINE_OTHER, .form = FORM_CSV };
}
