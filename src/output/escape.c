#include "output/escape.h"

#include <string.h>

#define ELLIPSIS "..."

/* The length of the valid UTF-8 character at `at`, or 0. */
static size_t character_length(const unsigned char *at)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };

	if (at[0] < 0x80)
		return 1;
	if (at[0] < 0xc0 || at[0] > 0xf4)
		return 0;

	size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
	uint32_t code = at[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	return code < smallest[length] || code > 0x10ffff || code >> 11 == 0x1b ? 0 : length;
}

/* Of a valid character. */
static uint32_t code_of(const unsigned char *at)
{
	size_t length = character_length(at);
	uint32_t code = length == 1 ? at[0] : at[0] & (0x7f >> length);

	for (size_t i = 1; i < length; i++)
		code = code << 6 | (at[i] & 0x3f);
	return code;
}

/*
 * C0, DEL, and the C1 controls, which some terminals obey as well; Unicode's line ends; and its
 * Bidi_Control characters, which reorder the text around them.
 */
static inline bool is_control(const unsigned char *at)
{
	if (at[0] < 0x80)
		return at[0] < 0x20 || at[0] == 0x7f;

	uint32_t code = code_of(at);

	return code < 0xa0 || code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static bool is_plain(unsigned char byte)
{
	return byte >= ' ' && byte < 0x7f;
}

/* Eight bytes at a time. A byte's high bit ends up set if it is below ' ' or above '~'. */
bool is_plain_text(const char *string, size_t length)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t word = ones * ' ', odd = 0;

	if (length < sizeof(word)) {
		while (length && is_plain(string[length - 1]))
			length--;
		return !length;
	}
	for (size_t at = 0; at < length; at += sizeof(word)) {
		memcpy(&word, string + MIN(at, length - sizeof(word)), sizeof(word));
		odd |= word | (word + ones) | (word - ones * ' ');
	}
	return !(odd & ones << 7);
}

/* With no `out`, only measures. */
static size_t write_visible(FILE *out, const char *string, const char *kept_controls)
{
	const unsigned char *at = (const unsigned char *)string;
	const unsigned char *unwritten = at;
	size_t width = 0;

	while (*at) {
		if (is_plain(*at)) {
			at++;
			width++;
			continue;
		}

		size_t length = character_length(at);

		if (length && (!is_control(at) || strchr(kept_controls, *at))) {
			at += length;
			width++;
			continue;
		}
		if (out) {
			fwrite_unlocked(unwritten, 1, at - unwritten, out);
			fprintf(out, "\\x%02x", *at);
		}
		unwritten = ++at;
		width += 4;
	}
	if (out)
		fwrite_unlocked(unwritten, 1, at - unwritten, out);
	return width;
}

size_t print_visible(FILE *out, const char *string)
{
	return write_visible(out, string, "");
}

void print_visible_lines(FILE *out, const char *string)
{
	write_visible(out, string, "\n");
}

void text_add_visible(struct text *text, const char *string)
{
	const unsigned char *at = (const unsigned char *)string;

	while (*at) {
		const unsigned char *start = at;

		for (size_t length; *at && (length = character_length(at)) && !is_control(at);)
			at += length;
		text_add_bytes(text, start, at - start);
		if (*at)
			text_printf(text, "\\x%02x", *at++);
	}
	text_add(text, "");
}

size_t visible_width(const char *string)
{
	size_t length = strlen(string);

	return is_plain_text(string, length) ? length : write_visible(NULL, string, "");
}

/* Copies the character at `*at`, or one byte if there is none, and moves past it. */
static const char *next_character(const char **at, char character[5])
{
	size_t length = character_length((const unsigned char *)*at) ?: 1;

	memcpy(character, *at, length);
	character[length] = '\0';
	*at += length;
	return character;
}

size_t text_add_within(struct text *text, const char *string, size_t width)
{
	size_t length = strlen(string), written = 0;
	char character[5];

	if (length <= width && is_plain_text(string, length)) {
		text_add_bytes(text, string, length);
		return length;
	}
	if (visible_width(string) <= width) {
		text_add_visible(text, string);
		return visible_width(string);
	}
	for (; written + visible_width(next_character(&string, character)) + strlen(ELLIPSIS) <=
	       width;
	     written += visible_width(character))
		text_add_visible(text, character);
	text_add_bytes(text, ELLIPSIS, MIN(width, strlen(ELLIPSIS)));
	return written + MIN(width, strlen(ELLIPSIS));
}

void print_markdown_text(FILE *out, const char *string)
{
	char character[5];

	while (*string) {
		if (strchr("\\`*_[]<>|&~$@#", *string))
			putc_unlocked('\\', out);
		print_visible(out, next_character(&string, character));
	}
}

void print_json_string(FILE *out, const char *string)
{
	const unsigned char *at = (const unsigned char *)string;

	putc_unlocked('"', out);
	/* Most strings are short and plain, and then this is quicker than fwrite(). */
	for (; is_plain(*at) && *at != '"' && *at != '\\'; at++)
		putc_unlocked(*at, out);

	const unsigned char *unwritten = at;

	while (*at) {
		size_t length = character_length(at);

		if (length && !is_control(at) && *at != '"' && *at != '\\') {
			at += length;
			continue;
		}
		fwrite_unlocked(unwritten, 1, at - unwritten, out);
		if (!length)
			fputs_unlocked("\\ufffd", out);
		else if (is_control(at))
			fprintf(out, "\\u%04x", code_of(at));
		else
			fprintf(out, "\\%c", *at);
		at += MAX(length, 1);
		unwritten = at;
	}
	if (at > unwritten)
		fwrite_unlocked(unwritten, 1, at - unwritten, out);
	putc_unlocked('"', out);
}

/* Some spreadsheets trim a field before they look at its start. */
static bool is_formula(const char *string)
{
	while (*string == ' ' || *string == '\n')
		string++;
	return *string && strchr("=+-@", *string);
}

static void print_field(FILE *out, const char *string)
{
	if (is_plain_text(string, strlen(string)) && !strchr(string, '"')) {
		fputs_unlocked(string, out);
		return;
	}
	for (const unsigned char *at = (const unsigned char *)string; *at;) {
		size_t length = character_length(at);

		if (!length || (is_control(at) && *at != '\n')) {
			fprintf(out, "\\x%02x", *at++);
			continue;
		}
		if (*at == '"')
			putc_unlocked('"', out);
		while (length--)
			putc_unlocked(*at++, out);
	}
}

void print_csv_text(FILE *out, const char *string, const char *separator)
{
	if (!*string)
		return;

	bool quoted = strpbrk(string, "\"\r\n") || (*separator && strstr(string, separator));

	if (quoted)
		putc_unlocked('"', out);
	if (is_formula(string))
		putc_unlocked('\'', out);
	print_field(out, string);
	if (quoted)
		putc_unlocked('"', out);
}
